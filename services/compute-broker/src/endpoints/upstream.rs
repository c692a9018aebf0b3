//! One request to an endpoint, with its credential.

use std::time::Duration;

use actix_web::http::StatusCode;
use reqwest::{
    Request, Response,
    header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, HeaderName, HeaderValue},
};
use skillyard_platform::{ApiError, ApiResult, OutboundError, Platform};

use super::table::Model;

/// Why an endpoint's answer is not passed on. None is a 401, which would read as the broker's own.
#[derive(Debug, thiserror::Error)]
pub(super) enum UpstreamError {
    #[error("the endpoint cannot be reached: {0}")]
    Unreachable(OutboundError),
    #[error("the endpoint did not answer in time")]
    TimedOut,
    #[error(
        "the endpoint answered {0} to the credential that the project gave it; your own token is \
         fine, so tell an administrator"
    )]
    Unauthorized(u16),
    #[error("the endpoint answered {0}, a redirect, which is not followed; check its URL")]
    Redirected(u16),
    #[error("the endpoint compressed its answer, though it was asked not to")]
    Compressed,
}

pub(super) struct Credential {
    header: HeaderName,
    value: HeaderValue,
    /// How an endpoint may spell it when it repeats it.
    pub spellings: Vec<Vec<u8>>,
}

impl Credential {
    pub fn of(platform: &Platform, endpoint: &Model) -> ApiResult<Option<Self>> {
        let Some(sealed) = &endpoint.sealed_credential else {
            return Ok(None);
        };
        let secret =
            (platform.keys.broker).open_stored(&endpoint.tenant, &endpoint.purpose(), sealed)?;
        let secret = String::from_utf8_lossy(&secret);
        let (header, value) = match &endpoint.credential_header {
            Some(name) => (
                name.parse().map_err(ApiError::internal)?,
                secret.to_string(),
            ),
            None => (AUTHORIZATION, format!("Bearer {secret}")),
        };
        let mut value = HeaderValue::try_from(value).map_err(ApiError::internal)?;
        value.set_sensitive(true);
        Ok(Some(Self {
            header,
            value,
            spellings: spellings(&secret),
        }))
    }
}

/// As it is, in JSON and in a URL. Of `Basic abc…`, the part after the scheme.
fn spellings(credential: &str) -> Vec<Vec<u8>> {
    let secret = credential.split_once(' ').map_or(credential, |it| it.1);
    let json = secret.replace('\\', r"\\").replace('"', r#"\""#);
    let url = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut all = vec![secret.to_owned(), json.replace('/', r"\/"), json, url];
    all.sort_unstable();
    all.dedup();
    all.into_iter().map(String::into_bytes).collect()
}

/// Waits up to `patience` for the answer's head.
pub(super) async fn send(
    platform: &Platform,
    mut request: Request,
    credential: Option<&Credential>,
    patience: Duration,
) -> Result<Response, UpstreamError> {
    let headers = request.headers_mut();
    // A compressed answer could not be searched for the credential.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    headers.extend(credential.map(|it| (it.header.clone(), it.value.clone())));
    // Not `Outbound::send`, since a redirect would lead out of the allowed paths.
    let client = platform.outbound.client_for(request.url()).await?;
    let response = tokio::time::timeout(patience, client.execute(request)).await;
    let response = (response.map_err(|_| UpstreamError::TimedOut)?).map_err(OutboundError::from)?;
    let encodings = response.headers().get_all(CONTENT_ENCODING);
    match response.status().as_u16() {
        status @ (401 | 403 | 407) => Err(UpstreamError::Unauthorized(status)),
        status @ 300..=399 => Err(UpstreamError::Redirected(status)),
        _ if encodings.iter().any(|it| it != "identity") => Err(UpstreamError::Compressed),
        _ => Ok(response),
    }
}

impl UpstreamError {
    /// The endpoint's, if it answered.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Unauthorized(status) | Self::Redirected(status) => Some(*status),
            _ => None,
        }
    }
}

impl From<OutboundError> for UpstreamError {
    fn from(cause: OutboundError) -> Self {
        match cause {
            OutboundError::TimedOut => Self::TimedOut,
            other => Self::Unreachable(other),
        }
    }
}

impl From<UpstreamError> for ApiError {
    fn from(error: UpstreamError) -> Self {
        let (status, code) = match error {
            UpstreamError::TimedOut => (StatusCode::GATEWAY_TIMEOUT, "endpoint_timed_out"),
            UpstreamError::Unreachable(_) => (StatusCode::BAD_GATEWAY, "endpoint_unreachable"),
            UpstreamError::Unauthorized(_) => (StatusCode::BAD_GATEWAY, "endpoint_unauthorized"),
            UpstreamError::Redirected(_) | UpstreamError::Compressed => {
                (StatusCode::BAD_GATEWAY, "endpoint_unusable")
            }
        };
        Self::new(status, code, error)
    }
}
