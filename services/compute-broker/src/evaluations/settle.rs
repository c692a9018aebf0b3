//! Recording a run's scores once all its jobs have ended. Any broker may, and finds the same.

use std::time::Duration;

use actix_web::web::Data;
use futures_util::TryStreamExt;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use skillyard_db::{Json, TenantTable, Text, find_in, now};
use skillyard_domain::{JobState, Measure, Timestamp, Trial, score_in};
use skillyard_platform::{ApiError, ApiResult};

use super::{Column, Entity, Run, launch::SCORE};
use crate::{
    Broker,
    files::{Globs, Kind},
    jobs::{Row, table as job},
};

const PAUSE: Duration = Duration::from_secs(2);
/// A run that names no job by then lost its broker while that was starting them.
const LAUNCH_MILLIS: Timestamp = 300_000;
/// More than the harness writes. Code under test can leave a file of any size in its place.
const MAX_SCORE_BYTES: i64 = 1024;

pub(crate) fn start(broker: &Data<Broker>) {
    let broker = Data::clone(broker);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(PAUSE).await;
            let unfinished = Entity::find().filter(Column::Finished.eq(false));
            let runs = unfinished.all(broker.platform.db.reader()).await;
            let warn = |cause: &_| tracing::warn!(%cause, "cannot list unfinished evaluations");
            for run in runs.inspect_err(warn).unwrap_or_default() {
                if let Err(cause) = settle(&broker, run).await {
                    tracing::warn!(%cause, "cannot record the scores of evaluations");
                }
            }
        }
    });
}

/// The run as it stands now.
pub(super) async fn settle(broker: &Broker, run: Run) -> ApiResult<Run> {
    let is_launching = run.trials.is_empty() && now() - run.created_at < LAUNCH_MILLIS;
    if run.finished || is_launching {
        return Ok(run);
    }
    let db = &broker.platform.db;
    let measures = run.trials.iter().flat_map(Trial::measures);
    let ids: Vec<_> = measures.map(|measure| measure.job.clone()).collect();
    let select = job::Entity::of(&run.tenant);
    let jobs = find_in(db.reader(), select, job::Column::Id, ids).await?;
    if jobs.iter().any(|job| !job.state.is_final()) {
        return Ok(run);
    }

    let mut trials = run.trials.0.clone();
    for trial in &mut trials {
        for slot in std::iter::once(&mut trial.live).chain(&mut trial.proposed) {
            if let Some(job) = jobs.iter().find(|job| *job.id == slot.job) {
                *slot = measure(broker, job).await?;
            }
        }
    }
    Entity::update_in(&run.tenant)
        .col_expr(Column::Trials, Expr::value(Json(trials.clone())))
        .col_expr(Column::Finished, true.into())
        .filter(Column::Id.eq(run.id.as_str()))
        .filter(Column::Trials.eq(run.trials.clone()))
        .exec(db.writer())
        .await?;
    Ok(Run {
        trials: Json(trials),
        finished: true,
        ..run
    })
}

async fn measure(broker: &Broker, job: &Row) -> ApiResult<Measure> {
    let (score, fault) = match (job.state, job.progress.exit_code) {
        (Text(JobState::Succeeded), _) => {
            let fault = "the last line of its output is not a finite number";
            (score_in(&last_line(broker, job).await?), fault.to_owned())
        }
        (Text(JobState::Failed), Some(code @ 1..)) => (None, format!("it exited with {code}")),
        (Text(state), _) => (None, format!("it ended as `{state}`")),
    };
    let span = job.progress.started_at.zip(job.ended_at);
    Ok(Measure {
        job: job.id.0.clone(),
        score,
        milliseconds: span.map(|(start, end)| (end - start).max(0)),
        fault: score.is_none().then_some(fault),
    })
}

async fn last_line(broker: &Broker, job: &Row) -> ApiResult<String> {
    let files = &broker.files;
    let own = files.job(&job.tenant, &job.project, &job.id, Globs::default());
    let output = files.find(&own.owner, Kind::Output, SCORE).await?;
    let Some(output) = output.filter(|output| output.size <= MAX_SCORE_BYTES) else {
        return Ok(String::new());
    };
    let bytes = files.read(&output, 0).map_ok(Vec::from).try_concat().await;
    let bytes = bytes.map_err(|cause| ApiError::unavailable("blob store", cause))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
