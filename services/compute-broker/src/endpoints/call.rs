//! Probing and calling an endpoint.

use std::{
    io,
    time::{Duration, Instant},
};

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::StatusCode,
    post,
    web::{Data, Json, Path, Payload},
};
use futures_util::{StreamExt, stream};
use reqwest::{Body, Method, Request, header::HeaderValue};
use skillyard_api::EndpointProbe;
use skillyard_platform::{ApiError, ApiResult, Authorized, Platform, rights::Contribute};
use tokio::sync::{mpsc, oneshot};

use super::{
    MAX_SILENCE, Named, answer, find,
    path::Subpath,
    upstream::{self, Credential},
};

const PROBE_TIME: Duration = Duration::from_secs(10);
const MAX_CALL_TIME: Duration = Duration::from_secs(3600);
const MAX_BODY_BYTES: u64 = 100 << 20;
/// No other header of the caller's goes upstream.
const HEADERS: &[&str] = &[
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "content-type",
    "nvcf-poll-seconds",
    "openai-beta",
];

/// Ask an endpoint's health path whether it is up.
#[utoipa::path(tag = "compute", responses((status = 200, body = EndpointProbe)))]
#[post("/api/v1/projects/{project}/endpoints/{endpoint}/probe")]
pub(super) async fn probe_endpoint(
    proof: Authorized<Contribute>,
    platform: Data<Platform>,
    named: Path<Named>,
) -> ApiResult<Json<EndpointProbe>> {
    let endpoint = find(proof.reader(), &proof, &named.endpoint).await?;
    let path = Subpath::parse(&endpoint.health_path).map_err(ApiError::internal)?;
    let credential = Credential::of(&platform, &endpoint)?;
    endpoint.count_call(proof.db()).await?;
    let (request, started) = (
        Request::new(Method::GET, path.under(&endpoint.url)),
        Instant::now(),
    );
    let sent = upstream::send(&platform, request, credential.as_ref(), PROBE_TIME).await;
    let (status, error) = match sent.map(|response| response.status().as_u16()) {
        Ok(status @ 200..300) => (Some(status), None),
        Ok(status) => (
            Some(status),
            Some(format!("the endpoint answered {status}")),
        ),
        Err(error) => (error.status(), Some(error.to_string())),
    };
    Ok(Json(EndpointProbe {
        healthy: error.is_none(),
        status,
        latency_ms: started.elapsed().as_millis() as u64,
        error,
    }))
}

/// Send a GET to one of an endpoint's allowed paths.
#[utoipa::path(tag = "compute", responses((status = 200, description = "The endpoint's answer")))]
#[get("/api/v1/projects/{project}/endpoints/{endpoint}/{path:.*}")]
pub(super) async fn read_endpoint(
    proof: Authorized<Contribute>,
    platform: Data<Platform>,
    named: Path<Named>,
    request: HttpRequest,
) -> ApiResult<HttpResponse> {
    forward(&proof, &platform, &named, &request, None).await
}

/// Send a POST to one of an endpoint's allowed paths. Both bodies stream.
#[utoipa::path(tag = "compute", responses((status = 200, description = "The endpoint's answer")))]
#[post("/api/v1/projects/{project}/endpoints/{endpoint}/{path:.*}")]
pub(super) async fn call_endpoint(
    proof: Authorized<Contribute>,
    platform: Data<Platform>,
    named: Path<Named>,
    request: HttpRequest,
    body: Payload,
) -> ApiResult<HttpResponse> {
    forward(&proof, &platform, &named, &request, Some(body)).await
}

async fn forward(
    proof: &Authorized<Contribute>,
    platform: &Platform,
    named: &Named,
    request: &HttpRequest,
    payload: Option<Payload>,
) -> ApiResult<HttpResponse> {
    let endpoint = find(proof.reader(), proof, &named.endpoint).await?;
    let path = Subpath::parse(request.match_info().query("path")).map_err(ApiError::bad_request)?;
    if !endpoint.allowed_paths.iter().any(|it| path.matches(it)) {
        let allowed = endpoint.allowed_paths.join(", ");
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "path_not_allowed",
            format_args!("this endpoint allows only these paths: {allowed}"),
        ));
    }
    let mut url = path.under(&endpoint.url);
    url.set_query(request.uri().query());
    let mut outgoing = Request::new(Method::GET, url);
    *outgoing.timeout_mut() = Some(MAX_CALL_TIME);
    let header = |name: &str| request.headers().get(name)?.to_str().ok();
    for &name in HEADERS {
        if let Some(Ok(value)) = header(name).map(HeaderValue::from_str) {
            outgoing.headers_mut().insert(name, value);
        }
    }
    let length = header("content-length").and_then(|length| length.parse::<u64>().ok());
    if length > Some(MAX_BODY_BYTES) {
        return Err(too_large());
    }
    let credential = Credential::of(platform, &endpoint)?;
    endpoint.count_call(proof.db()).await?;

    let (fault, mut faulted) = oneshot::channel();
    if let Some(payload) = payload {
        *outgoing.method_mut() = Method::POST;
        *outgoing.body_mut() = Some(streamed(payload, fault));
        if let Some(length) = length {
            outgoing
                .headers_mut()
                .insert("content-length", length.into());
        }
    }
    let sent = upstream::send(platform, outgoing, credential.as_ref(), MAX_SILENCE).await;
    let response = sent.map_err(|error| faulted.try_recv().unwrap_or_else(|_| error.into()))?;
    let secrets = credential.map(|it| it.spellings).unwrap_or_default();
    Ok(answer::relay(&endpoint.id, response, secrets))
}

/// A payload cannot leave its thread, so a task there hands it over, a piece at a time. If the
/// body fails through the caller's own `fault`, that is sent first.
fn streamed(mut payload: Payload, fault: oneshot::Sender<ApiError>) -> Body {
    let (sender, mut receiver) = mpsc::channel(1);
    actix_web::rt::spawn(async move {
        let mut size = 0;
        let error = loop {
            let piece = tokio::select! {
                piece = payload.next() => piece,
                () = sender.closed() => None,
            };
            let Some(piece) = piece else { return };
            size += piece.as_ref().map_or(0, |piece| piece.len() as u64);
            match piece {
                Ok(_) if size > MAX_BODY_BYTES => break too_large(),
                Ok(piece) if sender.send(Ok(piece.clone())).await.is_ok() => {}
                Ok(_) => return,
                Err(cause) => break ApiError::bad_request(cause),
            }
        };
        // Either fails only if the call is over.
        let _ = fault.send(error);
        let _ = sender.send(Err(io::Error::other("the body was cut"))).await;
    });
    Body::wrap_stream(stream::poll_fn(move |context| receiver.poll_recv(context)))
}

fn too_large() -> ApiError {
    ApiError::too_large(format_args!(
        "the body is over the limit of {MAX_BODY_BYTES} bytes"
    ))
}
