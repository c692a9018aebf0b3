//! Why a page is not shown.

use actix_web::{HttpResponse, ResponseError, http::StatusCode};
use skillyard_background::JoinError;
use skillyard_platform::ApiError;
use skillyard_skill::Refusal;

pub(crate) type Result<T = HttpResponse> = std::result::Result<T, Error>;

/// It answers as the API would. For a browser, the gate then makes a page of it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(crate) struct Error(#[from] ApiError);

impl From<skillyard_client::Error> for Error {
    fn from(error: skillyard_client::Error) -> Self {
        Self(match error.problem() {
            Some(problem) => {
                let status = StatusCode::from_u16(problem.status);
                let status = status.unwrap_or(StatusCode::BAD_GATEWAY);
                ApiError::new(status, problem.code.clone(), &problem.error)
            }
            None => ApiError::unavailable("API", error),
        })
    }
}

impl From<askama::Error> for Error {
    fn from(cause: askama::Error) -> Self {
        Self(ApiError::internal(cause))
    }
}

impl From<JoinError> for Error {
    fn from(cause: JoinError) -> Self {
        Self(cause.into())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self(ApiError::new(
            StatusCode::BAD_REQUEST,
            refusal.code,
            refusal.message,
        ))
    }
}

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        self.0.status()
    }

    fn error_response(&self) -> HttpResponse {
        self.0.error_response()
    }
}

pub(crate) fn invalid(message: impl std::fmt::Display) -> Error {
    ApiError::bad_request(message).into()
}

/// None for what the API does not have, or no longer serves.
pub(crate) fn found<T>(answer: skillyard_client::Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if matches!(error.status(), Some(404 | 410)) => Ok(None),
        other => Ok(Some(other?)),
    }
}
