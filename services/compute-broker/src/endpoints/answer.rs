//! Passing an endpoint's answer on as it comes, without the credential, and never as a page.

use std::time::Duration;

use actix_web::{
    HttpResponse,
    http::{StatusCode, header},
};
use bytes::Bytes;
use futures_util::stream;
use reqwest::Response;
use skillyard_api::ENDPOINT_HEADER;
use skillyard_domain::RowId;
use skillyard_platform::OutboundError;
use tokio::time::{Instant, timeout};

use super::{MAX_SILENCE, upstream::UpstreamError};
use crate::files::mask;

const EVENTS: &str = "text/event-stream";
/// No browser runs these. Any other type is sent as plain bytes.
const INERT_TYPES: &[&str] = &[
    EVENTS,
    "application/json",
    "application/problem+json",
    "application/x-ndjson",
    "audio/aac",
    "audio/flac",
    "audio/mpeg",
    "audio/ogg",
    "audio/wav",
    "image/jpeg",
    "image/png",
    "image/webp",
    "text/plain",
];
/// The second is what NVIDIA's hosted models are polled by.
const HEADERS: &[&str] = &["retry-after", "nvcf-reqid"];
/// Only a write shows that the caller has gone, so a silent stream of events gets comments.
const HEARTBEAT: Duration = Duration::from_secs(2);

struct Body {
    response: Response,
    secrets: Vec<Vec<u8>>,
    /// What may be the start of a secret.
    held: Vec<u8>,
    is_events: bool,
    /// Of what was sent, the last bytes.
    tail: Vec<u8>,
    heard_at: Instant,
    has_ended: bool,
}

pub(super) fn relay(id: &RowId, response: Response, secrets: Vec<Vec<u8>>) -> HttpResponse {
    let upstream = |name: &str| response.headers().get(name)?.to_str().ok();
    let kind = upstream("content-type").and_then(|kind| kind.split(';').next());
    let is_kind = |known: &&str| kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case(known));
    let kind = INERT_TYPES.iter().copied().find(is_kind);

    let status = StatusCode::from_u16(response.status().as_u16());
    let mut answer = HttpResponse::build(status.unwrap_or(StatusCode::BAD_GATEWAY));
    answer
        .content_type(match kind {
            Some(text) if text.starts_with("text/") => format!("{text}; charset=utf-8"),
            other => other.unwrap_or("application/octet-stream").to_owned(),
        })
        .insert_header((ENDPOINT_HEADER, id.as_str()))
        .insert_header((
            header::CONTENT_SECURITY_POLICY,
            "sandbox; default-src 'none'",
        ))
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header(("x-accel-buffering", "no"));
    for &name in HEADERS {
        if let Some(value) = upstream(name) {
            answer.insert_header((name, hide(value.as_bytes(), &secrets, true).0));
        }
    }
    let body = Body {
        response,
        secrets,
        held: Vec::new(),
        is_events: kind == Some(EVENTS),
        tail: b"\n\n".to_vec(),
        heard_at: Instant::now(),
        has_ended: false,
    };
    // An error cuts the connection, so that a broken answer never looks whole.
    answer.streaming(stream::try_unfold(body, |mut body| async move {
        let next = body.next().await;
        next.map(|bytes| bytes.map(|bytes| (bytes, body)))
    }))
}

impl Body {
    async fn next(&mut self) -> Result<Option<Bytes>, UpstreamError> {
        while !self.has_ended {
            let Ok(chunk) = timeout(HEARTBEAT, self.response.chunk()).await else {
                if self.heard_at.elapsed() >= MAX_SILENCE {
                    return Err(UpstreamError::TimedOut);
                } else if self.is_between_events() {
                    return Ok(Some(Bytes::from_static(b":\n\n")));
                }
                continue;
            };
            let chunk = chunk.map_err(OutboundError::from)?;
            (self.heard_at, self.has_ended) = (Instant::now(), chunk.is_none());
            self.held.extend_from_slice(&chunk.unwrap_or_default());
            let (masked, used) = hide(&self.held, &self.secrets, self.has_ended);
            self.held.drain(..used);
            if !masked.is_empty() {
                self.tail.extend(&masked[masked.len().saturating_sub(4)..]);
                self.tail.drain(..self.tail.len().saturating_sub(4));
                return Ok(Some(masked.into()));
            }
        }
        Ok(None)
    }

    fn is_between_events(&self) -> bool {
        self.is_events && (self.tail.ends_with(b"\n\n") || self.tail.ends_with(b"\r\n\r\n"))
    }
}

fn hide(bytes: &[u8], secrets: &[Vec<u8>], is_last: bool) -> (Vec<u8>, usize) {
    let secrets: Vec<_> = secrets.iter().map(Vec::as_slice).collect();
    mask(bytes, &secrets, is_last)
}
