//! Where jobs run.

mod admin;
mod choice;
mod contract;
mod editor;
pub(crate) mod kubernetes;
pub(crate) mod local;
mod opened;
mod slurm;
mod ssh;
pub(crate) mod table;

pub(crate) use choice::{Choice, choose};
pub(crate) use contract::{End, Observation, Opening, Provider, ProviderError, Task};
pub(crate) use opened::{Opened, open};
pub(crate) use table::Model as Row;
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(admin::set_provider)
        .service(admin::list_providers)
        .service(admin::remove_provider)
        .service(admin::grant_provider)
        .service(admin::revoke_provider)
        .service(admin::probe_provider);
}
