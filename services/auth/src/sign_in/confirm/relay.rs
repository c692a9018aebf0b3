//! Calling this server's own API as one of its callers.

use std::{sync::LazyLock, time::Duration};

use actix_web::http::StatusCode;
use reqwest::{Client, Method, RequestBuilder, redirect::Policy};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use skillyard_api::code;
use skillyard_platform::{ApiError, ApiResult, Caller, Outbound, Platform, jwt::Audience, token};
use skillyard_telemetry::{TRACEPARENT, traceparent};

use super::request::Request;
use crate::{keys, sign_in::Sealed};

/// Of a call, and of the JWT that it carries.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// Not the outbound guard: the operator chose this address. Nothing is retried, and no connection
/// is kept, since one that has gone stale would lose a request that can be sent only once.
static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    Client::builder()
        .no_proxy()
        .redirect(Policy::none())
        .retry(reqwest::retry::never())
        .pool_max_idle_per_host(0)
        .timeout(TIME_LIMIT)
        .build()
});

pub(super) struct Relay {
    client: &'static Client,
    base: String,
    jwt: SecretString,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub status: u16,
    pub body: Option<Value>,
}

impl Sealed for Answer {
    const PURPOSE: &str = "answer to a confirmation";
}

impl Relay {
    pub async fn acting_as(platform: &Platform, caller: &Caller) -> ApiResult<Self> {
        let holder = (caller.user(), &*caller.token.id);
        Ok(Self {
            client: CLIENT.as_ref().map_err(ApiError::internal)?,
            base: platform
                .internal_url
                .as_str()
                .trim_end_matches('/')
                .to_owned(),
            jwt: keys::sign(platform, caller.tenant(), holder, Audience::Api, TIME_LIMIT).await?,
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> ApiResult<T> {
        let (status, body) = exchange(self.request(Method::GET, path)).await?;
        match status {
            200 => serde_json::from_slice(&body).map_err(ApiError::internal),
            _ => Err(ApiError::unavailable(
                "registry",
                format_args!("it answered {status}"),
            )),
        }
    }

    pub async fn send(&self, request: &Request) -> Answer {
        let sent = async {
            let method = request.method.parse().map_err(ApiError::internal)?;
            let builder = self.request(method, &request.path);
            match &request.body {
                Some(body) => exchange(builder.json(body)).await,
                None => exchange(builder).await,
            }
        };
        sent.await.map_or_else(
            |_| Answer::lost(),
            |(status, body)| Answer {
                status,
                body: serde_json::from_slice(&body).ok(),
            },
        )
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut request = self.client.request(method, format!("{}{path}", self.base));
        if let Some(parent) = traceparent() {
            request = request.header(TRACEPARENT, parent);
        }
        request.bearer_auth(self.jwt.expose_secret())
    }
}

async fn exchange(request: RequestBuilder) -> ApiResult<(u16, actix_web::web::Bytes)> {
    let response = request
        .send()
        .await
        .map_err(|cause| ApiError::unavailable("registry", cause.without_url()))?;
    let status = response.status().as_u16();
    let body = Outbound::read(response, MAX_ANSWER_BYTES).await;
    Ok((
        status,
        body.map_err(|cause| ApiError::unavailable("registry", cause))?,
    ))
}

impl Answer {
    pub fn lost() -> Self {
        let status = StatusCode::BAD_GATEWAY.as_u16();
        let error = "the request was confirmed but no answer came; check whether it took effect";
        let body = json!({ "error": error, "code": code::UNAVAILABLE, "status": status, "request_id": "" });
        Self {
            status,
            body: Some(body),
        }
    }

    /// Empties each `token`, `secret` and link's `url`, at any depth, and returns them with their
    /// field's name.
    pub fn take_secrets(&mut self) -> Vec<(String, String)> {
        let (mut secrets, mut rest) = (Vec::new(), Vec::from_iter(&mut self.body));
        while let Some(value) = rest.pop() {
            match value {
                Value::Array(items) => rest.extend(items),
                Value::Object(fields) => {
                    for (name, value) in fields {
                        match (name.as_str(), value) {
                            ("token" | "secret", Value::String(secret)) => {
                                secrets.push((name.clone(), std::mem::take(secret)))
                            }
                            ("url", Value::String(link)) if token::appears_in(link) => {
                                secrets.push(("link".to_owned(), std::mem::take(link)))
                            }
                            (_, value) => rest.push(value),
                        }
                    }
                }
                _ => {}
            }
        }
        secrets
    }
}
