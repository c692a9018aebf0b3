//! Counting requests, and showing every count to Prometheus.

use std::{cell::RefCell, collections::HashSet, time::Duration};

use actix_web::{HttpRequest, HttpResponse, dev::ServiceResponse, get};
use skillyard_telemetry::metrics::METRICS;

use crate::{ApiError, ApiResult};

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"];

thread_local! {
    /// Each is kept for good: there are only as many as the server has routes.
    static PATTERNS: RefCell<HashSet<&'static str>> = RefCell::default();
}

/// What a request asked for, in none of its caller's words.
pub(crate) struct Endpoint {
    pub route: &'static str,
    pub method: &'static str,
}

impl Endpoint {
    pub fn of(request: &HttpRequest) -> Self {
        let method = METHODS.into_iter().find(|&name| request.method() == name);
        Self {
            route: request.match_pattern().map_or("none", kept),
            method: method.unwrap_or("other"),
        }
    }
}

fn kept(pattern: String) -> &'static str {
    PATTERNS.with_borrow_mut(|known| {
        known.get(&*pattern).copied().unwrap_or_else(|| {
            let pattern = &*pattern.leak();
            known.insert(pattern);
            pattern
        })
    })
}

pub(crate) fn observe(response: &ServiceResponse, took: Duration) {
    let Endpoint { route, method } = Endpoint::of(response.request());
    METRICS.request_duration.record([route, method], took);
    let status = response.status().as_u16();
    if status == 429 {
        METRICS.rate_limited.count([]);
    }
    let status = match status {
        ..200 => "1xx",
        200..300 => "2xx",
        300..400 => "3xx",
        400..500 => "4xx",
        500.. => "5xx",
    };
    METRICS.requests.count([status, route, method]);
}

/// This process's counts, for Prometheus.
#[utoipa::path(tag = "server", security(()), responses((status = 200, description = "OpenMetrics text")))]
#[get("/metrics")]
pub(crate) async fn show_metrics() -> ApiResult<HttpResponse> {
    let body = METRICS.encode().map_err(ApiError::internal)?;
    Ok(HttpResponse::Ok().content_type(MEDIA_TYPE).body(body))
}
