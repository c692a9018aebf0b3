//! What a job's pod may ask of the broker, with a credential for that job alone.

use actix_web::{
    HttpRequest, HttpResponse, get, post, put,
    web::{Data, Json, Path, Payload, Query},
};
use futures_util::StreamExt;
use serde::Deserialize;
use skillyard_api::{POD_CREDENTIAL_HEADER, PodEntry, PodEntryKind};
use skillyard_domain::{RowId, TenantId};
use skillyard_platform::{ApiError, ApiResult, Platform};
use skillyard_skill::SkillPath;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Broker,
    files::{Globs, JobFiles, Skipped},
    jobs::{self, Row},
    providers::Task,
};

const PURPOSE: &str = "job pod";
const MAX_ENTRIES_BYTES: usize = 2 << 20;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(fetch_pod_payload)
        .service(offer_pod_entries)
        .service(put_pod_output);
}

/// The base of that task's routes.
pub(super) fn url(broker: &str, task: &Task) -> String {
    let broker = broker.trim_end_matches('/');
    format!("{broker}/api/v1/job-pods/{}/{}", task.tenant, task.id)
}

pub(super) fn credential(platform: &Platform, task: &Task) -> ApiResult<String> {
    let id = task.id.as_str().as_bytes();
    platform.keys.broker.seal(&task.tenant, PURPOSE, id)
}

/// The job, from when it has been staged and may be started until it ends.
pub(super) async fn handed(
    platform: &Platform,
    tenant: &TenantId,
    id: &RowId,
) -> ApiResult<Option<Row>> {
    let row = jobs::get(platform.db.reader(), tenant, id).await?;
    Ok(row.filter(|row| row.progress.handed.is_some()))
}

/// The files of the job in the path, if the request has its credential and it is under way.
async fn admit(
    broker: &Broker,
    request: &HttpRequest,
    (tenant, id): &(TenantId, RowId),
) -> ApiResult<JobFiles> {
    let absent = || ApiError::no_such("running job", id);
    let given = request.headers().get(POD_CREDENTIAL_HEADER);
    let given = given.and_then(|value| value.to_str().ok());
    let named = given.and_then(|sealed| broker.platform.keys.broker.open(tenant, PURPOSE, sealed));
    if named.as_deref() != Some(id.as_str().as_bytes()) {
        return Err(absent());
    }
    let row = handed(&broker.platform, tenant, id).await?;
    let row = row.ok_or_else(absent)?;
    let globs = Globs::new(&row.spec.outputs)?;
    Ok(broker.files.job(tenant, &row.project, id, globs))
}

/// A running job's skills and inputs, for its pod.
#[utoipa::path(tag = "jobs", security(()), responses((status = 200, description = "A tar archive", content_type = "application/x-tar")))]
#[get("/api/v1/job-pods/{tenant}/{job}/payload")]
async fn fetch_pod_payload(
    broker: Data<Broker>,
    request: HttpRequest,
    path: Path<(TenantId, RowId)>,
) -> ApiResult<HttpResponse> {
    let payload = admit(&broker, &request, &path).await?.payload().await?;
    Ok(HttpResponse::Ok()
        .content_type("application/x-tar")
        .streaming(payload))
}

/// Of what a running job's pod has found in its working folder, the files to send.
#[utoipa::path(tag = "jobs", security(()), request_body = Vec<PodEntry>, responses((status = 200, description = "Their paths", body = Vec<String>)))]
#[post("/api/v1/job-pods/{tenant}/{job}/entries")]
async fn offer_pod_entries(
    broker: Data<Broker>,
    request: HttpRequest,
    path: Path<(TenantId, RowId)>,
    body: Payload,
) -> ApiResult<Json<Vec<String>>> {
    let files = admit(&broker, &request, &path).await?;
    let body = body.to_bytes_limited(MAX_ENTRIES_BYTES).await;
    let body = body.map_err(ApiError::too_large)?;
    let entries: Vec<PodEntry> = serde_json::from_slice(&body.map_err(ApiError::bad_request)?)
        .map_err(ApiError::bad_request)?;
    let mut wanted = Vec::new();
    for PodEntry { path, kind } in entries.into_iter().filter(|it| files.wants(&it.path)) {
        match kind {
            PodEntryKind::Link => files.skip_output(&path, Skipped::Link).await?,
            PodEntryKind::Unreadable => files.skip_output(&path, Skipped::Unreadable).await?,
            PodEntryKind::File if path.parse::<SkillPath>().is_err() => {
                files.skip_output(&path, Skipped::Name).await?;
            }
            PodEntryKind::File => wanted.push(path),
        }
    }
    Ok(Json(wanted))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Output {
    /// From the working folder.
    path: String,
}

/// Store one output of a running job, from its pod.
#[utoipa::path(tag = "jobs", security(()), params(Output), request_body(content_type = "application/octet-stream"), responses((status = 204, description = "Stored")))]
#[put("/api/v1/job-pods/{tenant}/{job}/output")]
async fn put_pod_output(
    broker: Data<Broker>,
    request: HttpRequest,
    path: Path<(TenantId, RowId)>,
    output: Query<Output>,
    mut body: Payload,
) -> ApiResult<HttpResponse> {
    let files = admit(&broker, &request, &path).await?;
    if !files.wants(&output.path) {
        return Err(ApiError::bad_request("no output of the job matches it"));
    }
    if let Err(refusal) = files.put_output(&output.path, &mut body).await {
        // A pod that is cut off while it sends misses the reason, and would send it all again.
        while let Some(Ok(_)) = body.next().await {}
        return Err(refusal.into());
    }
    Ok(HttpResponse::NoContent().finish())
}
