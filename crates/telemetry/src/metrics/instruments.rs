//! Instruments that feed both exporters: Prometheus's always, and OTLP's if that is on.

use std::{array, time::Duration};

use opentelemetry::{KeyValue, metrics as otel};
use prometheus_client::{
    metrics::{
        counter,
        family::{Family, MetricConstructor},
        gauge, histogram,
    },
    registry::{Registry, Unit},
};

use super::METER;

/// Labels are constants of the program, so they are few and can name no tenant.
type Text = &'static str;
type Labels<const N: usize> = [(Text, Text); N];

pub struct Counter<const N: usize> {
    keys: [Text; N],
    scraped: Family<Labels<N>, counter::Counter>,
    pushed: Option<otel::Counter<u64>>,
}

pub struct Gauge<const N: usize> {
    keys: [Text; N],
    scraped: Family<Labels<N>, gauge::Gauge>,
    pushed: Option<otel::Gauge<i64>>,
}

/// A histogram of seconds.
pub struct Timer<const N: usize> {
    keys: [Text; N],
    scraped: Family<Labels<N>, histogram::Histogram, Buckets>,
    pushed: Option<otel::Histogram<f64>>,
}

#[derive(Clone)]
struct Buckets(&'static [f64]);

impl MetricConstructor<histogram::Histogram> for Buckets {
    fn new_metric(&self) -> histogram::Histogram {
        histogram::Histogram::new(self.0.iter().copied())
    }
}

impl<const N: usize> Counter<N> {
    pub(super) fn new(registry: &mut Registry, name: Text, help: Text, keys: [Text; N]) -> Self {
        let scraped = Family::default();
        registry.register(name, help, scraped.clone());
        let pushed = METER.get().map(|meter| meter.u64_counter(name));
        Self {
            keys,
            scraped,
            pushed: pushed.map(|builder| builder.with_description(help).build()),
        }
    }

    /// Shows these series from the start: `increase` cannot see the step from nothing to one.
    pub(super) fn starting(self, series: impl IntoIterator<Item = [Text; N]>) -> Self {
        series.into_iter().for_each(|values| self.add(values, 0));
        self
    }

    pub fn count(&self, values: [Text; N]) {
        self.add(values, 1);
    }

    fn add(&self, values: [Text; N], amount: u64) {
        let labels = labels(self.keys, values);
        self.scraped.get_or_create(&labels).inc_by(amount);
        if let Some(pushed) = &self.pushed {
            pushed.add(amount, &attributes(labels));
        }
    }
}

impl<const N: usize> Gauge<N> {
    pub(super) fn new(registry: &mut Registry, name: Text, help: Text, keys: [Text; N]) -> Self {
        let scraped = Family::default();
        registry.register(name, help, scraped.clone());
        let pushed = METER.get().map(|meter| meter.i64_gauge(name));
        Self {
            keys,
            scraped,
            pushed: pushed.map(|builder| builder.with_description(help).build()),
        }
    }

    /// Gives the value that it had.
    pub fn set(&self, values: [Text; N], value: i64) -> i64 {
        let labels = labels(self.keys, values);
        if let Some(pushed) = &self.pushed {
            pushed.record(value, &attributes(labels));
        }
        self.scraped.get_or_create(&labels).set(value)
    }
}

impl<const N: usize> Timer<N> {
    pub(super) fn new(
        registry: &mut Registry,
        name: Text,
        help: Text,
        keys: [Text; N],
        buckets: &'static [f64],
    ) -> Self {
        let scraped = Family::new_with_constructor(Buckets(buckets));
        registry.register_with_unit(name, help, Unit::Seconds, scraped.clone());
        let pushed = METER.get().map(|meter| {
            let builder = meter.f64_histogram(name).with_description(help);
            builder.with_unit("s").with_boundaries(buckets.to_vec())
        });
        Self {
            keys,
            scraped,
            pushed: pushed.map(|builder| builder.build()),
        }
    }

    pub fn record(&self, values: [Text; N], took: Duration) {
        let (labels, seconds) = (labels(self.keys, values), took.as_secs_f64());
        self.scraped.get_or_create(&labels).observe(seconds);
        if let Some(pushed) = &self.pushed {
            pushed.record(seconds, &attributes(labels));
        }
    }
}

fn labels<const N: usize>(keys: [Text; N], values: [Text; N]) -> Labels<N> {
    array::from_fn(|at| (keys[at], values[at]))
}

fn attributes<const N: usize>(labels: Labels<N>) -> [KeyValue; N] {
    labels.map(|(key, value)| KeyValue::new(key, value))
}
