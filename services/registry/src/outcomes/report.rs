//! Taking one report.

use std::time::Duration;

use actix_web::{
    post,
    web::{Data, Json, Query},
};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait},
};
use skillyard_api::{ReportOutcome, ReportedOutcome, RunOutcome, Viewpoint};
use skillyard_background as background;
use skillyard_db::{DbErr, DbTransaction, TenantTable, Text, insert_new, new_id, now};
use skillyard_domain::{VersionRef, policy::Denial};
use skillyard_platform::{
    ApiError, Authorized, Caller,
    rights::{Read, SignedIn, denied},
};
use skillyard_skill::Refusal;

use super::{
    skill,
    tables::{count, failure, reporter},
};
use crate::{
    Registry,
    error::{Error, Result},
};

const MAX_NOTE_CHARS: usize = 1000;
const FAILURES_KEPT: u64 = 20;
const REPORTS_A_MINUTE: i64 = 60;
const MINUTE_MILLIS: i64 = 60_000;

/// Report that a real run of a skill succeeded or failed.
#[utoipa::path(tag = "view", params(Viewpoint), responses((status = 200, body = ReportedOutcome)))]
#[post("/api/v1/view/outcomes")]
pub(super) async fn report_outcome(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    Json(report): Json<ReportOutcome>,
) -> Result<Json<ReportedOutcome>> {
    let view = registry.view(&proof, &from).await?;
    let entry = skill(&view, &report.skill)?;
    let proof = proof.also_in::<Read>(entry.scope)?;
    if proof.actor.bounds.read_only {
        return Err(denied(Denial::OutOfBounds, proof.scope()).into());
    }
    let name = entry.live.name.clone();
    let used = registry
        .locate(&proof, &name, report.version.as_ref())
        .await?;
    let number = used.live.number;
    if used.is_draft {
        let version = VersionRef::Number(number);
        return Err(Error::NeverActive { name, version });
    }
    let note = background::run(move || checked_note(report.note)).await??;

    let counted = count::Model {
        tenant: Text(proof.tenant().clone()),
        scope: Text(proof.scope().clone()),
        key: entry.key.to_owned(),
        version_id: Text(used.content().id),
        number: number.into(),
        successes: 0,
        failures: 0,
    };
    let db = proof.db().writer().begin().await?;
    charge(&db, &proof).await?;
    add(&db, &counted, report.outcome).await?;
    if report.outcome == RunOutcome::Failure {
        keep_failure(&db, &proof, counted, note).await?;
    }
    db.commit().await?;
    Ok(Json(ReportedOutcome {
        name,
        scope: used.scope,
        number,
        outcome: report.outcome,
    }))
}

/// Blocks while it scans.
fn checked_note(note: String) -> Result<String> {
    if note.chars().count() > MAX_NOTE_CHARS || note.contains('\0') {
        let limit = format!("a note is text of at most {MAX_NOTE_CHARS} characters");
        return Err(ApiError::bad_request(limit).into());
    }
    let findings = skillyard_scan::blocking([("note", note.as_bytes())]);
    // The refusal's own advice is about the files of a skill.
    match skillyard_scan::refusal(&findings) {
        Some(refusal) => Err(Error::Invalid(Refusal {
            message: "the note holds a credential, so nothing was recorded".to_owned(),
            ..refusal
        })),
        None => Ok(note),
    }
}

/// In the database, so that the limit holds across replicas and across a user's tokens.
async fn charge(db: &DbTransaction, caller: &Caller) -> Result<()> {
    use reporter::Column::{Minute, Reporter, Reports};

    let at = now();
    let minute = at / MINUTE_MILLIS;
    let first = reporter::Model {
        tenant: Text(caller.tenant().clone()),
        reporter: Text(caller.user().clone()),
        minute,
        reports: 0,
    };
    insert_new(db, [first]).await?;
    let reports = Expr::case(Minute.eq(minute), Expr::col(Reports).add(1)).finally(1);
    let charged = reporter::Entity::update_in(caller.tenant())
        .col_expr(Reports, reports.into())
        .col_expr(Minute, minute.into())
        .filter(Reporter.eq(caller.user().as_str()))
        .filter(Minute.ne(minute).or(Reports.lt(REPORTS_A_MINUTE)))
        .exec(db)
        .await?;
    if charged.rows_affected == 0 {
        let wait = Duration::from_millis((MINUTE_MILLIS - at % MINUTE_MILLIS).unsigned_abs());
        let limit = format!("a user may report {REPORTS_A_MINUTE} outcomes a minute");
        return Err(ApiError::rate_limited(limit, wait).into());
    }
    Ok(())
}

async fn add(db: &DbTransaction, to: &count::Model, outcome: RunOutcome) -> Result<(), DbErr> {
    use count::Column::{Failures, Key, Scope, Successes, VersionId};

    let column = match outcome {
        RunOutcome::Success => Successes,
        RunOutcome::Failure => Failures,
    };
    insert_new(db, [to.clone()]).await?;
    count::Entity::update_in(&to.tenant)
        .col_expr(column, Expr::col(column).add(1))
        .filter(Scope.eq(to.scope.to_string()))
        .filter(Key.eq(&to.key))
        .filter(VersionId.eq(to.version_id.to_string()))
        .exec(db)
        .await
        .map(drop)
}

async fn keep_failure(
    db: &DbTransaction,
    caller: &Caller,
    of: count::Model,
    note: String,
) -> Result<(), DbErr> {
    use failure::Column::{Id, Key, Scope, Tenant, VersionId};

    let of_version = Condition::all()
        .add(Tenant.eq(of.tenant.as_str()))
        .add(Scope.eq(of.scope.to_string()))
        .add(Key.eq(&of.key))
        .add(VersionId.eq(of.version_id.to_string()));
    let row = failure::Model {
        tenant: of.tenant,
        scope: of.scope,
        key: of.key,
        version_id: of.version_id,
        id: new_id(),
        note,
        reporter: Text(caller.user().clone()),
        reporter_kind: Text(caller.actor.kind),
        created_at: now(),
    };
    insert_new(db, [row]).await?;
    let newest = failure::Entity::find()
        .select_only()
        .column(Id)
        .filter(of_version.clone())
        .order_by_desc(Id)
        .limit(FAILURES_KEPT);
    failure::Entity::delete_many()
        .filter(of_version)
        .filter(Id.not_in_subquery(newest.into_query()))
        .exec(db)
        .await
        .map(drop)
}
