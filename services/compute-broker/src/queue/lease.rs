//! One broker's hold on one job.

use std::time::Duration;

use actix_web::web::Data;
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect};
use skillyard_db::{Db, DbErr, TenantTable, now, upsert};
use skillyard_domain::{RowId, TenantId};
use skillyard_telemetry::metrics::METRICS;
use tokio_util::sync::CancellationToken;

use super::{Held, key};
use crate::{
    Broker,
    jobs::{
        self, Row,
        table::{Column, Entity},
    },
};

/// With the pause between looks for work, this is how long a dead broker's jobs go unattended.
const LEASE_MILLIS: i64 = 8000;
const RENEW_EVERY: Duration = Duration::from_millis(1500);

/// Dropping it lets the lease run out.
pub(super) struct Lease {
    broker: Data<Broker>,
    key: (TenantId, RowId),
    held: Held,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum LeaseError {
    #[error("the job has changed hands")]
    Lost,
    #[error(transparent)]
    Database(#[from] DbErr),
}

/// Makes the row the caller's, and fences out whoever had it.
pub(super) fn grant(row: &mut Row) {
    row.fence += 1;
    row.due_at = Some(now() + LEASE_MILLIS);
}

/// Changes the row as it stands under its lock. None if it is gone, or `change` declines.
pub(super) async fn rewrite(
    db: &Db,
    (tenant, id): (&TenantId, &RowId),
    change: impl FnOnce(&mut Row) -> bool,
) -> Result<Option<Row>, DbErr> {
    let write = db.writer().begin().await?;
    let Some(mut row) = jobs::lock(&write, tenant, id).await? else {
        return Ok(None);
    };
    if !change(&mut row) {
        return Ok(None);
    }
    upsert(&write, [row.clone()]).await?;
    write.commit().await?;
    Ok(Some(row))
}

/// As [`rewrite`], and tells those in this process who drive or watch the job.
pub(crate) async fn amend(
    broker: &Broker,
    job: (&TenantId, &RowId),
    change: impl FnOnce(&mut Row) -> bool,
) -> Result<(), DbErr> {
    if let Some(row) = rewrite(&broker.platform.db, job, change).await? {
        broker.queue.changed(&row);
    }
    Ok(())
}

impl Lease {
    /// For a row that has just been granted.
    pub fn new(broker: &Data<Broker>, row: &Row) -> Self {
        let held = Held {
            fence: row.fence,
            cancel: CancellationToken::new(),
            lost: CancellationToken::new(),
        };
        held.learn(row.fence, row.cancel_requested);
        let mut all = broker.queue.held();
        if let Some(before) = all.insert(key(row), held.clone()) {
            before.lost.cancel();
        }
        METRICS.jobs_held.set([], all.len() as i64);
        Self {
            broker: Data::clone(broker),
            key: key(row),
            held,
        }
    }

    pub fn cancel(&self) -> &CancellationToken {
        &self.held.cancel
    }

    /// Changes the job, unless it has changed hands.
    pub async fn write(&self, change: impl FnOnce(&mut Row)) -> Result<Row, LeaseError> {
        let fenced = |row: &mut Row| {
            let is_own = row.fence == self.held.fence;
            is_own.then(|| change(row)).is_some()
        };
        let (tenant, id) = &self.key;
        let row = rewrite(&self.broker.platform.db, (tenant, id), fenced).await?;
        let row = row.ok_or(LeaseError::Lost)?;
        self.broker.queue.changed(&row);
        Ok(row)
    }

    /// Renews it, and returns once it is lost.
    pub async fn keep(&self) {
        let renewing = async {
            loop {
                tokio::time::sleep(RENEW_EVERY).await;
                if let Err(cause) = self.renew().await {
                    tracing::warn!(%cause, job = %self.key.1, "a job's lease was not renewed");
                }
            }
        };
        self.held.lost.run_until_cancelled(renewing).await;
    }

    /// Also learns what was done to the job through another broker.
    async fn renew(&self) -> Result<(), DbErr> {
        let ((tenant, id), db) = (&self.key, &self.broker.platform.db);
        Entity::update_in(tenant)
            .col_expr(Column::DueAt, (now() + LEASE_MILLIS).into())
            .filter(Column::Id.eq(id.as_str()))
            .filter(Column::Fence.eq(self.held.fence))
            .filter(Column::DueAt.is_not_null())
            .exec(db.writer())
            .await?;
        let seen = Entity::of(tenant)
            .filter(Column::Id.eq(id.as_str()))
            .select_only()
            .columns([Column::Fence, Column::CancelRequested])
            .into_tuple();
        let (fence, cancel_requested) = seen.one(db.reader()).await?.unwrap_or((i64::MAX, false));
        self.held.learn(fence, cancel_requested);
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let queue = &self.broker.queue;
        let mut all = queue.held();
        if all.len() >= queue.settings.jobs_per_broker as usize {
            queue.wake();
        }
        if (all.get(&self.key)).is_some_and(|held| held.fence == self.held.fence) {
            all.remove(&self.key);
            METRICS.jobs_held.set([], all.len() as i64);
        }
    }
}
