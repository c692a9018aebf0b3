//! One attempt, signed as the Standard Webhooks specification says.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Method, Response, StatusCode, header::CONTENT_TYPE};
use skillyard_db::now;
use skillyard_domain::TenantId;
use skillyard_platform::{OutboundError, Platform};
use skillyard_telemetry::metrics::{METRICS, outcome};
use url::Url;

use super::{
    message::Message,
    webhook::{self, KEY_PURPOSE, URL_PURPOSE},
};

pub(crate) const TIMEOUT: Duration = Duration::from_secs(15);

/// Administrators read these, so none holds the URL or anything of the answer but its status.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SendError {
    #[error("it answered {0}")]
    Status(StatusCode),
    #[error(transparent)]
    Outbound(#[from] OutboundError),
    #[error("its stored URL or secret is not usable; has SKILLYARD_SECRET_KEY changed?")]
    Unusable,
}

pub(super) async fn send(
    platform: &Platform,
    hook: &webhook::Model,
    message: &Message,
) -> Result<(), SendError> {
    let endpoint = Endpoint {
        tenant: &hook.tenant,
        sealed_url: &hook.sealed_url,
        sealed_key: &hook.sealed_key,
    };
    let sent = endpoint.post(platform, message).await;
    METRICS.webhook_attempts.count([outcome(sent.is_ok())]);
    sent.map(drop)
}

/// A receiver, as it is stored.
pub(crate) struct Endpoint<'a> {
    pub tenant: &'a TenantId,
    pub sealed_url: &'a str,
    pub sealed_key: &'a str,
}

impl Endpoint<'_> {
    /// Any status but a success is an error.
    pub async fn post(
        &self,
        platform: &Platform,
        message: &Message,
    ) -> Result<Response, SendError> {
        let request = request(platform, self, message).ok_or(SendError::Unusable)?;
        let answer = tokio::time::timeout(TIMEOUT, platform.outbound.send(request)).await;
        let response = answer.map_err(|_| OutboundError::TimedOut)??;
        match response.status() {
            status if status.is_success() => Ok(response),
            status => Err(SendError::Status(status)),
        }
    }
}

/// The key as its receiver is given it.
pub(super) fn secret(key: &[u8]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(key))
}

fn request(
    platform: &Platform,
    hook: &Endpoint<'_>,
    message: &Message,
) -> Option<reqwest::Request> {
    let open = |purpose, sealed| platform.keys.registry.open(hook.tenant, purpose, sealed);
    let url: Url = str::from_utf8(&open(URL_PURPOSE, hook.sealed_url)?)
        .ok()?
        .parse()
        .ok()?;
    let (key, seconds) = (open(KEY_PURPOSE, hook.sealed_key)?, now() / 1000);
    let request = platform.outbound.request(Method::POST, url);
    request
        .header(CONTENT_TYPE, "application/json")
        .header("webhook-id", &message.id)
        .header("webhook-timestamp", seconds)
        .header("webhook-signature", signature(&key, message, seconds))
        .body(message.body.clone())
        .build()
        .ok()
}

fn signature(key: &[u8], Message { id, body }: &Message, seconds: i64) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key);
    let tag = hmac::sign(&key, format!("{id}.{seconds}.{body}").as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(tag))
}
