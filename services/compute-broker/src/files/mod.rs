//! Placeholder.

#[derive(Debug, Clone, clap::Args)]
#[group(id = "job-files")]
pub(crate) struct Settings {}
pub(crate) fn start(_: &actix_web::web::Data<crate::Broker>) {}
pub(crate) fn routes(_: &mut utoipa_actix_web::service_config::ServiceConfig) {}
pub(crate) struct Files {}
impl Files {
    pub fn new(
        _: &actix_web::web::Data<skillyard_platform::Platform>,
        _: &skillyard_blobs::Store,
        _: &Settings,
    ) -> Self {
        Self {}
    }
}
/// One job's inputs, log and outputs in the store.
#[derive(Clone)]
pub(crate) struct JobFiles {}
