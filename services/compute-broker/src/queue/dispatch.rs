//! The one task that looks for work: queued jobs, lapsed leases, recalls and revoked tokens.

use std::{collections::HashMap, sync::Arc, time::Duration};

use actix_web::web::Data;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use skillyard_catalog::{Access, Recalls};
use skillyard_db::{DbErr, TenantTable, Text, now};
use skillyard_domain::{JobState, RowId, TenantId};
use tokio::time::{Instant, timeout};

use super::{AT_ONCE, claim::claim, drive, lease, revoke};
use crate::{
    Broker,
    jobs::{
        Cause, Row,
        table::{Column, Entity},
    },
};

/// While any job is live.
const BUSY_PAUSE: Duration = Duration::from_millis(500);
/// While none is, and another broker may take one in.
const IDLE_PAUSE: Duration = Duration::from_secs(2);
/// For one tenant in one round, so that its lock is soon free and the next tenant is soon served.
const BATCH: usize = 16;

struct Dispatcher {
    broker: Data<Broker>,
    /// For each tenant with live jobs, the recalls and tokens that those have been held to.
    swept: HashMap<TenantId, (Arc<Recalls>, Arc<Access>)>,
    next_upkeep: Instant,
}

pub(crate) fn start(broker: &Data<Broker>) {
    let dispatcher = Dispatcher {
        broker: Data::clone(broker),
        swept: HashMap::new(),
        next_upkeep: Instant::now(),
    };
    tokio::spawn(dispatcher.run());
}

impl Dispatcher {
    async fn run(mut self) {
        let is_alone = self.broker.platform.embedded_folder().is_some();
        if is_alone && let Err(cause) = self.end_leases().await {
            tracing::warn!(%cause, "the last run's jobs wait for their leases to end");
        }
        loop {
            let pause = match self.round().await {
                Ok(true) => BUSY_PAUSE,
                Ok(false) if is_alone => Duration::MAX,
                Ok(false) => IDLE_PAUSE,
                Err(cause) => {
                    tracing::warn!(%cause, "the queue of jobs cannot be read");
                    IDLE_PAUSE
                }
            };
            // Running out of time is the poll.
            let _ = timeout(pause, self.broker.queue.work.notified()).await;
        }
    }

    /// The embedded default has one process, so every lease is a dead one's.
    async fn end_leases(&self) -> Result<(), DbErr> {
        let update = Entity::update_many()
            .col_expr(Column::DueAt, AT_ONCE.into())
            .filter(Column::DueAt.gt(AT_ONCE))
            .filter(Column::Fence.gt(0));
        update
            .exec(self.broker.platform.db.writer())
            .await
            .map(drop)
    }

    /// Whether any job is live.
    async fn round(&mut self) -> Result<bool, DbErr> {
        let live = Entity::find()
            .filter(Column::DueAt.gte(AT_ONCE))
            .select_only()
            .column(Column::Tenant)
            .column_as(Column::DueAt.min(), "due_at")
            .group_by(Column::Tenant)
            .into_tuple::<(Text<TenantId>, i64)>();
        let mut live = live.all(self.broker.platform.db.reader()).await?;
        self.swept
            .retain(|tenant, _| live.iter().any(|(it, _)| it.0 == *tenant));
        let is_upkeep = Instant::now() >= self.next_upkeep;
        if is_upkeep {
            self.next_upkeep = Instant::now() + BUSY_PAUSE;
        }

        // The tenant for which this broker does the least goes first, and equals take chances.
        fastrand::shuffle(&mut live);
        live.sort_by_cached_key(|(tenant, _)| {
            let held = self.broker.queue.held();
            held.keys().filter(|(it, _)| *it == tenant.0).count()
        });
        let at = now();
        let due = live.iter().filter(|(_, due_at)| *due_at <= at).count();
        let share = (self.room() / due.max(1)).clamp(1, BATCH);
        for (tenant, due_at) in &live {
            let served = self.serve(tenant, is_upkeep, (*due_at <= at).then_some(share));
            if let Err(cause) = served.await {
                tracing::warn!(%cause, tenant = %tenant.0, "a tenant's jobs were not seen to");
            }
        }
        Ok(!live.is_empty())
    }

    async fn serve(
        &mut self,
        tenant: &TenantId,
        is_upkeep: bool,
        share: Option<usize>,
    ) -> Result<(), DbErr> {
        if is_upkeep {
            self.sweep_grounds(tenant).await?;
        }
        let Some(share) = share else {
            return Ok(());
        };
        if is_upkeep {
            self.take_over(tenant).await?;
        }
        let most = share.min(self.room());
        if most > 0 {
            let claimed = claim(&self.broker.platform.db, tenant, most).await?;
            if claimed.len() == most {
                self.broker.queue.wake();
            }
            for row in claimed {
                drive::spawn(&self.broker, row);
            }
        }
        Ok(())
    }

    fn room(&self) -> usize {
        let queue = &self.broker.queue;
        (queue.settings.jobs_per_broker as usize).saturating_sub(queue.held().len())
    }

    async fn sweep_grounds(&mut self, tenant: &TenantId) -> Result<(), DbErr> {
        let Some(snapshot) = self.broker.platform.catalog.snapshot(tenant).await? else {
            return Ok(());
        };
        let (recalls, access) = (snapshot.recalls().await?, snapshot.access().await?);
        let swept = self.swept.get(tenant);
        let is_known = swept.is_some_and(|(known, _)| Arc::ptr_eq(known, &recalls));
        if !is_known && recalls.iter().next().is_some() {
            revoke::cancel_recalled(&self.broker, tenant, &recalls).await?;
        }
        if !swept.is_some_and(|(_, known)| Arc::ptr_eq(known, &access)) {
            revoke::cancel_halted(&self.broker, tenant).await?;
            revoke::cancel_revoked(&self.broker, tenant).await?;
        }
        self.swept.insert(tenant.clone(), (recalls, access));
        Ok(())
    }

    /// Adopts the jobs whose lease has lapsed, past this broker's own limit if need be, since they
    /// may be running, and those that ended with no broker to clean up after them. Ends those that
    /// nobody approved in time.
    async fn take_over(&self, tenant: &TenantId) -> Result<(), DbErr> {
        let (db, queue) = (&self.broker.platform.db, &self.broker.queue);
        let lapsed = Entity::of(tenant)
            .filter(Column::DueAt.lte(now()))
            .filter(Column::State.ne(JobState::Queued.as_str()))
            .select_only()
            .columns([Column::Id, Column::Fence])
            .into_tuple::<(Text<RowId>, i64)>();
        for (Text(id), fence) in lapsed.all(db.reader()).await? {
            let own = (queue.held().get(&(tenant.clone(), id.clone()))).map(|held| held.fence);
            if own == Some(fence) {
                continue;
            }
            if let Some(row) = lease::rewrite(db, (tenant, &id), adopt).await? {
                drive::spawn(&self.broker, row);
            }
        }
        Ok(())
    }
}

fn adopt(row: &mut Row) -> bool {
    if row.due_at.is_none_or(|due_at| due_at > now()) {
        return false;
    }
    match *row.state {
        JobState::Queued => return false,
        JobState::AwaitingApproval => {
            let message = "nobody approved it within a day";
            row.cancel(Cause::new("approval_expired", message));
        }
        state if state.holds_slot() => {
            row.note(Some("its broker was lost, and another took it over".into()));
        }
        _ => {}
    }
    lease::grant(row);
    true
}
