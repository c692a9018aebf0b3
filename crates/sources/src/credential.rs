//! A credential for a source, and the header that carries it.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{Error, http::decoded};

#[derive(Debug, Clone)]
pub enum Credential {
    Basic {
        user: String,
        password: SecretString,
    },
    /// A git server gets it as a password.
    Bearer(SecretString),
}

impl Credential {
    pub(crate) fn written_in(url: &Url) -> Option<Self> {
        (!url.username().is_empty() || url.password().is_some()).then(|| Self::Basic {
            user: decoded(url.username()),
            password: decoded(url.password().unwrap_or_default()).into(),
        })
    }

    pub(crate) fn header(&self, is_git: bool) -> Result<HeaderValue, Error> {
        let basic = |user: &str, password: &SecretString| {
            let pair = format!("{user}:{}", password.expose_secret());
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        };
        let text = match self {
            Self::Basic { user, password } => basic(user, password),
            Self::Bearer(token) if is_git => basic("x-access-token", token),
            Self::Bearer(token) => format!("Bearer {}", token.expose_secret()),
        };
        let value = HeaderValue::try_from(text);
        let mut value = value.map_err(|cause| Error::invalid("the credential", cause))?;
        value.set_sensitive(true);
        Ok(value)
    }
}
