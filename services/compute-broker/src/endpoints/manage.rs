//! Registering, listing and removing endpoints.

use actix_web::{
    HttpResponse, delete, get, put,
    web::{Data, Json, Path},
};
use reqwest::header::HeaderName;
use sea_orm::{ModelTrait, QueryOrder};
use serde_json::json;
use skillyard_api::{EndpointInfo, EndpointList, SetEndpoint};
use skillyard_db::{Text, upsert};
use skillyard_domain::{Event, policy::Action};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform,
    rights::{Administer, Read},
};
use url::Url;

use super::{
    Named, find,
    path::Subpath,
    table::{self, Column, Model},
};
use crate::jobs::project_of;

const MAX_ENDPOINTS: usize = 50;
const MAX_URL_BYTES: usize = 2048;
const MAX_PATHS: usize = 50;
const MAX_RATE: u32 = 60_000;
/// Masking a shorter one would garble answers.
const MIN_CREDENTIAL_BYTES: usize = 8;
const MAX_CREDENTIAL_BYTES: usize = 4096;

const DEFAULT_RATE: i64 = 600;
const DEFAULT_HEALTH_PATH: &str = "/v1/models";
/// Inference alone: a key often opens its account's files, fine-tuning and other keys as well.
const DEFAULT_PATHS: &[&str] = &[
    "/v1/chat/completions",
    "/v1/completions",
    "/v1/embeddings",
    "/v1/models",
    "/v1/models/*",
    "/v1/ranking",
    "/v1/rerank",
    "/v1/responses",
];

/// Register a model endpoint, or change one.
#[utoipa::path(tag = "compute", responses((status = 200, body = EndpointInfo)))]
#[put("/api/v1/projects/{project}/endpoints/{endpoint}")]
pub(super) async fn set_endpoint(
    proof: Authorized<Administer>,
    platform: Data<Platform>,
    path: Path<Named>,
    body: Json<SetEndpoint>,
) -> ApiResult<Json<EndpointInfo>> {
    let (tenant, project, body) = (proof.tenant(), project_of(&proof)?, body.into_inner());
    check(&body)?;
    let url = match &body.url {
        Some(url) => Some(reachable(&platform, url).await?),
        None => None,
    };

    let mut write = proof.write().await?;
    let all = table::of_project(tenant, project);
    let all = all.all(write.connection()).await?;
    let mut endpoint = match (all.iter().find(|it| *it.id == path.endpoint), &url) {
        (Some(before), _) => before.clone(),
        (None, None) => return Err(ApiError::bad_request("a new endpoint needs a `url`")),
        (None, Some(_)) if all.len() >= MAX_ENDPOINTS => {
            return Err(ApiError::too_many(format_args!(
                "a project may have {MAX_ENDPOINTS} endpoints; remove one first"
            )));
        }
        (None, Some(url)) => Model {
            tenant: Text(tenant.clone()),
            project: Text(project.clone()),
            id: Text(path.endpoint.clone()),
            url: Text(url.clone()),
            sealed_credential: None,
            credential_header: None,
            health_path: DEFAULT_HEALTH_PATH.to_owned(),
            allowed_paths: skillyard_db::Json(DEFAULT_PATHS.iter().map(|&it| it.into()).collect()),
            requests_per_minute: DEFAULT_RATE,
            full_at_micros: 0,
            updated_by: Text(proof.user().clone()),
            updated_at: 0,
        },
    };
    let has_moved = (url.as_ref()).is_some_and(|url| url.origin() != endpoint.url.origin());
    if has_moved || body.forget_credential {
        (endpoint.sealed_credential, endpoint.credential_header) = (None, None);
    }
    endpoint.url = url.map_or(endpoint.url, Text);
    if let Some(credential) = &body.credential {
        let sealed =
            (platform.keys.broker).seal(tenant, &endpoint.purpose(), credential.as_bytes())?;
        endpoint.sealed_credential = Some(sealed);
        endpoint.credential_header = body.credential_header;
    }
    if let Some(rate) = body.requests_per_minute {
        (endpoint.requests_per_minute, endpoint.full_at_micros) = (rate.into(), 0);
    }
    endpoint.health_path = body.health_path.unwrap_or(endpoint.health_path);
    endpoint.allowed_paths.0 = body.allowed_paths.unwrap_or(endpoint.allowed_paths.0);
    (endpoint.updated_by, endpoint.updated_at) = (Text(proof.user().clone()), write.at());

    upsert(write.connection(), [endpoint.clone()]).await?;
    let change = json!({
        "origin": endpoint.url.origin().ascii_serialization(),
        "new_credential": body.credential.is_some(),
        "has_credential": endpoint.sealed_credential.is_some(),
        "allowed_paths": *endpoint.allowed_paths,
        "requests_per_minute": endpoint.requests_per_minute,
    });
    write.append(changed(&endpoint, Some(change.to_string())));
    write.commit().await?;
    Ok(Json(info(&platform, endpoint, true)))
}

