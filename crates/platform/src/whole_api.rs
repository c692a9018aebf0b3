//! The description of the whole API where the services run apart, and each knows only its part.

use std::time::Duration;

use actix_web::web::Bytes;
use moka::sync::Cache;
use serde_json::Value;
use url::Url;

use crate::{ApiError, ApiResult, Service};

/// So long after an upgrade, the older description may still be served.
const KEPT: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct WholeApi {
    client: reqwest::Client,
    others: Vec<String>,
    kept: Cache<(), Bytes>,
}

/// Where a service that runs apart describes its own routes.
pub(crate) fn path_of_part(service: Service) -> String {
    format!("/api/v1/openapi/{}", service.name())
}

impl WholeApi {
    pub fn new(own: Service, internal_url: &Url) -> reqwest::Result<Self> {
        let base = internal_url.as_str().trim_end_matches('/');
        let others = Service::ALL.into_iter().filter(|service| *service != own);
        let client = reqwest::Client::builder().no_proxy().timeout(PATIENCE);
        Ok(Self {
            client: client.build()?,
            others: (others.map(|other| format!("{base}{}", path_of_part(other)))).collect(),
            kept: Cache::builder().time_to_live(KEPT).build(),
        })
    }

    pub async fn around(&self, own_part: &[u8]) -> ApiResult<Bytes> {
        if let Some(whole) = self.kept.get(&()) {
            return Ok(whole);
        }
        let mut whole = serde_json::from_slice(own_part).map_err(ApiError::internal)?;
        for url in &self.others {
            let part = self.fetch(url).await;
            let part = part.map_err(|cause| ApiError::unavailable("other services", cause))?;
            merge(&mut whole, part);
        }
        let whole = Bytes::from(whole.to_string());
        self.kept.insert((), whole.clone());
        Ok(whole)
    }

    async fn fetch(&self, url: &str) -> reqwest::Result<Value> {
        let answer = self.client.get(url).send().await?;
        answer.error_for_status()?.json().await
    }
}

/// Adds the fields that `whole` lacks, at any depth.
fn merge(whole: &mut Value, part: Value) {
    if let (Value::Object(whole), Value::Object(part)) = (whole, part) {
        for (name, value) in part {
            match whole.get_mut(&name) {
                Some(known) => merge(known, value),
                None => drop(whole.insert(name, value)),
            }
        }
    }
}
