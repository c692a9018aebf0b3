//! Where jobs run.

mod contract;
pub(crate) mod kubernetes;
pub(crate) mod local;
mod slurm;
mod ssh;

pub(crate) use contract::{End, Observation, Opening, Provider, ProviderError, Task};

pub(crate) fn routes(_: &mut utoipa_actix_web::service_config::ServiceConfig) {}
