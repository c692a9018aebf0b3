//! Moving scopes out of a registry and into one, as archives.

mod check;
mod destination;
mod export;
mod gather;
mod import;

use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(export::export_archive)
        .service(import::import_archive);
}

/// For an archive that cannot be read, or would be too large to.
fn refusal(error: skillyard_archive::Error) -> skillyard_platform::ApiError {
    use skillyard_platform::ApiError;
    match error {
        skillyard_archive::Error::TooLarge { .. } => ApiError::too_large(error),
        _ => ApiError::bad_request(error),
    }
}
