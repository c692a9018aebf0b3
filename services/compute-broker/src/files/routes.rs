//! Uploading an input, and reading a job's inputs, log and outputs.

use actix_web::{
    HttpResponse, HttpResponseBuilder, get,
    http::header::{self, ContentDisposition, ContentLength, ETag, EntityTag},
    post,
    web::{Data, Header, Json, Path, Payload, Query},
};
use bytes::Bytes;
use futures_util::stream;
use serde::Deserialize;
use skillyard_api::{JobInputs, Uploaded};
use skillyard_db::new_id;
use skillyard_domain::{Channel, ProjectId, RowId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{Contribute, Read},
};
use skillyard_skill::SkillPath;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Globs, JobFiles, Owner, rows::file::Kind};
use crate::{Broker, jobs};

/// A browser that is led to a job's bytes must run none of them.
const INERT: (header::HeaderName, &str) = (header::CONTENT_SECURITY_POLICY, "sandbox");

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(upload_input)
        .service(list_job_inputs)
        .service(read_job_input)
        .service(read_job_log)
        .service(read_job_output);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InProject {
    project: ProjectId,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OfJob {
    project: ProjectId,
    job: RowId,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct FilePath {
    path: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct LogQuery {
    /// How many bytes to leave out.
    #[serde(default)]
    offset: u64,
    /// Keep the answer open until the job ends.
    #[serde(default)]
    follow: bool,
}

/// Store a file for the project's jobs to name as an input.
#[utoipa::path(
    tag = "jobs",
    params(InProject),
    request_body(content(("application/octet-stream"))),
    responses((status = 201, body = Uploaded))
)]
#[post("/api/v1/projects/{project}/job-inputs")]
async fn upload_input(
    proof: Authorized<Contribute>,
    broker: Data<Broker>,
    of: Path<InProject>,
    length: Option<Header<ContentLength>>,
    body: Payload,
) -> ApiResult<HttpResponse> {
    let files = &broker.files;
    let declared = length.map_or(0, |length| length.0.0 as u64);
    if declared > files.max_bytes() {
        return Err(files.too_many_bytes("inputs").into());
    }
    if declared as i64 > files.room(proof.tenant()).await? {
        return Err(files.no_room().into());
    }
    let owner = Owner {
        tenant: proof.tenant().clone(),
        project: of.into_inner().project,
        id: new_id().parse().map_err(ApiError::internal)?,
    };
    let seconds = files.settings.job_upload_retention_s;
    let row = owner.new_row(Kind::Upload, "");
    let row = files.put(row, body, files.max_bytes(), seconds).await?;
    let sha256 = row.sha256.ok_or_else(|| ApiError::internal("no hash"))?.0;
    Ok(HttpResponse::Created().json(Uploaded {
        id: owner.id,
        size: row.size as u64,
        sha256,
    }))
}

/// List the inputs of a job that has not ended, with the text of the short ones.
#[utoipa::path(tag = "jobs", params(OfJob), responses((status = 200, body = JobInputs)))]
#[get("/api/v1/projects/{project}/jobs/{job}/inputs")]
async fn list_job_inputs(
    proof: Authorized<Read>,
    broker: Data<Broker>,
    of: Path<OfJob>,
) -> ApiResult<Json<JobInputs>> {
    let inputs = files_of(&proof, &broker, &of).await?.shown_inputs().await?;
    Ok(Json(JobInputs { inputs }))
}

/// Download an input of a job that has not ended, to see what it would run.
#[utoipa::path(
    tag = "jobs",
    params(OfJob, FilePath),
    responses((status = 200, description = "The bytes", content_type = "application/octet-stream"))
)]
#[get("/api/v1/projects/{project}/jobs/{job}/inputs/{path:.*}")]
async fn read_job_input(
    proof: Authorized<Read>,
    broker: Data<Broker>,
    of: Path<OfJob>,
    input: Path<FilePath>,
) -> ApiResult<HttpResponse> {
    let files = files_of(&proof, &broker, &of).await?;
    let absent = || ApiError::no_such("input", &input.path);
    let path: SkillPath = input.path.parse().map_err(|_| absent())?;
    let bytes = files.input(&path).await?.ok_or_else(absent)?;
    Ok(attachment(&path).streaming(bytes))
}

