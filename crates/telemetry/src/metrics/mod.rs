//! Every metric of a server's process.

mod instruments;

use std::{
    fmt,
    sync::{LazyLock, OnceLock},
};

pub use instruments::{Counter, Gauge, Timer};
use opentelemetry::metrics::Meter;
use prometheus_client::{encoding::text, registry::Registry};

const CALL_SECONDS: &[f64] = &[
    0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0,
];
const QUEUE_SECONDS: &[f64] = &[0.1, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14_400.0];

pub(crate) static METER: OnceLock<Meter> = OnceLock::new();

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub struct Metrics {
    pub requests: Counter<3>,
    pub request_duration: Timer<2>,
    pub rate_limited: Counter<0>,
    pub unavailable: Counter<1>,
    pub redis_connected: Gauge<0>,
    pub statement_duration: Timer<2>,
    pub write_wait: Timer<0>,
    pub blob_duration: Timer<2>,
    pub webhook_attempts: Counter<1>,
    pub mirror_syncs: Counter<1>,
    pub jobs_held: Gauge<0>,
    pub job_wait: Timer<0>,
    pub jobs_ended: Counter<1>,
    registry: Registry,
}

/// The value of the label `outcome`.
pub fn outcome(is_ok: bool) -> &'static str {
    if is_ok { "ok" } else { "error" }
}

impl Metrics {
    fn new() -> Self {
        let mut registry = Registry::default();
        let all = &mut registry;
        let outcomes = [true, false].map(|is_ok| [outcome(is_ok)]);
        Gauge::new(all, "skillyard_build", "Always 1", ["version"])
            .set([env!("CARGO_PKG_VERSION")], 1);
        Self {
            requests: Counter::new(
                all,
                "skillyard_http_requests",
                "Requests answered",
                ["status", "route", "method"],
            ),
            request_duration: Timer::new(
                all,
                "skillyard_http_request_duration",
                "Time until the answer's head",
                ["route", "method"],
                CALL_SECONDS,
            ),
            rate_limited: Counter::new(
                all,
                "skillyard_rate_limited",
                "Answers with status 429",
                [],
            )
            .starting([[]]),
            unavailable: Counter::new(
                all,
                "skillyard_unavailable",
                "Failures for want of something that the service depends on",
                ["dependency"],
            )
            .starting([["database"], ["blob store"], ["registry"]]),
            redis_connected: Gauge::new(
                all,
                "skillyard_redis_connected",
                "1 while Redis answers",
                [],
            ),
            statement_duration: Timer::new(
                all,
                "skillyard_db_statement_duration",
                "Time of a statement, once it has a connection",
                ["pool", "outcome"],
                CALL_SECONDS,
            ),
            write_wait: Timer::new(
                all,
                "skillyard_db_write_wait",
                "Time that a write waited for a connection and its tenant's lock",
                [],
                CALL_SECONDS,
            ),
            blob_duration: Timer::new(
                all,
                "skillyard_blob_call_duration",
                "Time until the blob store answered, with retries",
                ["operation", "outcome"],
                CALL_SECONDS,
            ),
            webhook_attempts: Counter::new(
                all,
                "skillyard_webhook_attempts",
                "Attempts to deliver to a webhook",
                ["outcome"],
            )
            .starting(outcomes),
            mirror_syncs: Counter::new(
                all,
                "skillyard_mirror_syncs",
                "Syncs of a mirror",
                ["outcome"],
            )
            .starting(outcomes),
            jobs_held: Gauge::new(
                all,
                "skillyard_jobs_held",
                "Jobs that this broker sees to",
                [],
            ),
            job_wait: Timer::new(
                all,
                "skillyard_job_wait",
                "Time from a job's submission to its start",
                [],
                QUEUE_SECONDS,
            ),
            jobs_ended: Counter::new(
                all,
                "skillyard_jobs_ended",
                "Jobs that ended and were cleaned up",
                ["state"],
            ),
            registry,
        }
    }

    /// As OpenMetrics text.
    pub fn encode(&self) -> Result<String, fmt::Error> {
        let mut body = String::new();
        text::encode(&mut body, &self.registry)?;
        Ok(body)
    }
}
