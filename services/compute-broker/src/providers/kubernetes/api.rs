//! The API server, over plain REST and through the outbound guard.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header::CONTENT_TYPE};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use skillyard_platform::{Outbound, OutboundError};

use super::settings::Settings;
use crate::providers::ProviderError;

const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_MESSAGE_CHARS: usize = 500;
const ANSWER_TIME: Duration = Duration::from_secs(15);

pub(super) struct Api {
    outbound: Outbound,
    server: String,
    token: SecretString,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("the Kubernetes API server is unreachable: {0}")]
    Unreachable(#[from] OutboundError),
    #[error("the Kubernetes API server answered {0}: {1}")]
    Answered(StatusCode, String),
}

impl Error {
    pub fn is(&self, status: StatusCode) -> bool {
        matches!(self, Self::Answered(answered, _) if *answered == status)
    }

    /// For a request that would begin something, where a refusal means that nothing began. A
    /// refusal to show or stop a pod says nothing about the pod.
    pub fn at_creation(self) -> ProviderError {
        match &self {
            Self::Answered(status, _) if matches!(status.as_u16(), 400..=404 | 413 | 422) => {
                ProviderError::Failed {
                    code: "provider_refused",
                    message: self.to_string(),
                }
            }
            _ => self.into(),
        }
    }
}

impl From<Error> for ProviderError {
    fn from(error: Error) -> Self {
        Self::Unreachable(error.to_string())
    }
}

/// None in place of that answer.
pub(super) fn unless<T>(status: StatusCode, answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(error) if error.is(status) => Ok(None),
        other => other.map(Some),
    }
}

/// A cluster's words, fit to be stored and shown.
pub(super) fn excerpt(text: &str) -> String {
    let letters = text.trim().chars().take(MAX_MESSAGE_CHARS);
    letters
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect()
}

impl Api {
    pub fn new(outbound: &Outbound, settings: &Settings) -> Result<Self, OutboundError> {
        Ok(Self {
            outbound: outbound.trusting(&settings.ca)?,
            server: settings.server.trim_end_matches('/').to_owned(),
            token: settings.token.trim().into(),
        })
    }

    pub async fn get(&self, path: &str) -> Result<Value, Error> {
        self.json(self.request(Method::GET, path)).await
    }

    pub async fn create(&self, path: &str, object: &Value) -> Result<Value, Error> {
        self.json(self.request(Method::POST, path).json(object))
            .await
    }

    /// A JSON Patch: all of it happens, or with 422 none.
    pub async fn patch(&self, path: &str, operations: &Value) -> Result<Value, Error> {
        let request = self.request(Method::PATCH, path);
        let request = request.header(CONTENT_TYPE, "application/json-patch+json");
        self.json(request.json(operations)).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value, Error> {
        self.json(self.request(Method::DELETE, path)).await
    }

    /// Up to `limit` bytes of an answer, from `offset`. The API has no ranges.
    pub async fn part(&self, path: &str, mut offset: u64, limit: usize) -> Result<Bytes, Error> {
        let mut response = self.send(self.request(Method::GET, path)).await?;
        let mut part = BytesMut::new();
        while part.len() < limit
            && let Some(chunk) = response.chunk().await.map_err(OutboundError::from)?
        {
            let skipped = offset.min(chunk.len() as u64);
            offset -= skipped;
            part.extend_from_slice(&chunk[skipped as usize..]);
        }
        part.truncate(limit);
        Ok(part.freeze())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.outbound
            .request(method, format!("{}{path}", self.server))
            .bearer_auth(self.token.expose_secret())
            .timeout(ANSWER_TIME)
    }

    async fn json(&self, request: RequestBuilder) -> Result<Value, Error> {
        let body = Outbound::read(self.send(request).await?, MAX_ANSWER_BYTES).await?;
        let unreadable = |_| OutboundError::Failed("its answer is not JSON".into()).into();
        serde_json::from_slice(&body).map_err(unreadable)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let request = request.build().map_err(OutboundError::from)?;
        let response = self.outbound.send(request).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = Outbound::read(response, MAX_ANSWER_BYTES).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        // A proxy's 404 must not pass for word that a Job is gone.
        if answer["kind"] != "Status" {
            let cause = format!("something else answered, with {status}");
            return Err(OutboundError::Failed(cause).into());
        }
        let message = answer["message"].as_str().unwrap_or_default();
        let message = message.replace(self.token.expose_secret(), "REDACTED");
        Err(Error::Answered(status, excerpt(&message)))
    }
}
