//! The one error of the HTTP API.

use std::{borrow::Cow, fmt::Display, time::Duration};

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use skillyard_api::{Problem, Refused, code};
use skillyard_background::JoinError;
use skillyard_db::DbErr;
use skillyard_telemetry::metrics::METRICS;

use crate::request::RequestId;

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    status: StatusCode,
    code: Cow<'static, str>,
    message: String,
    refused: Vec<Refused>,
    retry_after_seconds: Option<u32>,
}

impl ApiError {
    pub fn new(
        status: StatusCode,
        code: impl Into<Cow<'static, str>>,
        message: impl Display,
    ) -> Self {
        Self {
            status,
            code: code.into(),
            message: crate::token::redacted(&message.to_string()),
            refused: Vec::new(),
            retry_after_seconds: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(1),
        }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code::BAD_REQUEST, message)
    }

    pub fn unauthorized(message: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, code::UNAUTHORIZED, message)
    }

    pub fn forbidden(message: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, code::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, code::NOT_FOUND, message)
    }

    /// For what is absent and, in the same words, for what the caller may not see.
    pub fn no_such(what: &str, id: impl Display) -> Self {
        Self::not_found(format_args!("there is no {what} `{id}`"))
    }

    pub fn already_exists(what: &str, id: impl Display) -> Self {
        Self::new(
            StatusCode::CONFLICT,
            code::ALREADY_EXISTS,
            format_args!("{what} `{id}` exists already"),
        )
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, code::CONFLICT, message)
    }

    /// For one more of a thing whose number is bounded.
    pub fn too_many(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, code::QUOTA_EXCEEDED, message)
    }

    pub fn too_large(message: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, code::TOO_LARGE, message)
    }

    pub fn rate_limited(reason: impl Display, wait: Duration) -> Self {
        let seconds = wait.as_secs_f64().ceil() as u32;
        let message = format_args!("{reason}; try again in {seconds} s");
        Self {
            retry_after_seconds: Some(seconds),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, code::RATE_LIMITED, message)
        }
    }

    /// The cause goes to the log, and not to the caller.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "internal error");
        let message = "the server failed; its log has the cause under this request's id";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, code::INTERNAL, message)
    }

    /// The cause goes to the log, and not to the caller.
    pub fn unavailable(what: &'static str, cause: impl Display) -> Self {
        METRICS.unavailable.count([what]);
        tracing::error!(%cause, "the {what} is unavailable");
        let message = format_args!("the server cannot use its {what}; try again shortly");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code::UNAVAILABLE, message)
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    pub fn code(&self) -> &str {
        &self.code
    }

    /// Whether it has that code, or lists an item that has.
    pub(crate) fn involves(&self, code: &str) -> bool {
        self.code == code || self.refused.iter().any(|item| item.code == code)
    }

    pub fn with_code(self, code: &'static str) -> Self {
        Self {
            code: code.into(),
            ..self
        }
    }

    /// Adds each item that stopped a request about several.
    pub fn listing(self, refused: Vec<Refused>) -> Self {
        Self { refused, ..self }
    }

    /// This error as the reason that one item of several was left out.
    pub fn about(&self, name: impl Display) -> Refused {
        Refused {
            name: name.to_string(),
            code: self.code.to_string(),
            message: self.message.clone(),
        }
    }
}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status);
        if self.status == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if let Some(seconds) = self.retry_after_seconds {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        response.json(Problem {
            error: self.message.clone(),
            code: self.code.to_string(),
            status: self.status.as_u16(),
            request_id: RequestId::current()
                .map(|id| id.to_string())
                .unwrap_or_default(),
            refused: self.refused.clone(),
        })
    }
}

impl From<DbErr> for ApiError {
    fn from(cause: DbErr) -> Self {
        if skillyard_db::is_unavailable(&cause) {
            Self::unavailable("database", cause)
        } else if skillyard_db::is_about_nul(&cause) {
            Self::bad_request("a name or other short text may not hold the character NUL")
        } else {
            Self::internal(cause)
        }
    }
}

impl From<JoinError> for ApiError {
    fn from(cause: JoinError) -> Self {
        Self::internal(cause)
    }
}