/// Read what a job has printed, with its secrets masked.
#[utoipa::path(
    tag = "jobs",
    params(OfJob, LogQuery),
    responses((status = 200, description = "The log", content_type = "text/plain"))
)]
#[get("/api/v1/projects/{project}/jobs/{job}/logs")]
async fn read_job_log(
    proof: Authorized<Read>,
    broker: Data<Broker>,
    of: Path<OfJob>,
    query: Query<LogQuery>,
) -> ApiResult<HttpResponse> {
    let reader = LogReader {
        files: files_of(&proof, &broker, &of).await?,
        broker,
        proof,
        offset: query.offset,
        follows: query.follow,
    };
    let log = stream::try_unfold(reader, async |mut reader| {
        ApiResult::Ok(reader.next().await?.map(|bytes| (bytes, reader)))
    });
    Ok(HttpResponse::Ok()
        .content_type("text/plain; charset=utf-8")
        .insert_header(INERT)
        .insert_header((header::CACHE_CONTROL, "no-store, no-transform"))
        .insert_header(("x-accel-buffering", "no"))
        .streaming(log))
}

/// Download one of a job's outputs.
#[utoipa::path(
    tag = "jobs",
    params(OfJob, FilePath),
    responses((
        status = 200,
        description = "The bytes, with their SHA-256 as the `ETag`",
        content_type = "application/octet-stream"
    ))
)]
#[get("/api/v1/projects/{project}/jobs/{job}/outputs/{path:.*}")]
async fn read_job_output(
    proof: Authorized<Read>,
    broker: Data<Broker>,
    of: Path<OfJob>,
    output: Path<FilePath>,
) -> ApiResult<HttpResponse> {
    let JobFiles { files, owner, .. } = files_of(&proof, &broker, &of).await?;
    let absent = || ApiError::no_such("output", &output.path);
    let path: SkillPath = output.path.parse().map_err(|_| absent())?;
    let row = files.find(&owner, Kind::Output, path.as_str()).await?;
    let row = row.ok_or_else(absent)?;
    let sha256 = row.sha256.ok_or_else(absent)?;
    Ok(attachment(&path)
        .insert_header(ETag(EntityTag::new_strong(sha256.to_string())))
        .no_chunking(row.size as u64)
        .streaming(files.read(&row, 0)))
}

fn attachment(path: &SkillPath) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response
        .content_type("application/octet-stream")
        .insert_header(ContentDisposition::attachment(path.file_name()))
        .insert_header(INERT)
        .insert_header((header::CACHE_CONTROL, "private, no-cache"));
    response
}

/// Of a job that the caller may see.
async fn files_of(proof: &Authorized<Read>, broker: &Broker, of: &OfJob) -> ApiResult<JobFiles> {
    jobs::find(proof, &of.job).await?;
    let files = &broker.files;
    Ok(files.job(proof.tenant(), &of.project, &of.job, Globs::default()))
}

struct LogReader {
    broker: Data<Broker>,
    proof: Authorized<Read>,
    files: JobFiles,
    offset: u64,
    follows: bool,
}

impl LogReader {
    async fn next(&mut self) -> ApiResult<Option<Bytes>> {
        let mut job = self.broker.queue.watch(&self.files.owner.id);
        loop {
            // First, since a job's log is whole before it ends.
            self.follows = self.follows && !self.has_ended().await?;
            let bytes = self.files.read_log(self.offset).await?;
            self.offset += bytes.len() as u64;
            if !bytes.is_empty() || !self.follows {
                return Ok((!bytes.is_empty()).then_some(bytes));
            }
            tokio::select! {
                () = job.changed() => {}
                () = self.broker.platform.stopping() => return Ok(None),
            }
        }
    }

    /// Fails once the caller has lost their token or their role.
    async fn has_ended(&self) -> ApiResult<bool> {
        let (owner, platform) = (&self.files.owner, &self.broker.platform);
        let caller = platform.holder_of(&owner.tenant, &self.proof.token.id, Channel::Api);
        let proof = Authorized::<Read>::of(caller.await?, &self.proof.scope().name())?;
        Ok(jobs::find(&proof, &owner.id).await?.state.is_final())
    }
}
