//! What a form tells the page that follows it. It travels sealed in a cookie, and is shown once.

use std::time::Duration;

use actix_web::{
    HttpRequest,
    cookie::Cookie,
    http::{StatusCode, header},
};
use serde::{Deserialize, Serialize};
use skillyard_page::{Session, cookie};
use skillyard_platform::{ApiError, Platform};

use crate::{error::Result, frame, visit::Visit};

const COOKIE: &str = "skillyard_notice";
const LIFETIME: Duration = Duration::from_secs(60);
/// A cookie holds about 4,000 bytes.
const MAX_CHARS: usize = 500;

#[derive(Serialize, Deserialize)]
pub(crate) struct Notice {
    pub text: String,
    pub is_bad: bool,
    /// To be copied now.
    pub secret: Option<String>,
}

impl<T: AsRef<str>> From<T> for Notice {
    fn from(text: T) -> Self {
        Self {
            text: text.as_ref().chars().take(MAX_CHARS).collect(),
            is_bad: false,
            secret: None,
        }
    }
}

impl Notice {
    pub fn bad(text: impl AsRef<str>) -> Self {
        Self {
            is_bad: true,
            ..text.into()
        }
    }

    pub fn showing(secret: String, text: impl AsRef<str>) -> Self {
        Self {
            secret: Some(secret),
            ..text.into()
        }
    }

    pub fn waiting(platform: &Platform, session: &Session, request: &HttpRequest) -> Option<Self> {
        let (sealed, tenant) = (request.cookie(COOKIE)?, session.proof.tenant());
        let plain = platform
            .keys
            .registry
            .open(tenant, &purpose(session), sealed.value())?;
        serde_json::from_slice(&plain).ok()
    }

    pub fn forgotten(platform: &Platform) -> Cookie<'static> {
        cookie(platform, COOKIE, "", Duration::ZERO)
    }
}

fn purpose(session: &Session) -> String {
    format!("notice to {}", session.proof.token.id)
}

impl Visit {
    /// The answer to a form that worked.
    pub fn done(&self, to: &str, notice: impl Into<Notice>) -> Result {
        let plain = serde_json::to_vec(&notice.into()).map_err(ApiError::internal)?;
        let (secrets, tenant) = (&self.platform.keys.registry, self.session.proof.tenant());
        let sealed = secrets.seal(tenant, &purpose(&self.session), &plain)?;
        Ok(frame::private(StatusCode::SEE_OTHER)
            .insert_header((header::LOCATION, to))
            .cookie(cookie(&self.platform, COOKIE, &sealed, LIFETIME))
            .finish())
    }
}
