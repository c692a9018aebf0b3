//! Finding the mirrors that are due, and holding the lease of each while it syncs.

use std::{convert::Infallible, sync::Arc, time::Duration};

use actix_web::{rt, web::Data};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, Set,
    sea_query::Expr,
};
use skillyard_db::{DbErr, Json, new_id, now};
use skillyard_telemetry::metrics::{METRICS, outcome};
use tokio::sync::Semaphore;

use super::{
    sync,
    table::{ActiveModel, Column, Entity, Model},
};
use crate::Registry;

/// On each replica. A sync may hold a whole repository in memory.
const CONCURRENT_SYNCS: usize = 2;
const LOOK_EVERY: Duration = Duration::from_secs(5);
const RENEW_EVERY: Duration = Duration::from_secs(10);
const LEASE_MILLIS: i64 = 30_000;

/// On a thread of its own, since deciding a large sync would hold up the other background work.
pub(crate) fn start(registry: &Data<Registry>) {
    let registry = Data::clone(registry);
    std::thread::spawn(move || rt::System::new().block_on(schedule(registry)));
}

async fn schedule(registry: Data<Registry>) {
    let seats = Arc::new(Semaphore::new(CONCURRENT_SYNCS));
    while let Ok(seat) = Arc::clone(&seats).acquire_owned().await {
        match claim(&registry).await {
            Ok(Some(mirror)) => {
                let registry = Data::clone(&registry);
                rt::spawn(async move {
                    if let Err(cause) = serve(&registry, &mirror).await {
                        tracing::warn!(%cause, "the report of a sync was not kept");
                    }
                    drop(seat);
                    registry.mirrors.wake.notify_one();
                });
                continue;
            }
            Ok(None) => {}
            Err(cause) => tracing::warn!(%cause, "cannot look for mirrors that are due"),
        }
        let _ = tokio::time::timeout(LOOK_EVERY, registry.mirrors.wake.notified()).await;
    }
}

fn is_due() -> Condition {
    let is_wanted = Condition::any()
        .add(Expr::col(Column::Asked).gt(Expr::col(Column::Answered)))
        .add(Column::DueAt.lte(now()));
    Condition::all()
        .add(is_wanted)
        .add(Column::LeaseEndsAt.lte(now()))
}

/// Of the mirrors that are due, the one whose last sync is the oldest, so that none starves.
async fn claim(registry: &Registry) -> Result<Option<Model>, DbErr> {
    let db = &registry.platform.db;
    let due = Entity::find()
        .filter(is_due())
        .order_by_asc(Column::LeaseEndsAt);
    for mirror in due.limit(CONCURRENT_SYNCS as u64).all(db.reader()).await? {
        let take = mirror.update(ActiveModel {
            lease: Set(Some(new_id())),
            lease_ends_at: Set(now() + LEASE_MILLIS),
            ..Default::default()
        });
        let mut taken = take
            .filter(is_due())
            .exec_with_returning(db.writer())
            .await?;
        if let Some(mirror) = taken.pop() {
            return Ok(Some(mirror));
        }
    }
    Ok(None)
}

/// A sync that lost its lease leaves no report, and its request stands for the next.
async fn serve(registry: &Registry, mirror: &Model) -> Result<(), DbErr> {
    let report = tokio::select! {
        report = sync::run(registry, mirror) => report,
        never = renew(registry, mirror) => match never {},
    };
    METRICS
        .mirror_syncs
        .count([outcome(report.error.is_none())]);
    let interval = mirror.rules.interval_s.map(i64::from);
    let end = ActiveModel {
        answered: Set(mirror.asked),
        due_at: Set(interval.map(|seconds| now() + seconds * 1000)),
        lease: Set(None),
        lease_ends_at: Set(now()),
        report: Set(Some(Json(report))),
        ..Default::default()
    };
    let end = mirror.update_while_held(end);
    end.exec(registry.platform.db.writer()).await.map(drop)
}

async fn renew(registry: &Registry, mirror: &Model) -> Infallible {
    loop {
        tokio::time::sleep(RENEW_EVERY).await;
        let longer = ActiveModel {
            lease_ends_at: Set(now() + LEASE_MILLIS),
            ..Default::default()
        };
        let renewal = mirror
            .update_while_held(longer)
            .exec(registry.platform.db.writer());
        if let Err(cause) = renewal.await {
            tracing::warn!(%cause, "the lease of a sync was not renewed");
        }
    }
}
