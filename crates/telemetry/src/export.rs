//! Sending over OTLP, as the standard `OTEL_*` variables say. The SDK reads most of them itself.

use std::time::Duration;

use opentelemetry::{KeyValue, metrics::MeterProvider, trace::TracerProvider};
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, SpanExporter};
use opentelemetry_sdk::{
    Resource,
    metrics::SdkMeterProvider,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::SdkTracerProvider,
};

use crate::{metrics, span::TRACER};

const SCOPE: &str = "skillyard";
/// How long a collector that does not answer may delay a command's exit.
const LAST_SPANS_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("{variable} is `{found}`, and only {supported} is supported")]
    Unsupported {
        variable: String,
        found: String,
        supported: &'static str,
    },
    #[error("the OTEL_EXPORTER_OTLP_* variables are not valid: {0}")]
    Exporter(#[from] ExporterBuildError),
}

/// Sends for as long as it lives, and what is left when it is dropped. A process starts one.
#[derive(Default)]
pub struct Export {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
}

impl Export {
    /// `service` is the process's name unless the variables give another.
    pub fn traces(service: &str) -> Result<Self, ExportError> {
        let mut export = Self::default();
        export.start_traces(|| resource(service))?;
        Ok(export)
    }

    /// Call it before any metric is used.
    pub fn traces_and_metrics(service: &str) -> Result<Self, ExportError> {
        let (mut export, resource) = (Self::default(), resource(service));
        export.start_traces(|| resource.clone())?;
        if is_wanted("METRICS")? {
            let provider = SdkMeterProvider::builder()
                .with_periodic_exporter(MetricExporter::builder().with_http().build()?)
                .with_resource(resource)
                .build();
            metrics::METER.get_or_init(|| provider.meter(SCOPE));
            export.metrics = Some(provider);
        }
        Ok(export)
    }

    fn start_traces(&mut self, resource: impl FnOnce() -> Resource) -> Result<(), ExportError> {
        if is_wanted("TRACES")? {
            let provider = SdkTracerProvider::builder()
                .with_batch_exporter(SpanExporter::builder().with_http().build()?)
                .with_resource(resource())
                .build();
            TRACER.get_or_init(|| provider.tracer(SCOPE));
            self.traces = Some(provider);
        }
        Ok(())
    }
}

impl Drop for Export {
    // The SDK logs what it could not send, and that changes no outcome.
    fn drop(&mut self) {
        if let Some(traces) = &self.traces {
            _ = traces.shutdown_with_timeout(LAST_SPANS_WAIT);
        }
        if let Some(metrics) = &self.metrics {
            _ = metrics.shutdown();
        }
    }
}

/// The standard's default is to send to `localhost`; ours is to send nothing until asked.
fn is_wanted(signal: &str) -> Result<bool, ExportError> {
    let for_signal = |setting| {
        variable(format!("OTEL_EXPORTER_OTLP_{signal}_{setting}"))
            .or_else(|| variable(format!("OTEL_EXPORTER_OTLP_{setting}")))
    };
    let disabled = variable("OTEL_SDK_DISABLED".to_owned());
    if disabled.is_some_and(|(_, value)| value.eq_ignore_ascii_case("true")) {
        return Ok(false);
    }
    match variable(format!("OTEL_{signal}_EXPORTER")) {
        Some((_, value)) if value.eq_ignore_ascii_case("none") => return Ok(false),
        Some(exporter) => require(exporter, "otlp")?,
        None if for_signal("ENDPOINT").is_none() => return Ok(false),
        None => {}
    }
    if let Some(protocol) = for_signal("PROTOCOL") {
        require(protocol, "http/protobuf")?;
    }
    Ok(true)
}

/// Its name and value. By the standard, one that is empty is not set.
fn variable(name: String) -> Option<(String, String)> {
    let value = std::env::var(&name).ok().filter(|it| !it.is_empty())?;
    Some((name, value))
}

fn require(
    (variable, found): (String, String),
    supported: &'static str,
) -> Result<(), ExportError> {
    if found.eq_ignore_ascii_case(supported) {
        return Ok(());
    }
    Err(ExportError::Unsupported {
        variable,
        found,
        supported,
    })
}

fn resource(service: &str) -> Resource {
    let named = variable("OTEL_SERVICE_NAME".to_owned());
    Resource::builder_empty()
        .with_service_name(service.to_owned())
        .with_attributes([
            KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
            // Without it, the counts of two replicas would overwrite each other.
            KeyValue::new("service.instance.id", uuid::Uuid::now_v7().to_string()),
        ])
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(named.map(|(_, name)| KeyValue::new("service.name", name)))
        .build()
}
