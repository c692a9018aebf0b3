//! What happens around every request: an id, authentication, limits, metrics, a span, and a line in
//! the log.

use std::{
    fmt,
    pin::pin,
    rc::Rc,
    time::{Duration, Instant},
};

use actix_web::{
    Error, HttpMessage,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{
        ConnectionType, StatusCode,
        header::{self, HeaderName, HeaderValue},
    },
    middleware::Next,
    web::Data,
};
use tracing::Instrument;

use crate::{ApiError, Platform, authorized::Authenticated, metrics, token, trace::RequestSpan};

const REQUEST_ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");

tokio::task_local! {
    static CURRENT: RequestId;
}

/// Ties together a response, its log lines and its events.
#[derive(Debug, Clone, Copy)]
pub struct RequestId(u64);

impl RequestId {
    pub fn current() -> Option<Self> {
        CURRENT.try_get().ok()
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

pub(crate) async fn around(
    platform: Data<Platform>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse, Error> {
    let id = RequestId(fastrand::u64(..));
    let span = RequestSpan::of(&request);
    let handled = async {
        let started = Instant::now();
        let mut response = within_limits(&platform, request, next, started).await?;
        let took = started.elapsed();
        metrics::observe(&response, took);
        log(&response, took);
        if is_git(response.request().path()) {
            response = for_git(response);
        }
        // A proxy could send a write on a kept connection just as it closes.
        if platform.admission.is_leaving() {
            let head = response.response_mut().head_mut();
            head.set_connection_type(ConnectionType::Close);
        }
        let headers = response.headers_mut();
        headers.insert(REQUEST_ID_HEADER, HeaderValue::try_from(id.to_string())?);
        // Bodies hold users' text, which a browser must not take for a page.
        headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        Ok(response)
    };
    let logged = handled.instrument(tracing::info_span!("request", request_id = %id));
    let handled = pin!(CURRENT.scope(id, logged));
    match span {
        Some(span) => span.around(id, handled).await,
        None => handled.await,
    }
}

async fn within_limits(
    platform: &Platform,
    request: ServiceRequest,
    next: Next<BoxBody>,
    now: Instant,
) -> Result<ServiceResponse, Error> {
    let _place = match platform.admission.place_for(request.path()) {
        Ok(place) => place,
        Err(overloaded) => return Ok(request.error_response(overloaded)),
    };
    let (limits, mut caller) = (&platform.limits, None);
    let is_git = is_git(request.path());
    // Git asks without credentials first, and offers them only after a 401. That is no failure,
    // and a 429 in its place would lock out every valid token at that address.
    let is_probe = is_git && !request.headers().contains_key(header::AUTHORIZATION);
    if let Some(outcome) = platform.caller_of(request.headers(), request.path()).await {
        let outcome = outcome
            .and_then(|caller| limits.admit(caller, now))
            .map(Rc::new);
        caller = outcome.as_ref().ok().cloned();
        request.extensions_mut().insert(Authenticated(outcome));
    }
    let response = next.call(request).await?;
    if let Some(caller) = caller.filter(|_| !response.status().is_success()) {
        // Boxed, so that a write's state does not enlarge the future of every request.
        Box::pin(limits.refusals.record(&platform.db, &caller, &response)).await;
    }
    if is_probe {
        return Ok(response);
    }
    Ok(match limits.sign_ins.settle(&response) {
        Ok(()) => response,
        Err(limited) => response.error_response(limited),
    })
}

pub(crate) fn is_git(path: &str) -> bool {
    path.starts_with("/git/")
}

/// Git answers only a Basic challenge, and shows an error's body only if it is plain text.
fn for_git(mut response: ServiceResponse) -> ServiceResponse {
    if response.status() == StatusCode::UNAUTHORIZED {
        let challenge = HeaderValue::from_static(r#"Basic realm="skillyard""#);
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, challenge);
    }
    let agent = response.request().headers().get(header::USER_AGENT);
    let error = response.response().error();
    let error = error.filter(|_| agent.is_some_and(|it| it.as_bytes().starts_with(b"git/")));
    let Some(text) = error
        .and_then(Error::as_error::<ApiError>)
        .map(|it| format!("{it}\n"))
    else {
        return response;
    };
    let plain = HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(header::CONTENT_TYPE, plain);
    response.map_body(|_, _| BoxBody::new(text))
}

/// Reads that succeed are most of all traffic, so they are logged only on demand.
fn log(response: &ServiceResponse, took: Duration) {
    let (request, status) = (response.request(), response.status().as_u16());
    let (method, millis) = (request.method(), took.as_millis() as u64);
    let path = || token::redacted_path(request.path());
    if method.is_safe() && status < 400 {
        tracing::debug!(%method, path = path(), status, millis);
    } else {
        tracing::info!(%method, path = path(), status, millis);
    }
}
