//! Checking a receiver's URL, and making the key that signs what it is sent.

use skillyard_domain::TenantId;
use skillyard_platform::{ApiError, ApiResult, Platform};
use url::Url;

use super::{
    send::secret,
    webhook::{KEY_PURPOSE, URL_PURPOSE},
};

const MAX_URL_BYTES: usize = 2048;
const KEY_BYTES: usize = 32;

pub(crate) struct NewEndpoint {
    pub origin: String,
    pub sealed_url: String,
    pub sealed_key: String,
    /// The key as its receiver is given it.
    pub secret: String,
}

impl NewEndpoint {
    pub async fn new(platform: &Platform, tenant: &TenantId, url: &str) -> ApiResult<Self> {
        let url = checked_url(platform, url).await?;
        let mut key = [0; KEY_BYTES];
        aws_lc_rs::rand::fill(&mut key).map_err(ApiError::internal)?;
        let seal = |purpose, bytes| platform.keys.registry.seal(tenant, purpose, bytes);
        Ok(Self {
            origin: url.origin().ascii_serialization(),
            sealed_url: seal(URL_PURPOSE, url.as_str().as_bytes())?,
            sealed_key: seal(KEY_PURPOSE, &key)?,
            secret: secret(&key),
        })
    }
}

async fn checked_url(platform: &Platform, text: &str) -> ApiResult<Url> {
    let refused = |cause: &dyn std::fmt::Display| {
        ApiError::bad_request(format_args!("that `url` cannot be used: {cause}"))
    };
    if text.len() > MAX_URL_BYTES {
        return Err(refused(&format_args!("it is over {MAX_URL_BYTES} bytes")));
    }
    let url = Url::parse(text).map_err(|cause| refused(&cause))?;
    platform
        .outbound
        .check(&url)
        .await
        .map_err(|cause| refused(&cause))?;
    Ok(url)
}
