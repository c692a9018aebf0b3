//! Which version is where: what machines report, and what other clients last fetched.
//!
//! These are observations and not changes, so they stay out of the event log and take no lock.

mod list;
mod queue;
mod report;
mod shelves;
mod table;

pub(crate) use queue::{Inventory, last_fetched, start};
use skillyard_platform::json_limit;
use utoipa_actix_web::{scope, service_config::ServiceConfig};

const REPORT_BYTES: usize = 4 << 20;

pub(crate) fn routes(config: &mut ServiceConfig) {
    let machines = scope("/api/v1/inventory/machines").app_data(json_limit(REPORT_BYTES));
    config
        .service(machines.service(report::report_holdings))
        .service(list::list_inventory);
}
