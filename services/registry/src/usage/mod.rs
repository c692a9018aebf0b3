//! What skills cost in tokens, and how often they are used.

mod costs;
mod counter;
pub(crate) mod daily;
mod table;

pub(crate) use counter::{Usage, Use};
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config.service(costs::list_costs);
}
