//! Placeholder.

pub(crate) fn routes(_: &mut utoipa_actix_web::service_config::ServiceConfig) {}
#[derive(Default)]
pub(crate) struct Endpoints {}
