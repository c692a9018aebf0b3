//! A request's span. It has the route's pattern and never the path, which may hold a link's secret.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use actix_web::{
    Error,
    body::{BodySize, BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    web::Bytes,
};
use skillyard_telemetry::{Span, SpanKind, TRACEPARENT, is_tracing};

use crate::{ApiError, RequestId, metrics::Endpoint};

/// They come every few seconds from every pod's keepers.
const UNTRACED: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

pub(crate) struct RequestSpan(Span);

/// A streamed answer reads from storage after its head has gone.
struct TracedBody {
    body: BoxBody,
    span: Span,
}

impl RequestSpan {
    pub fn of(request: &ServiceRequest) -> Option<Self> {
        (is_tracing() && !UNTRACED.contains(&request.path())).then(|| {
            let parent = request.headers().get(TRACEPARENT);
            let parent = parent.and_then(|value| value.to_str().ok());
            Self(Span::continuing(parent, "request", SpanKind::Server))
        })
    }

    pub async fn around(
        self,
        id: RequestId,
        handled: impl Future<Output = Result<ServiceResponse, Error>>,
    ) -> Result<ServiceResponse, Error> {
        let span = self.0;
        let response = span.around(handled).await?;
        if !span.is_recording() {
            return Ok(response);
        }
        let Endpoint { route, method } = Endpoint::of(response.request());
        span.rename(format!("{method} {route}"));
        span.set("http.request.method", method);
        span.set("http.route", route);
        let status = response.status();
        span.set("http.response.status_code", i64::from(status.as_u16()));
        span.set("skillyard.request.id", id.to_string());
        if status.is_server_error() {
            let error = response.response().error();
            let code = error.and_then(Error::as_error).map(ApiError::code);
            span.fail(code.unwrap_or(status.as_str()));
        }
        Ok(response.map_body(|_, body| BoxBody::new(TracedBody { body, span })))
    }
}

impl MessageBody for TracedBody {
    type Error = <BoxBody as MessageBody>::Error;

    fn size(&self) -> BodySize {
        self.body.size()
    }

    fn poll_next(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Bytes, Self::Error>>> {
        let _current = self.span.enter();
        Pin::new(&mut self.body).poll_next(task)
    }
}
