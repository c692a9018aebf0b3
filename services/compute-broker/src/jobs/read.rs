//! Reading jobs.

use actix_web::{
    get,
    web::{Json, Path, Query},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Deserialize;
use skillyard_api::{Job, JobHistory, JobList};
use skillyard_domain::{JobState, ProjectId, RowId};
use skillyard_platform::{ApiResult, Authorized, Page, rights::Read};
use utoipa::IntoParams;

use super::{find, find_row, table::Column, visible};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    state: Option<JobState>,
}

/// List a project's jobs.
#[utoipa::path(tag = "jobs", params(("project" = String, Path), Filter, Page), responses((status = 200, body = JobList)))]
#[get("/api/v1/projects/{project}/jobs")]
pub(super) async fn list_jobs(
    proof: Authorized<Read>,
    filter: Query<Filter>,
    page: Query<Page>,
) -> ApiResult<Json<JobList>> {
    let page = page.sized(50, 200);
    let mut select = visible(&proof)?.order_by_desc(Column::Id);
    if let Some(state) = filter.state {
        select = select.filter(Column::State.eq(state.as_str()));
    }
    let select = select.offset(page.offset()).limit(page.rows_to_fetch());
    let rows = select.all(proof.reader()).await?;
    let (jobs, next_offset) = page.of_fetched(rows.into_iter().map(Job::from));
    Ok(Json(JobList { jobs, next_offset }))
}

/// Show a job.
#[utoipa::path(tag = "jobs", responses((status = 200, body = Job)))]
#[get("/api/v1/projects/{project}/jobs/{job}")]
pub(super) async fn show_job(
    proof: Authorized<Read>,
    path: Path<(ProjectId, RowId)>,
) -> ApiResult<Json<Job>> {
    Ok(Json(find(&proof, &path.1).await?))
}

/// List the states that a job has been in.
#[utoipa::path(tag = "jobs", responses((status = 200, body = JobHistory)))]
#[get("/api/v1/projects/{project}/jobs/{job}/history")]
pub(super) async fn show_job_history(
    proof: Authorized<Read>,
    path: Path<(ProjectId, RowId)>,
) -> ApiResult<Json<JobHistory>> {
    let events = find_row(&proof, &path.1).await?.progress.0.history;
    Ok(Json(JobHistory { events }))
}
