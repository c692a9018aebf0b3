//! Probes, which need no token.

use actix_web::{get, http::StatusCode, web::Data};

use skillyard_api::code;

use crate::{ApiError, ApiResult, Platform};

/// Answers while the process runs.
#[utoipa::path(tag = "server", security(()), responses((status = 200, description = "Alive")))]
#[get("/healthz")]
pub(crate) async fn healthz() -> &'static str {
    "ok\n"
}

/// Answers 200 while the database does, until a shutdown begins.
#[utoipa::path(tag = "server", security(()), responses((status = 200, description = "Serving")))]
#[get("/readyz")]
pub(crate) async fn readyz(platform: Data<Platform>) -> ApiResult<&'static str> {
    if platform.admission.is_leaving() {
        let status = StatusCode::SERVICE_UNAVAILABLE;
        return Err(ApiError::new(
            status,
            code::UNAVAILABLE,
            "the server is shutting down",
        ));
    }
    platform
        .db
        .ping()
        .await
        .map_err(|cause| ApiError::unavailable("database", cause))?;
    Ok("ok\n")
}
