//! Delivers one webhook's messages, in order. Every replica runs a courier for every webhook, and
//! a lease in the webhook's row lets one of them send at a time.

use std::time::Duration;

use actix_web::web::Data;
use reqwest::StatusCode;
use sea_orm::{ColumnTrait, DbErr, QueryFilter, Set};
use skillyard_db::{Head, TenantTable, new_id, now};
use skillyard_domain::{TenantId, Timestamp};
use skillyard_platform::Platform;

use super::{
    message::{self, Due},
    send::{self, SendError, send},
    webhook::{self, ActiveModel, Column},
};
use crate::events::head::HeadWatch;

/// Outlasts one attempt, and is renewed after each.
const LEASE: Timestamp = send::TIMEOUT.as_millis() as Timestamp + 5_000;
pub(crate) const FIRST_RETRY: Timestamp = 500;
pub(crate) const LONGEST_RETRY: Timestamp = 3_600_000;
const PAUSE_AFTER: Timestamp = 3 * 24 * 3_600_000;
const AFTER_DATABASE_ERROR: Duration = Duration::from_secs(5);

/// Events that are not for this webhook are passed in memory, until there are this many.
const SAVE_EVERY: i64 = 500;

pub(super) struct Courier {
    platform: Data<Platform>,
    tenant: TenantId,
    id: String,
    /// What it writes in the row's `lease`.
    name: String,
    head: HeadWatch,
    /// Up to here the log holds nothing more for this webhook, whatever its row says.
    passed: Option<Head>,
}

enum Next {
    Continue,
    /// Until the log moves, or until that time.
    Wait(Option<Timestamp>),
    Stop,
}

impl Courier {
    pub fn new(platform: Data<Platform>, tenant: TenantId, id: String) -> Self {
        Self {
            head: HeadWatch::new(&platform, &tenant),
            platform,
            tenant,
            id,
            name: new_id(),
            passed: None,
        }
    }

    /// Until the webhook is removed.
    pub async fn run(mut self) {
        loop {
            match self.step().await {
                Ok(Next::Continue) => {}
                Ok(Next::Wait(None)) => self.head.moved().await,
                Ok(Next::Wait(Some(until))) => {
                    let wait = Duration::from_millis((until - now()).max(1).unsigned_abs());
                    let _ = tokio::time::timeout(wait, self.head.moved()).await;
                }
                Ok(Next::Stop) => return,
                Err(cause) => {
                    tracing::warn!(%cause, tenant = %self.tenant, webhook = self.id, "delivery is held up");
                    tokio::time::sleep(AFTER_DATABASE_ERROR).await;
                }
            }
        }
    }

    async fn step(&mut self) -> Result<Next, DbErr> {
        let db = &self.platform.db;
        let head = db.head(&self.tenant).await?;
        let select = webhook::Entity::of(&self.tenant).filter(Column::Id.eq(&self.id));
        let (Some(head), Some(hook)) = (head, select.one(db.reader()).await?) else {
            return Ok(Next::Stop);
        };
        let passed = self.passed.filter(|passed| head.includes(*passed));
        let after = (hook.delivered_through).max(passed.map_or(0, |passed| passed.sequence));
        if hook.paused || after >= head.sequence {
            return Ok(Next::Wait(None));
        }
        // The embedded default is one process, so any lease that it finds has lost its holder.
        let is_abandoned = hook.lease.is_some() && self.platform.embedded_folder().is_some();
        if now() < hook.due_at && !is_abandoned {
            return Ok(Next::Wait(Some(hook.due_at)));
        }

        let due = message::due(db, &hook, after, head.sequence).await?;
        if due.messages.is_empty() && due.through - hook.delivered_through < SAVE_EVERY {
            self.passed = Some(Head {
                sequence: due.through,
                ..head
            });
        } else if self.claim(&hook).await? {
            self.deliver(&hook, due).await?;
        }
        Ok(Next::Continue)
    }

    /// Fails if another courier has come since `hook` was read.
    async fn claim(&self, hook: &webhook::Model) -> Result<bool, DbErr> {
        let claim = hook
            .update(ActiveModel {
                lease: Set(Some(self.name.clone())),
                due_at: Set(now() + LEASE),
                ..Default::default()
            })
            .filter(Column::DueAt.eq(hook.due_at))
            .filter(Column::DeliveredThrough.eq(hook.delivered_through));
        Ok(claim.exec(self.platform.db.writer()).await?.rows_affected == 1)
    }

    async fn deliver(&self, hook: &webhook::Model, due: Due) -> Result<(), DbErr> {
        let mut failing_since = hook.failing_since;
        for (through, message) in &due.messages {
            if let Err(error) = send(&self.platform, hook, message).await {
                tracing::warn!(%error, tenant = %self.tenant, webhook = self.id, "a delivery failed");
                return self
                    .save(hook, failure(&error, failing_since, now()))
                    .await
                    .map(drop);
            }
            failing_since = None;
            let progress = ActiveModel {
                delivered_through: Set(*through),
                due_at: Set(now() + LEASE),
                failing_since: Set(None),
                last_success_at: Set(Some(now())),
                ..Default::default()
            };
            if !self.save(hook, progress).await? {
                return Ok(());
            }
        }
        let release = ActiveModel {
            delivered_through: Set(due.through),
            lease: Set(None),
            due_at: Set(0),
            ..Default::default()
        };
        self.save(hook, release).await.map(drop)
    }

    /// Fails if the webhook was removed, or another courier has taken over.
    async fn save(&self, hook: &webhook::Model, columns: ActiveModel) -> Result<bool, DbErr> {
        let update = hook.update(columns).filter(Column::Lease.eq(&self.name));
        Ok(update.exec(self.platform.db.writer()).await?.rows_affected == 1)
    }
}

/// Gives up the lease, and waits about as long as it has failed already, so that waits double.
fn failure(error: &SendError, failing_since: Option<Timestamp>, at: Timestamp) -> ActiveModel {
    let since = failing_since.unwrap_or(at);
    let wait = (at - since).clamp(FIRST_RETRY, LONGEST_RETRY);
    let is_gone = matches!(error, SendError::Status(StatusCode::GONE));
    ActiveModel {
        lease: Set(None),
        due_at: Set(at + fastrand::i64(wait * 4 / 5..=wait)),
        failing_since: Set(Some(since)),
        paused: Set(is_gone || at - since >= PAUSE_AFTER),
        last_error_at: Set(Some(at)),
        last_error: Set(Some(error.to_string())),
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_slow_down_and_end_in_a_pause() {
        let (mut at, mut attempts) = (0, 0);
        loop {
            let row = failure(&SendError::Status(StatusCode::BAD_GATEWAY), Some(0), at);
            if row.paused.unwrap() {
                break;
            }
            let wait = row.due_at.unwrap() - at;
            assert!((1..=LONGEST_RETRY).contains(&wait));
            (at, attempts) = (at + wait, attempts + 1);
        }
        assert!((PAUSE_AFTER..PAUSE_AFTER + LONGEST_RETRY).contains(&at));
        assert!((80..110).contains(&attempts), "{attempts}");
    }
}
