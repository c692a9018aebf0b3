//! Token buckets that count in this process, and can take in what other replicas counted.
//!
//! A bucket is the moment at which it will be full again, as in the generic cell rate algorithm.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// So that callers seldom wait on each other, or on a report.
const SHARDS: usize = 32;

type Shard = HashMap<Arc<str>, Bucket>;

pub(crate) struct Buckets {
    pub name: &'static str,
    /// The time in which one use is earned back.
    interval: Duration,
    /// The time in which an empty bucket fills.
    pub window: Duration,
    hasher: RandomState,
    shards: [Mutex<Shard>; SHARDS],
}

struct Bucket {
    full_at: Instant,
    /// Uses since the last report, less those given back.
    unreported: i32,
}

/// What was taken from a bucket since the last report, as the time that earns it back.
pub(crate) struct Spent {
    pub key: Arc<str>,
    pub micros: i64,
}

impl Buckets {
    /// Each allows `burst` uses at once, and as many again in every `window`.
    pub fn new(name: &'static str, burst: u64, window: Duration) -> Self {
        let nanos = window.as_nanos() as u64 / burst.max(1);
        Self {
            name,
            interval: Duration::from_nanos(nanos),
            window,
            hasher: RandomState::new(),
            shards: Default::default(),
        }
    }

    /// Takes one use, or says how long it is until there is one.
    pub fn take(&self, key: &str, now: Instant) -> Result<(), Duration> {
        let mut shard = self.shard_of(key);
        let bucket = match shard.get_mut(key) {
            Some(bucket) => bucket,
            None => shard.entry(key.into()).or_insert(Bucket::full(now)),
        };
        let full_at = bucket.full_at.max(now) + self.interval;
        let wait = full_at.saturating_duration_since(now + self.window);
        if !wait.is_zero() {
            return Err(wait);
        }
        bucket.full_at = full_at;
        bucket.unreported += 1;
        Ok(())
    }

    /// Takes uses whether or not they are there, for a cost that is known only afterwards.
    pub fn charge(&self, key: &str, uses: u16, now: Instant) {
        let mut shard = self.shard_of(key);
        let bucket = shard.entry(key.into()).or_insert(Bucket::full(now));
        bucket.full_at = bucket.full_at.max(now) + self.interval * uses.into();
        bucket.unreported += i32::from(uses);
    }

    /// More than the window, if it was charged more than it had.
    pub fn until_full(&self, key: &str, now: Instant) -> Duration {
        let full_at = self.shard_of(key).get(key).map(|bucket| bucket.full_at);
        full_at.unwrap_or(now).saturating_duration_since(now)
    }

    /// Undoes one [`Self::take`].
    pub fn give_back(&self, key: &str) {
        if let Some(bucket) = self.shard_of(key).get_mut(key) {
            bucket.full_at -= self.interval;
            bucket.unreported -= 1;
        }
    }

    /// Lists the buckets in use and forgets the rest, so it must be called often even if there
    /// is nobody to tell.
    pub fn report(&self, now: Instant) -> Vec<Spent> {
        let mut report = Vec::new();
        for shard in &self.shards {
            lock(shard).retain(|key, bucket| {
                let uses = std::mem::take(&mut bucket.unreported);
                let in_use = uses != 0 || bucket.full_at > now;
                report.extend(in_use.then(|| Spent {
                    key: Arc::clone(key),
                    micros: i64::from(uses) * self.interval.as_nanos() as i64 / 1000,
                }));
                in_use
            });
        }
        report
    }

    /// The most that a shared bucket may need to fill. What replicas let through before they heard
    /// of each other is owed, but the next use is never more than a window away: the client waits
    /// no longer.
    pub fn longest_refill(&self) -> Duration {
        2 * self.window - self.interval
    }

    /// Takes in how long the bucket that all replicas share needs to fill. It never frees a
    /// use, since the shared count may have been lost.
    pub fn learn(&self, key: &str, until_full: Duration, now: Instant) {
        if let Some(bucket) = self.shard_of(key).get_mut(key) {
            let unreported = self.interval * bucket.unreported.max(0).unsigned_abs();
            let refill = (until_full + unreported).min(self.longest_refill());
            bucket.full_at = bucket.full_at.max(now + refill);
        }
    }

    fn shard_of(&self, key: &str) -> MutexGuard<'_, Shard> {
        lock(&self.shards[self.hasher.hash_one(key) as usize % SHARDS])
    }
}

impl Bucket {
    fn full(now: Instant) -> Self {
        Self {
            full_at: now,
            unreported: 0,
        }
    }
}

fn lock(shard: &Mutex<Shard>) -> MutexGuard<'_, Shard> {
    shard.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn one_a_second() -> (Buckets, Instant) {
        (Buckets::new("test", 10, 10 * SECOND), Instant::now())
    }

    fn empty(buckets: &Buckets, key: &str, at: Instant) -> usize {
        (0..100).filter(|_| buckets.take(key, at).is_ok()).count()
    }

    #[test]
    fn a_bucket_gives_its_burst_and_then_its_rate() {
        let (buckets, start) = one_a_second();
        assert_eq!(empty(&buckets, "a", start), 10);
        assert_eq!(buckets.take("a", start + SECOND / 4), Err(SECOND * 3 / 4));
        assert_eq!(empty(&buckets, "b", start), 10);
        assert_eq!(empty(&buckets, "a", start + 3 * SECOND), 3);
        assert_eq!(empty(&buckets, "a", start + 60 * SECOND), 10);
    }

    #[test]
    fn a_use_is_reported_once_and_a_full_bucket_is_forgotten() {
        let (buckets, start) = one_a_second();
        empty(&buckets, "a", start);
        buckets.give_back("a");
        let spent = |at| Vec::from_iter(buckets.report(at).iter().map(|spent| spent.micros));
        assert_eq!(spent(start), [9_000_000]);
        assert_eq!(spent(start + SECOND), [0]);
        assert!(spent(start + 9 * SECOND).is_empty());
    }

    #[test]
    fn the_shared_count_adds_to_unreported_uses_and_frees_none() {
        let (buckets, start) = one_a_second();
        assert_eq!(buckets.take("a", start), Ok(()));
        buckets.learn("a", 6 * SECOND, start);
        buckets.learn("a", Duration::ZERO, start);
        assert_eq!(empty(&buckets, "a", start), 3);
    }

    #[test]
    fn what_replicas_owe_is_never_a_wait_of_more_than_the_window() {
        for (shared, wait) in [(0, 1), (4, 5), (9, 10), (10, 10), (20, 10), (u32::MAX, 10)] {
            let (buckets, start) = one_a_second();
            empty(&buckets, "a", start);
            buckets.learn("a", shared * SECOND, start);
            assert_eq!(buckets.take("a", start), Err(wait * SECOND), "{shared}");
        }
    }
}
