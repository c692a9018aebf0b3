//! Spans, and the W3C `traceparent` that carries them to another process.

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use opentelemetry::{
    Context, ContextGuard, KeyValue, Value,
    context::FutureExt,
    propagation::TextMapPropagator,
    trace::{SpanBuilder, SpanKind, Status, TraceContextExt},
};
use opentelemetry_sdk::{propagation::TraceContextPropagator, trace::SdkTracer};

pub const TRACEPARENT: &str = "traceparent";

pub(crate) static TRACER: OnceLock<SdkTracer> = OnceLock::new();

pub fn is_tracing() -> bool {
    TRACER.get().is_some()
}

/// Names the current span, for work that goes on elsewhere or later.
pub fn traceparent() -> Option<String> {
    TRACER.get()?;
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject(&mut carrier);
    carrier.remove(TRACEPARENT)
}

/// For a future that is about to be spawned.
pub fn in_current_span<F: Future>(future: F) -> impl Future<Output = F::Output> {
    future.with_current_context()
}

/// It ends once it is dropped and no future runs in it. With tracing off it is empty.
pub struct Span(Option<Context>);

impl Span {
    /// Goes on with the trace that `traceparent` names, or else begins one.
    pub fn continuing(traceparent: Option<&str>, name: &'static str, kind: SpanKind) -> Self {
        Self(TRACER.get().map(|tracer| {
            let header = traceparent.map(|value| (TRACEPARENT.to_owned(), value.to_owned()));
            let carrier: HashMap<_, _> = header.into_iter().collect();
            let parent =
                TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
            let builder = SpanBuilder::from_name(name).with_kind(kind);
            parent.with_span(builder.start_with_context(tracer, &parent))
        }))
    }

    /// A call to storage. Outside a trace it is empty, so background polling leaves none.
    pub fn call(name: &'static str) -> Self {
        Self::child(|| SpanBuilder::from_name(name))
    }

    /// As [`Self::call`], for one that is reported when it is over.
    pub fn past_call(name: &'static str, took: Duration) -> Self {
        Self::child(|| SpanBuilder::from_name(name).with_start_time(SystemTime::now() - took))
    }

    fn child(builder: impl FnOnce() -> SpanBuilder) -> Self {
        Self(TRACER.get().and_then(|tracer| {
            let parent = Context::current();
            let is_sampled = parent.span().span_context().is_sampled();
            is_sampled.then(|| {
                let builder = builder().with_kind(SpanKind::Client);
                parent.with_span(builder.start_with_context(tracer, &parent))
            })
        }))
    }

    /// Whether what is set on it will be sent.
    pub fn is_recording(&self) -> bool {
        self.0.as_ref().is_some_and(|it| it.span().is_recording())
    }

    pub fn rename(&self, name: impl Into<Cow<'static, str>>) {
        if let Some(context) = &self.0 {
            context.span().update_name(name);
        }
    }

    /// Never give it a credential, a URL's path or anything that a user wrote.
    pub fn set(&self, key: &'static str, value: impl Into<Value>) {
        if let Some(context) = &self.0 {
            context.span().set_attribute(KeyValue::new(key, value));
        }
    }

    /// Takes a code and no message, since messages quote their input.
    pub fn fail(&self, code: &str) {
        if let Some(context) = &self.0 {
            self.set("error.type", code.to_owned());
            context.span().set_status(Status::error(""));
        }
    }

    /// Makes it the current span until the guard is dropped, which must be before any `await`.
    pub fn enter(&self) -> Option<ContextGuard> {
        self.0.clone().map(Context::attach)
    }

    /// Makes it the current span of `future`.
    pub fn around<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        future.with_context(self.0.clone().unwrap_or_else(Context::current))
    }
}
