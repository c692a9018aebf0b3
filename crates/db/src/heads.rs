//! How far each tenant's log has come: what makes a read fresh.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex, PoisonError, RwLock},
    time::Duration,
};

use sea_orm::{ConnAcquireErr, ConnectionTrait, DbErr, EntityTrait};
use skillyard_domain::TenantId;
use skillyard_telemetry::Span;
use tokio::sync::oneshot;

use crate::{Pool, TenantTable, entities::tenant};

/// Every request of a tenant waits for this one read, so a stalled connection must not hold it.
const READ_TIMEOUT: Duration = Duration::from_secs(5);

/// A point in a tenant's history. Sequences compare only within an epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    pub epoch: i64,
    pub sequence: i64,
}

impl Head {
    pub fn includes(self, other: Self) -> bool {
        self.epoch == other.epoch && self.sequence >= other.sequence
    }
}

impl From<&tenant::Model> for Head {
    fn from(row: &tenant::Model) -> Self {
        Self {
            epoch: row.epoch,
            sequence: row.sequence,
        }
    }
}

pub async fn read_head(db: &impl ConnectionTrait, tenant: &TenantId) -> Answer {
    Ok(tenant::Entity::of(tenant)
        .one(db)
        .await?
        .as_ref()
        .map(Head::from))
}

type Answer = Result<Option<Head>, DbErr>;

pub(crate) enum Heads {
    /// This process is the only writer, so it need not ask.
    Known(RwLock<HashMap<TenantId, Head>>),
    Asked(Arc<SharedReads>),
}

impl Heads {
    pub async fn known(db: &Pool) -> Result<Self, DbErr> {
        let rows = tenant::Entity::find().all(db).await?;
        let heads = rows.iter().map(|row| (row.tenant.0.clone(), row.into()));
        Ok(Self::Known(RwLock::new(heads.collect())))
    }

    pub fn asked(db: Pool) -> Self {
        Self::Asked(Arc::new(SharedReads {
            db,
            waiting: Mutex::default(),
        }))
    }

    pub async fn get(&self, tenant: &TenantId) -> Answer {
        match self {
            Self::Known(heads) => Ok(heads
                .read()
                .unwrap_or_else(PoisonError::into_inner)
                .get(tenant)
                .copied()),
            Self::Asked(reads) => {
                // The statement is shared, so it is in no request's trace.
                let _span = Span::call("read head");
                let answer = reads.join_next(tenant).await;
                answer.unwrap_or_else(|_| Err(gave_up()))
            }
        }
    }

    pub fn forget(&self, tenant: &TenantId) {
        if let Self::Known(heads) = self {
            let mut heads = heads.write().unwrap_or_else(PoisonError::into_inner);
            heads.remove(tenant);
        }
    }

    pub fn committed(&self, tenant: &TenantId, head: Head) {
        if let Self::Known(heads) = self {
            let mut heads = heads.write().unwrap_or_else(PoisonError::into_inner);
            let known = heads.entry(tenant.clone()).or_insert(head);
            // Two commits can report in either order.
            if !known.includes(head) {
                *known = head;
            }
        }
    }
}

/// Lets concurrent requests share one read, but only one that begins after they arrived: a read
/// already under way may have missed a write that was acknowledged since.
pub(crate) struct SharedReads {
    db: Pool,
    /// Who waits for each tenant's next read. An entry exists while a task is serving it.
    waiting: Mutex<HashMap<TenantId, Vec<oneshot::Sender<Answer>>>>,
}

impl SharedReads {
    fn join_next(self: &Arc<Self>, tenant: &TenantId) -> oneshot::Receiver<Answer> {
        let (sender, receiver) = oneshot::channel();
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        match waiting.entry(tenant.clone()) {
            Entry::Occupied(mut queue) => queue.get_mut().push(sender),
            Entry::Vacant(idle) => {
                idle.insert(vec![sender]);
                tokio::spawn(Arc::clone(self).serve(tenant.clone()));
            }
        }
        receiver
    }

    async fn serve(self: Arc<Self>, tenant: TenantId) {
        while let Some(batch) = self.take_batch(&tenant) {
            let read = read_head(&self.db, &tenant);
            let answer = self.db.within(READ_TIMEOUT, read).await;
            #[cfg(debug_assertions)]
            let answer = answer.map(|head| Some(crate::fail_point::stale_head(&tenant, head?)));
            for waiter in batch {
                // A request that has gone needs no answer.
                let _ = waiter.send(answer.clone());
            }
        }
    }

    fn take_batch(&self, tenant: &TenantId) -> Option<Vec<oneshot::Sender<Answer>>> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = std::mem::take(waiting.get_mut(tenant)?);
        if batch.is_empty() {
            waiting.remove(tenant);
            return None;
        }
        Some(batch)
    }
}

fn gave_up() -> DbErr {
    DbErr::ConnectionAcquire(ConnAcquireErr::Timeout)
}
