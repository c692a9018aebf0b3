//! Placeholder.

use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(_: &mut ServiceConfig) {}

#[derive(Default)]
pub(crate) struct Mirrors {}

/// Starts what runs in the background.
pub(crate) fn start(_: &actix_web::web::Data<crate::Registry>) {}
