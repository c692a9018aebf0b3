//! Placeholder.

use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(_: &mut ServiceConfig) {}

/// Starts what runs in the background.
pub(crate) fn start(_: &actix_web::web::Data<crate::Registry>) {}

/// The recalls that the caller may know of, for a bundle.
pub(crate) async fn visible(
    _: &skillyard_platform::Authorized<impl skillyard_platform::rights::Right>,
) -> crate::error::Result<Vec<skillyard_api::Recalled>> {
    Ok(Vec::new())
}
