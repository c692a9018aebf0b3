//! One part of a tenant's snapshot, loaded on demand and advanced by the log.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use skillyard_db::{
    Db, DbErr, DbTransaction, Head,
    log::{self, Topic},
    read_head,
};
use skillyard_domain::{Event, TenantId};
use tokio::sync::Mutex;

/// About what one row takes in a snapshot, beside any text of its own.
pub(crate) const ROW_BYTES: usize = 512;

/// State that follows one topic of the log. Clones share structure, so advancing costs what the
/// change costs, whatever the tenant's size.
pub(crate) trait Projection: Clone + Default {
    const TOPIC: Topic;

    /// About how much memory it takes.
    fn bytes(&self) -> usize;

    /// Reads again the rows that `events` touched or, given none, all rows.
    async fn refresh(
        &mut self,
        db: &DbTransaction,
        tenant: &TenantId,
        events: Option<&[Event]>,
    ) -> Result<(), DbErr>;
}

#[derive(Default)]
pub(crate) struct Part<T> {
    loaded: ArcSwapOption<(Head, Arc<T>)>,
    /// Requests that find the part behind share one advance.
    advancing: Mutex<()>,
}

impl<T: Projection> Part<T> {
    pub fn bytes(&self) -> usize {
        let loaded = self.loaded.load();
        loaded.as_deref().map_or(0, |(_, state)| state.bytes())
    }

    pub fn including(&self, head: Head) -> Option<Arc<T>> {
        let loaded = self.loaded.load();
        let (at, state) = loaded.as_deref()?;
        at.includes(head).then(|| Arc::clone(state))
    }

    pub async fn advance(&self, wanted: Head, db: &Db, tenant: &TenantId) -> Result<Arc<T>, DbErr> {
        // Without a deadline, a queue would wait out each failed advance in turn.
        let _turn = db.queued(self.advancing.lock()).await?;
        if let Some(state) = self.including(wanted) {
            return Ok(state);
        }
        let snapshot = db.snapshot().await?;
        let head = read_head(&snapshot, tenant).await?;
        let head = head.ok_or_else(|| DbErr::RecordNotFound(format!("tenant {tenant}")))?;
        let (mut state, events) = match self.loaded.load_full().as_deref() {
            Some((at, state)) if head.includes(*at) => {
                let events = log::since(&snapshot, tenant, T::TOPIC, at.sequence).await?;
                (T::clone(state), Some(events))
            }
            // Nothing is loaded, or it belongs to another epoch.
            _ => (T::default(), None),
        };
        state.refresh(&snapshot, tenant, events.as_deref()).await?;
        let state = Arc::new(state);
        self.loaded
            .store(Some(Arc::new((head, Arc::clone(&state)))));
        Ok(state)
    }
}
