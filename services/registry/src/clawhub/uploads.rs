//! The client sends each file by itself, before it publishes.

use actix_web::{
    HttpRequest, post,
    web::{Data, Json, Payload, Query},
};
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_background as background;
use skillyard_platform::{ApiError, Authorized, Platform, rights::Contribute};
use skillyard_skill::Digest;
use utoipa::{IntoParams, ToSchema};

use super::staged;
use crate::{Registry, error::Result, one_skill::receive, scanning::Waivers};

#[derive(Deserialize, ToSchema)]
#[schema(as = ClawHubUpload)]
struct Announced {
    path: String,
    size: u64,
    #[schema(value_type = String)]
    sha256: Digest,
}

/// Where to send one file.
#[utoipa::path(tag = "clawhub", request_body = Announced, responses((status = 200, body = Object)))]
#[post("/skills/-/upload-url")]
pub(super) async fn clawhub_upload_url(
    _: Authorized<Contribute>,
    registry: Data<Registry>,
    platform: Data<Platform>,
    request: HttpRequest,
    file: Json<Announced>,
) -> Result<Json<Value>> {
    let sizes = [(file.path.as_str(), file.size)];
    registry.limits.check_sizes(sizes.into_iter())?;
    let base = platform.public_base();
    let (folder, _) = request.path().rsplit_once('/').unwrap_or_default();
    Ok(Json(json!({
        "uploadUrl": format!("{base}{folder}/uploads?sha256={}", file.sha256),
        // The client requires one. It grants nothing, since the upload carries the token.
        "uploadTicket": file.sha256,
    })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Expected {
    #[param(value_type = String)]
    sha256: Digest,
}

/// Hold one file for the caller's next publish to this scope.
#[utoipa::path(
    tag = "clawhub",
    params(Expected),
    request_body(content(("application/octet-stream"))),
    responses((status = 200, body = Object))
)]
#[post("/skills/-/uploads")]
pub(super) async fn clawhub_upload(
    proof: Authorized<Contribute>,
    registry: Data<Registry>,
    expected: Query<Expected>,
    request: HttpRequest,
    payload: Payload,
) -> Result<Json<Value>> {
    let bytes = receive(&request, payload, registry.limits.max_file_bytes).await?;
    let hashed = bytes.clone();
    if background::run(move || Digest::of(&hashed)).await? != expected.sha256 {
        return Err(ApiError::bad_request("the bytes do not have the announced hash").into());
    }
    // The client sends a file's name only with the publish.
    let (waivers, scanned) = (Waivers::load(&proof).await?, bytes.clone());
    background::run(move || waivers.screen([("an uploaded file", &scanned[..])])).await??;
    let id = staged::put(&registry, &proof, bytes).await?;
    Ok(Json(json!({ "storageId": id })))
}
