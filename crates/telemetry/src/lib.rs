//! Traces and metrics. Nothing is sent, and no thread runs, unless a program starts an [`Export`].
//!
//! Spans are kept apart from the log, whose lines hold paths and causes: a span holds only what is
//! set on it by name.

mod export;
pub mod metrics;
mod span;

pub use export::{Export, ExportError};
pub use opentelemetry::trace::SpanKind;
pub use span::{Span, TRACEPARENT, in_current_span, is_tracing, traceparent};