/// List a project's model endpoints.
#[utoipa::path(tag = "compute", responses((status = 200, body = EndpointList)))]
#[get("/api/v1/projects/{project}/endpoints")]
pub(super) async fn list_endpoints(
    proof: Authorized<Read>,
    platform: Data<Platform>,
) -> ApiResult<Json<EndpointList>> {
    let all = table::of_project(proof.tenant(), project_of(&proof)?).order_by_asc(Column::Id);
    let all = all.all(proof.reader()).await?.into_iter();
    let with_url = proof.may(Action::Oversee(proof.scope())) && !proof.actor.is_agent();
    Ok(Json(EndpointList {
        endpoints: all.map(|it| info(&platform, it, with_url)).collect(),
        next_offset: None,
    }))
}

/// Remove a model endpoint, with its credential.
#[utoipa::path(tag = "compute", responses((status = 204, description = "Removed")))]
#[delete("/api/v1/projects/{project}/endpoints/{endpoint}")]
pub(super) async fn delete_endpoint(
    proof: Authorized<Administer>,
    path: Path<Named>,
) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    let endpoint = find(write.connection(), &proof, &path.endpoint).await?;
    write.append(changed(&endpoint, None));
    endpoint.delete(write.connection()).await?;
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

fn check(body: &SetEndpoint) -> ApiResult<()> {
    if let Some(path) = &body.health_path {
        Subpath::parse(path).map_err(ApiError::bad_request)?;
    }
    let patterns = body.allowed_paths.as_deref().unwrap_or_default();
    for pattern in patterns {
        Subpath::check_pattern(pattern).map_err(ApiError::bad_request)?;
    }
    let is_credential = |text: &str| {
        (MIN_CREDENTIAL_BYTES..=MAX_CREDENTIAL_BYTES).contains(&text.len())
            && text.trim() == text
            && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
    };
    // No header that routes or frames a request has such a name.
    let is_header = |name: &str| {
        let ends = ["authorization", "key", "token"];
        (name.parse::<HeaderName>())
            .is_ok_and(|name| ends.iter().any(|end| name.as_str().ends_with(end)))
    };
    let rule = if patterns.len() > MAX_PATHS {
        format!("an endpoint may have {MAX_PATHS} allowed paths")
    } else if (body.requests_per_minute).is_some_and(|rate| !(1..=MAX_RATE).contains(&rate)) {
        format!("`requests_per_minute` is 1 to {MAX_RATE}")
    } else if !body.credential.as_deref().is_none_or(is_credential) {
        format!(
            "a credential is one line of {MIN_CREDENTIAL_BYTES} to {MAX_CREDENTIAL_BYTES} ASCII characters"
        )
    } else if body.credential.is_some() && body.forget_credential {
        "give `credential` or `forget_credential`, not both".into()
    } else if body.credential.is_none() && body.credential_header.is_some() {
        "`credential_header` comes with its `credential`".into()
    } else if !body.credential_header.as_deref().is_none_or(is_header) {
        "`credential_header` must be a name that ends in `authorization`, `key` or `token`".into()
    } else {
        return Ok(());
    };
    Err(ApiError::bad_request(rule))
}

async fn reachable(platform: &Platform, text: &str) -> ApiResult<Url> {
    let url = Url::parse(text).ok().filter(|url| {
        url.query().is_none() && url.fragment().is_none() && url.as_str().len() <= MAX_URL_BYTES
    });
    let url = url.ok_or_else(|| {
        ApiError::bad_request(format_args!(
            "`url` must be a URL of up to {MAX_URL_BYTES} bytes, with no query or fragment"
        ))
    })?;
    (platform.outbound.check(&url).await).map_err(ApiError::bad_request)?;
    Ok(url)
}

fn changed(endpoint: &Model, value: Option<String>) -> Event {
    Event::SettingChanged {
        setting: "endpoint".to_owned(),
        id: Some(format!("{}/{}", *endpoint.project, *endpoint.id)),
        value,
    }
}

fn info(platform: &Platform, endpoint: Model, with_url: bool) -> EndpointInfo {
    EndpointInfo {
        url: with_url.then(|| endpoint.url.to_string()),
        base_url: format!(
            "{}/api/v1/projects/{}/endpoints/{}/v1",
            platform.public_base(),
            *endpoint.project,
            *endpoint.id
        ),
        id: endpoint.id.0,
        has_credential: endpoint.sealed_credential.is_some(),
        credential_header: endpoint.credential_header,
        health_path: endpoint.health_path,
        allowed_paths: endpoint.allowed_paths.0,
        requests_per_minute: endpoint.requests_per_minute as u32,
        updated_by: endpoint.updated_by.0,
        updated_at: endpoint.updated_at,
    }
}
