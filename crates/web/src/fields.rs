//! Reading what a browser sends, and offering it choices.

use actix_web::web::{Bytes, Payload, Query};
use serde::de::DeserializeOwned;
use skillyard_platform::ApiError;

use crate::error::{Result, invalid};

/// A query or a form. A field that was left empty counts as absent.
pub(crate) fn parse<T: DeserializeOwned>(encoded: &str) -> Result<T> {
    let filled: Vec<_> = encoded
        .split('&')
        .filter(|pair| !pair.ends_with('='))
        .collect();
    let parsed = Query::from_query(&filled.join("&"));
    parsed.map(Query::into_inner).map_err(|error| match error {
        actix_web::error::QueryPayloadError::Deserialize(cause) => invalid(cause),
        other => invalid(other),
    })
}

pub(crate) async fn receive(payload: Payload, limit: usize) -> Result<Bytes> {
    let too_large =
        |_| ApiError::too_large(format_args!("that is over the limit of {limit} bytes"));
    let body = payload.to_bytes_limited(limit).await.map_err(too_large)?;
    body.map_err(invalid)
}

/// One option of a `select`.
pub(crate) struct Choice {
    pub value: String,
    pub label: String,
    pub is_chosen: bool,
}

/// From values and their labels.
pub(crate) fn choices<V: ToString, L: ToString>(
    all: impl IntoIterator<Item = (V, L)>,
    chosen: Option<impl ToString>,
) -> Vec<Choice> {
    let chosen = chosen.map(|value| value.to_string());
    let choice = |(value, label): (V, L)| Choice {
        is_chosen: chosen == Some(value.to_string()),
        value: value.to_string(),
        label: label.to_string(),
    };
    all.into_iter().map(choice).collect()
}
