//! The queue. Its truth is in the database; what is here only spares the waiting.
//!
//! `admit` lets a job in and reserves its time, `claim` gives it a slot, `dispatch` does that for
//! every tenant, and `drive` takes one job through its provider under a `lease`.

mod accounts;
mod admit;
mod claim;
mod dispatch;
mod drive;
mod lease;
mod revoke;
mod routes;

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

pub(crate) use accounts::funded;
pub(crate) use dispatch::start;
pub(crate) use lease::amend;
pub(crate) use revoke::{recalled, withdraw};
pub(crate) use routes::routes;
use skillyard_domain::{RowId, TenantId, Timestamp};
use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;

use crate::jobs::Row;

/// A `due_at` that has always come.
pub(crate) const AT_ONCE: Timestamp = 0;
/// What a limit on jobs at a time may be. None at all holds the queue.
pub(crate) const CONCURRENCY: (u32, u32) = (0, 10_000);
/// How late a watcher may learn of what another broker did.
const WATCH_POLL: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, clap::Args)]
#[group(id = "queue")]
pub(crate) struct Settings {
    /// How many jobs may wait for a slot in one project
    #[arg(long, env = "SKILLYARD_JOB_QUEUE_LENGTH", default_value_t = 1000)]
    job_queue_length: u32,

    /// How many jobs this process sees to at a time
    #[arg(long, env = "SKILLYARD_JOBS_PER_BROKER", default_value_t = 256)]
    jobs_per_broker: u32,
}

pub(crate) struct Queue {
    settings: Settings,
    work: Notify,
    changes: broadcast::Sender<RowId>,
    /// The jobs that this process holds a lease on.
    held: Mutex<HashMap<(TenantId, RowId), Held>>,
}

#[derive(Clone)]
struct Held {
    fence: i64,
    /// The job is to stop.
    cancel: CancellationToken,
    /// The job is no longer this holder's.
    lost: CancellationToken,
}

/// Tells when one job may have changed.
pub(crate) struct Watch {
    id: RowId,
    changes: broadcast::Receiver<RowId>,
}

impl Queue {
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            work: Notify::new(),
            changes: broadcast::Sender::new(1024),
            held: Mutex::default(),
        }
    }

    /// Watch first and read second, so that no change falls between the two.
    pub fn watch(&self, id: &RowId) -> Watch {
        Watch {
            id: id.clone(),
            changes: self.changes.subscribe(),
        }
    }

    /// A job may be able to start.
    pub fn wake(&self) {
        self.work.notify_one();
    }

    /// After a write of the row has been committed.
    pub fn changed(&self, row: &Row) {
        if let Some(held) = self.held().get(&key(row)) {
            held.learn(row.fence, row.cancel_requested);
        }
        self.announce(&row.id);
        if !row.state.holds_slot() {
            self.wake();
        }
    }

    fn announce(&self, id: &RowId) {
        // Nobody may be watching.
        let _ = self.changes.send(id.clone());
    }

    fn held(&self) -> MutexGuard<'_, HashMap<(TenantId, RowId), Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Held {
    fn learn(&self, fence: i64, cancel_requested: bool) {
        if fence > self.fence {
            self.lost.cancel();
        } else if cancel_requested {
            self.cancel.cancel();
        }
    }
}

impl Watch {
    /// Returns when the job's state or log may have changed, on any replica. Safe to cancel.
    pub async fn changed(&mut self) {
        let heard = async { while self.changes.recv().await.is_ok_and(|id| id != self.id) {} };
        // Running out of time is the poll.
        let _ = tokio::time::timeout(WATCH_POLL, heard).await;
    }
}

fn key(row: &Row) -> (TenantId, RowId) {
    (row.tenant.0.clone(), row.id.0.clone())
}
