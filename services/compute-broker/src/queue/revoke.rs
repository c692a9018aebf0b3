//! Cancelling the jobs whose grounds are gone: a recalled version, a token, a provider's grant, or
//! the tenant as it was.

use std::collections::HashSet;

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QuerySelect};
use skillyard_catalog::Recalls;
use skillyard_db::{
    DbErr, TenantTable,
    entities::{recall, tenant, token},
    find_in, upsert,
};
use skillyard_domain::{JobState, TenantId};

use super::lease::amend;
use crate::{
    Broker,
    jobs::{
        Cause, Row,
        table::{Column, Entity},
    },
    providers,
};

const NOT_STARTED: [JobState; 4] = [
    JobState::AwaitingApproval,
    JobState::Queued,
    JobState::Staging,
    JobState::Submitted,
];

/// As the database has it at this moment.
pub(crate) async fn recalled(db: &impl ConnectionTrait, row: &Row) -> Result<Option<Cause>, DbErr> {
    let ids: Vec<_> = row.spec.uses.iter().map(|(_, id)| *id).collect();
    let select = recall::Entity::of(&row.tenant);
    let rows = find_in(db, select, recall::Column::VersionId, ids).await?;
    Ok(row.spec.recalled(&Recalls::from_iter(rows)))
}

pub(super) async fn cancel_recalled(
    broker: &Broker,
    tenant: &TenantId,
    recalls: &Recalls,
) -> Result<(), DbErr> {
    let db = &broker.platform.db;
    let states = JobState::WAITING.into_iter().chain(JobState::HOLDING);
    let live = Entity::of(tenant)
        .filter(Column::State.is_in(states.map(JobState::as_str)))
        .filter(Column::SkillKey.is_not_null())
        .filter(Column::CancelRequested.eq(false));
    for row in live.all(db.reader()).await? {
        let Some(cause) = row.spec.recalled(recalls) else {
            continue;
        };
        amend(broker, (tenant, &row.id), |row| row.cancel(cause)).await?;
    }
    Ok(())
}

/// A job from before a restore may have run in the history that was lost, and must not run twice.
pub(super) fn halted(tenant: &tenant::Model, job: &Row) -> Option<Cause> {
    if tenant.suspended_at.is_some() {
        return Some(Cause::new("tenant_suspended", "its tenant was suspended"));
    }
    let message = "the registry was restored from a backup, since which it may have run";
    let restored_at = tenant.restored_at().filter(|&at| job.created_at < at);
    restored_at.map(|_| Cause::new("restored", message))
}

pub(super) async fn cancel_halted(broker: &Broker, tenant: &TenantId) -> Result<(), DbErr> {
    let db = &broker.platform.db;
    let Some(head) = tenant::Entity::of(tenant).one(db.reader()).await? else {
        return Ok(());
    };
    let before = head.suspended_at.map(|_| i64::MAX).or(head.restored_at());
    let Some(before) = before else {
        return Ok(());
    };
    let states = JobState::WAITING.into_iter().chain(JobState::HOLDING);
    let live = Entity::of(tenant)
        .filter(Column::State.is_in(states.map(JobState::as_str)))
        .filter(Column::CreatedAt.lt(before));
    for job in live.all(db.reader()).await? {
        let cancel = |job: &mut Row| halted(&head, job).is_some_and(|cause| job.cancel(cause));
        amend(broker, (tenant, &job.id), cancel).await?;
    }
    Ok(())
}

/// Those of the jobs whose token is revoked. One that has only expired was good when it was used.
pub(super) async fn of_revoked_tokens<'a>(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    jobs: &'a [Row],
) -> Result<Vec<(&'a Row, Cause)>, DbErr> {
    let ids: HashSet<_> = jobs.iter().filter_map(|it| it.spec.token.clone()).collect();
    let select = token::Entity::of(tenant).filter(token::Column::RevokedAt.is_not_null());
    let revoked = find_in(db, select, token::Column::Id, Vec::from_iter(ids)).await?;
    let revoked: HashSet<_> = revoked.into_iter().map(|token| token.id).collect();
    let is_revoked = |job: &&Row| job.spec.token.iter().any(|id| revoked.contains(id));
    let cause = Cause::new("token_revoked", "the token that submitted it was revoked");
    let hit = jobs.iter().filter(is_revoked);
    Ok(hit.map(|job| (job, cause.clone())).collect())
}

pub(super) async fn cancel_revoked(broker: &Broker, tenant: &TenantId) -> Result<(), DbErr> {
    let db = &broker.platform.db;
    let waiting = Entity::of(tenant).filter(Column::State.is_in(NOT_STARTED.map(JobState::as_str)));
    let waiting = waiting.all(db.reader()).await?;
    for (row, cause) in of_revoked_tokens(db.reader(), tenant, &waiting).await? {
        let cancel = |row: &mut Row| NOT_STARTED.contains(&row.state) && row.cancel(cause);
        amend(broker, (tenant, &row.id), cancel).await?;
    }
    Ok(())
}

/// Cancels the jobs that have not started there, and for which `provider` is no longer fit.
pub(crate) async fn withdraw(
    db: &impl ConnectionTrait,
    provider: &providers::Row,
) -> Result<Vec<Row>, DbErr> {
    let granted = provider.projects.iter().map(|project| project.as_str());
    let unfit = sea_orm::Condition::any()
        .add(Column::Project.is_not_in(granted))
        .add(Column::Gpus.gt(provider.limits.gpus));
    let select = Entity::of(&provider.tenant)
        .filter(Column::State.is_in(NOT_STARTED.map(JobState::as_str)))
        .filter(Column::Provider.eq(provider.id.as_str()))
        .filter(unfit)
        .lock_exclusive();
    let mut rows = select.all(db).await?;
    for row in &mut rows {
        let message = if provider.projects.contains(&row.project) {
            "its provider no longer has that many GPUs"
        } else {
            "its provider is no longer granted to the project"
        };
        row.cancel(Cause::new("provider_withdrawn", message));
    }
    upsert(db, rows.clone()).await?;
    Ok(rows)
}
