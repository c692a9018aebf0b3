//! `/mcp`. Each request gets a server of its own, which calls the API as the caller.

use std::sync::{Arc, OnceLock};

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{StatusCode, header},
    post,
    web::{Bytes, Data, Payload, Query},
};
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use skillyard_api::{MCP_USER_AGENT, Viewpoint, code};
use skillyard_client::{Client, Credential};
use skillyard_mcp::{Server, Session};
use skillyard_platform::{ApiError, ApiResult, Authorized, Platform, rights::SignedIn};

use super::discovery::challenge;

const MAX_BODY_BYTES: usize = 4 << 20;

/// The connections to the API, which every caller shares.
#[derive(Default)]
pub(super) struct Pool(OnceLock<Client>);

impl Pool {
    fn client(&self, platform: &Platform, token: &str) -> ApiResult<Client> {
        let shared = match self.0.get() {
            Some(client) => client,
            None => {
                let address = platform
                    .internal_url
                    .as_str()
                    .parse()
                    .map_err(ApiError::internal)?;
                let client = Client::new(address, Credential::Anonymous, MCP_USER_AGENT)
                    .map_err(ApiError::internal)?;
                self.0.get_or_init(|| client)
            }
        };
        Ok(shared.with_credential(Credential::Token(token.into())))
    }
}

/// Send one JSON-RPC message of the Model Context Protocol.
#[utoipa::path(
    tag = "mcp",
    params(Viewpoint),
    request_body(content = Object, content_type = "application/json"),
    responses((status = 200, body = Object), (status = 202, description = "A notification was taken"))
)]
#[post("/mcp")]
pub(super) async fn call_mcp(
    proof: ApiResult<Authorized<SignedIn>>,
    platform: Data<Platform>,
    pool: Data<Pool>,
    request: HttpRequest,
    body: Payload,
) -> ApiResult<HttpResponse> {
    if let Err(error) = proof {
        return Ok(challenge(error, &platform, &request));
    }
    let own = platform.public_url.origin().ascii_serialization();
    if request
        .headers()
        .get_all(header::ORIGIN)
        .any(|origin| *origin != *own)
    {
        return Err(ApiError::forbidden(
            "a page of another origin may not use MCP",
        ));
    }
    let from =
        Query::<Viewpoint>::from_query(request.query_string()).map_err(ApiError::bad_request)?;
    let body = body
        .to_bytes_limited(MAX_BODY_BYTES)
        .await
        .map_err(|_| {
            ApiError::too_large(format_args!("a message may hold {MAX_BODY_BYTES} bytes"))
        })?
        .map_err(ApiError::bad_request)?;
    let token = bearer(&request).ok_or_else(|| ApiError::unauthorized("send a bearer token"))?;
    let session = Session::new(&pool.client(&platform, token)?, from.0);
    answer(Server::new(session, Vec::new()), &request, body).await
}

/// Always refused: the server sends nothing unasked.
#[utoipa::path(tag = "mcp", responses((status = 405, description = "There is no stream")))]
#[get("/mcp")]
pub(super) async fn open_mcp_stream(
    proof: ApiResult<Authorized<SignedIn>>,
    platform: Data<Platform>,
    request: HttpRequest,
) -> HttpResponse {
    match proof {
        Ok(_) => HttpResponse::MethodNotAllowed()
            .insert_header((header::ALLOW, "POST"))
            .finish(),
        Err(error) => challenge(error, &platform, &request),
    }
}

fn bearer(request: &HttpRequest) -> Option<&str> {
    let credentials = request
        .headers()
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?;
    Some(credentials.split_once(' ')?.1.trim())
}

/// `rmcp` speaks a later version of the `http` crate than actix does.
async fn answer(server: Server, request: &HttpRequest, body: Bytes) -> ApiResult<HttpResponse> {
    // Checking the host guards a server that has no credentials against DNS rebinding. Here the
    // token and the origin do that, and a proxy may use any name.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .with_allowed_hosts(Vec::<String>::new());
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);

    let mut message = http::Request::post("/mcp");
    for (name, value) in request.headers() {
        if name != header::AUTHORIZATION && name != header::ORIGIN {
            message = message.header(name.as_str(), value.as_bytes());
        }
    }
    let message = message
        .body(Full::new(body))
        .map_err(ApiError::bad_request)?;
    let (head, body) = service.handle(message).await.into_parts();
    let status = StatusCode::from_u16(head.status.as_u16()).map_err(ApiError::internal)?;
    let body = body.collect().await.map_err(ApiError::internal)?.to_bytes();
    // Its transport refuses in bare text.
    if status.is_client_error() && !body.starts_with(b"{") {
        let message = String::from_utf8_lossy(&body);
        return Err(ApiError::new(status, code::BAD_REQUEST, message));
    }
    let mut response = HttpResponse::build(status);
    for (name, value) in &head.headers {
        response.append_header((name.as_str(), value.as_bytes()));
    }
    Ok(response.body(body))
}
