//! Placeholder.

pub(super) fn open(
    _: super::Opening<'_>,
) -> skillyard_platform::ApiResult<std::sync::Arc<dyn super::Provider>> {
    Err(skillyard_platform::ApiError::bad_request(
        "this kind is not built yet",
    ))
}
pub(crate) fn routes(_: &mut utoipa_actix_web::service_config::ServiceConfig) {}
