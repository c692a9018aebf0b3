//! Uploading an input, and reading a job's log and outputs.

pub(crate) fn routes(_: &mut utoipa_actix_web::service_config::ServiceConfig) {}
