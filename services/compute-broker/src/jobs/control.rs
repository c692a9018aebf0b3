//! What people do to a job after it has been submitted.

use actix_web::{
    post,
    web::{Data, Json, Path},
};
use skillyard_api::{Job, JobApproval};
use skillyard_db::upsert;
use skillyard_domain::{Channel, Event, JobState, ProjectId, RowId, policy::Action};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Transaction,
    rights::{Administer, ApproveJob, Contribute, Right, require},
};

use super::{Cause, Row, find_row, lock};
use crate::{Broker, queue};

/// Cancel a job. It is `cancelled` once it is known not to be running.
#[utoipa::path(tag = "jobs", responses((status = 200, body = Job)))]
#[post("/api/v1/projects/{project}/jobs/{job}/cancel")]
pub(super) async fn cancel_job(
    proof: Authorized<Contribute>,
    broker: Data<Broker>,
    path: Path<(ProjectId, RowId)>,
) -> ApiResult<Json<Job>> {
    let (write, row) = begin(&proof, &path.1).await?;
    let action = Action::CancelJob {
        scope: proof.scope(),
        owner: &row.submitted_by,
        kind: row.spec.submitter_kind,
    };
    require(&write.actor, action, proof.scope())?;
    cancel(&broker, write, row).await
}

/// Let a job run that an agent submitted.
#[utoipa::path(tag = "jobs", responses((status = 200, body = Job)))]
#[post("/api/v1/projects/{project}/jobs/{job}/approve")]
pub(super) async fn approve_job(
    proof: Authorized<ApproveJob>,
    broker: Data<Broker>,
    path: Path<(ProjectId, RowId)>,
    seen: Option<Json<JobApproval>>,
) -> ApiResult<Json<Job>> {
    let (write, mut row) = begin(&proof, &path.1).await?;
    expect_state(&row, JobState::AwaitingApproval)?;
    let is_known = match seen {
        Some(seen) => seen.command == row.spec.command,
        None => proof.origin().channel != Channel::Web,
    };
    if !is_known {
        return Err(ApiError::bad_request(
            "an approval must repeat the job's `command`",
        ));
    }
    row.note(Some(format!("{} approved it", proof.user())));
    broker.queue.enqueue(write.connection(), &mut row).await?;
    finish(&broker, write, row, "approved").await
}

/// Give up on a job whose provider cannot be asked, and free its slot. It may still be running.
#[utoipa::path(tag = "jobs", responses((status = 200, body = Job)))]
#[post("/api/v1/projects/{project}/jobs/{job}/abandon")]
pub(super) async fn abandon_job(
    proof: Authorized<Administer>,
    broker: Data<Broker>,
    path: Path<(ProjectId, RowId)>,
) -> ApiResult<Json<Job>> {
    let (write, mut row) = begin(&proof, &path.1).await?;
    if !row.state.holds_slot() {
        return cancel(&broker, write, row).await;
    }
    if !row.cancel_requested {
        expect_state(&row, JobState::Unknown)?;
    }
    row.abandon(proof.user());
    // Its broker's writes now fail, and the next one tries once more to stop it.
    row.fence += 1;
    row.due_at = Some(queue::AT_ONCE);
    finish(&broker, write, row, "abandoned").await
}

/// The log keeps no command, which may hold what should not be kept for good.
pub(super) fn event(row: &Row, what: &str) -> Event {
    let (project, provider) = (&*row.project, &*row.provider);
    Event::SettingChanged {
        setting: "job".to_owned(),
        id: Some(row.id.to_string()),
        value: Some(format!("{what} in project:{project}, for {provider}")),
    }
}

async fn begin<R: Right>(proof: &Authorized<R>, id: &RowId) -> ApiResult<(Transaction, Row)> {
    find_row(proof, id).await?;
    let write = proof.write().await?;
    let row = lock(write.connection(), proof.tenant(), id).await?;
    Ok((write, row.ok_or_else(|| ApiError::no_such("job", id))?))
}

async fn cancel(broker: &Broker, write: Transaction, mut row: Row) -> ApiResult<Json<Job>> {
    let by = &write.actor.user.id;
    if !row.cancel(Cause::new("cancelled", format_args!("{by} cancelled it"))) {
        return Ok(Json(row.into()));
    }
    finish(broker, write, row, "cancelled").await
}

async fn finish(
    broker: &Broker,
    mut write: Transaction,
    row: Row,
    what: &str,
) -> ApiResult<Json<Job>> {
    upsert(write.connection(), [row.clone()]).await?;
    write.append(event(&row, what));
    write.commit().await?;
    broker.queue.changed(&row);
    Ok(Json(row.into()))
}

fn expect_state(row: &Row, expected: JobState) -> ApiResult<()> {
    let state = *row.state;
    if state == expected {
        return Ok(());
    }
    let message = format_args!("the job is `{state}`, and this is for one that is `{expected}`");
    Err(ApiError::conflict(message))
}
