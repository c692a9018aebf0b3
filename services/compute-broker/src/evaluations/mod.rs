//! Placeholder.

pub(crate) fn routes(_: &mut utoipa_actix_web::service_config::ServiceConfig) {}
pub(crate) fn start(_: &actix_web::web::Data<crate::Broker>) {}
