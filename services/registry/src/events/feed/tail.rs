//! What a tenant's open streams share on one replica: their count, and the last read of the log.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use skillyard_db::{
    Db, DbErr, Head,
    log::{self, Batch, Topic},
};
use skillyard_domain::TenantId;
use skillyard_platform::{ApiError, ApiResult};

const MAX_STREAMS_PER_TOKEN: usize = 256;
const BATCH_EVENTS: u64 = 500;
const TOPICS: [Topic; 4] = [
    Topic::Pointers,
    Topic::Versions,
    Topic::Switches,
    Topic::Access,
];

/// An entry exists while its tenant has a stream.
static TAILS: LazyLock<Mutex<HashMap<TenantId, Tail>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Tail {
    streams_by_token: HashMap<Arc<str>, usize>,
    last_read: Arc<LastRead>,
}

/// With the epoch that it was read in.
type LastRead = tokio::sync::Mutex<Option<(i64, Arc<Batch>)>>;

/// One stream's place, which is free again once this is dropped.
pub(super) struct Seat {
    pub tenant: TenantId,
    pub token_id: Arc<str>,
    last_read: Arc<LastRead>,
}

impl Seat {
    pub fn take(tenant: &TenantId, token_id: &Arc<str>) -> ApiResult<Self> {
        let mut tails = tails();
        let tail = tails.entry(tenant.clone()).or_default();
        let open = (tail.streams_by_token.entry(Arc::clone(token_id))).or_default();
        if *open >= MAX_STREAMS_PER_TOKEN {
            let reason = format_args!(
                "this token has {MAX_STREAMS_PER_TOKEN} open streams, the most allowed"
            );
            // A keep-alive is what finds that a connection has gone.
            return Err(ApiError::rate_limited(reason, super::stream::KEEP_ALIVE));
        }
        *open += 1;
        Ok(Self {
            tenant: tenant.clone(),
            token_id: Arc::clone(token_id),
            last_read: Arc::clone(&tail.last_read),
        })
    }

    /// A batch that goes on from `position`, and may start before it. Streams that are up to date
    /// all ask for the same one, so the first reads it for the rest.
    pub async fn read(&self, db: &Db, position: Head, head: Head) -> Result<Arc<Batch>, DbErr> {
        let mut last_read = self.last_read.lock().await;
        if let Some((epoch, batch)) = &*last_read
            && *epoch == position.epoch
            && (batch.after..batch.through).contains(&position.sequence)
        {
            return Ok(Arc::clone(batch));
        }
        let range = (position.sequence, head.sequence);
        let batch =
            Arc::new(log::about(db.reader(), &self.tenant, &TOPICS, range, BATCH_EVENTS).await?);
        *last_read = Some((position.epoch, Arc::clone(&batch)));
        Ok(batch)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut tails = tails();
        let Some(tail) = tails.get_mut(&self.tenant) else {
            return;
        };
        match tail.streams_by_token.get_mut(&self.token_id) {
            Some(open) if *open > 1 => *open -= 1,
            _ => drop(tail.streams_by_token.remove(&self.token_id)),
        }
        if tail.streams_by_token.is_empty() {
            tails.remove(&self.tenant);
        }
    }
}

fn tails() -> MutexGuard<'static, HashMap<TenantId, Tail>> {
    TAILS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_has_a_bounded_number_of_seats_and_gets_them_back() {
        let take = |token: &str| Seat::take(&TenantId::default(), &token.into());
        let mut seats: Vec<_> = (0..MAX_STREAMS_PER_TOKEN)
            .map(|_| take("a").unwrap())
            .collect();
        assert!(take("a").is_err());
        assert!(take("b").is_ok());
        seats.pop();
        assert!(take("a").is_ok());
        seats.clear();
        assert!(tails().is_empty());
    }
}
