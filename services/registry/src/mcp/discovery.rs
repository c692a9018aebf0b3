//! Where a client without a token learns how to sign in. No answer says whether a tenant exists.

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{
        StatusCode,
        header::{HeaderValue, WWW_AUTHENTICATE},
    },
    web::{Data, Json, Path, Query},
};
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_domain::TenantId;
use skillyard_platform::{ApiError, Platform};
use utoipa::IntoParams;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// Without it, `default`.
    #[param(value_type = Option<String>)]
    tenant: Option<TenantId>,
}

/// The refusal, which if it is for want of a token points at the metadata.
pub(super) fn challenge(
    error: ApiError,
    platform: &Platform,
    request: &HttpRequest,
) -> HttpResponse {
    let mut response = HttpResponse::from_error(error);
    let tenant = Query::<Whose>::from_query(request.query_string())
        .ok()
        .and_then(|query| query.0.tenant);
    let query = tenant
        .map(|tenant| format!("?tenant={tenant}"))
        .unwrap_or_default();
    let challenge = format!(
        "Bearer resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp{query}\"",
        platform.public_base()
    );
    if response.status() == StatusCode::UNAUTHORIZED
        && let Ok(challenge) = HeaderValue::try_from(challenge)
    {
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
    response
}

/// Describe `/mcp` as a protected resource (RFC 9728).
#[utoipa::path(tag = "mcp", security(()), params(Whose), responses((status = 200, body = Object)))]
#[get("/.well-known/oauth-protected-resource/mcp")]
pub(super) async fn describe_mcp_resource(
    platform: Data<Platform>,
    whose: Query<Whose>,
) -> Json<Value> {
    let (base, tenant) = (platform.public_base(), whose.0.tenant.unwrap_or_default());
    Json(json!({
        "resource": format!("{base}/mcp"),
        "resource_name": "Skillyard",
        "authorization_servers": [format!("{base}/auth/{tenant}")],
        "bearer_methods_supported": ["header"],
    }))
}

/// Describe a tenant's sign-in (RFC 8414).
#[utoipa::path(tag = "mcp", security(()), params(("tenant" = String, Path)), responses((status = 200, body = Object)))]
#[get("/.well-known/oauth-authorization-server/auth/{tenant}")]
pub(super) async fn describe_sign_in_server(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
) -> Json<Value> {
    let issuer = format!("{}/auth/{tenant}", platform.public_base());
    Json(json!({
        "issuer": issuer,
        "device_authorization_endpoint": format!("{issuer}/device"),
        "token_endpoint": format!("{issuer}/token"),
        "jwks_uri": format!("{issuer}/jwks.json"),
        "grant_types_supported": ["urn:ietf:params:oauth:grant-type:device_code", "refresh_token"],
        "response_types_supported": [],
        "token_endpoint_auth_methods_supported": ["none"],
    }))
}
