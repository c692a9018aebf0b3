//! Cancelling the jobs whose grounds are gone: a recalled version, or a provider's grant.

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QuerySelect};
use skillyard_catalog::Recalls;
use skillyard_db::{DbErr, TenantTable, entities::recall, find_in, upsert};
use skillyard_domain::{JobState, TenantId};

use super::lease::rewrite;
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
        if let Some(row) = rewrite(db, (tenant, &row.id), |row| row.cancel(cause)).await? {
            broker.queue.changed(&row);
        }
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
