//! A cache of things that grow after they were put in, held to a number of bytes in all.

use std::{hash::Hash, sync::Arc, time::Duration};

use moka::{ops::compute::Op, policy::EvictionPolicy, sync::Cache};

/// Memory follows the tenants that are in use.
const IDLE: Duration = Duration::from_secs(30 * 60);
/// moka's weights are 32 bits wide.
const UNIT_BYTES: u64 = 1 << 10;

/// What was used longest ago goes first. One entry that is over the bound by itself stays, and
/// leaves a little room for others, since every request would otherwise build it again.
pub struct Bounded<K, V>(Cache<K, Arc<V>>);

impl<K, V> Bounded<K, V>
where
    K: Hash + Eq + Clone + Send + Sync + 'static,
    V: Send + Sync + 'static,
{
    pub fn new(bytes: u64, bytes_of: fn(&V) -> usize) -> Self {
        let most = u32::try_from(bytes / UNIT_BYTES).unwrap_or(u32::MAX).max(1);
        let weigh = move |_: &K, value: &Arc<V>| {
            (bytes_of(value) as u64 / UNIT_BYTES + 1).min((most - most / 8).into()) as u32
        };
        let cache = Cache::builder().eviction_policy(EvictionPolicy::lru());
        let cache = cache.max_capacity(most.into()).weigher(weigh);
        Self(cache.time_to_idle(IDLE).build())
    }

    pub fn get_or(&self, key: &K, make: impl FnOnce() -> V) -> Arc<V> {
        self.0.get_with_by_ref(key, || Arc::new(make()))
    }

    /// Call it when `value` has grown. One that was dropped meanwhile is not brought back.
    pub fn weigh_again(&self, key: K, value: &Arc<V>) {
        let entry = self.0.entry(key);
        entry.and_compute_with(|kept| match kept {
            Some(kept) if Arc::ptr_eq(kept.value(), value) => Op::Put(kept.into_value()),
            _ => Op::Nop,
        });
        self.0.run_pending_tasks();
    }

    pub fn forget(&self, is_meant: impl Fn(&K) -> bool) {
        for (key, _) in self.0.iter().filter(|(key, _)| is_meant(key)) {
            // Unlike `invalidate`, this waits for a weighing that would put it back.
            self.0.entry_by_ref(&*key).and_compute_with(|_| Op::Remove);
        }
        self.0.run_pending_tasks();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    fn kept_after(growths: &[(u8, usize)]) -> Vec<u8> {
        let cache = Bounded::new(100 << 10, |bytes: &AtomicUsize| bytes.load(Relaxed));
        for &(key, kibibytes) in growths {
            let value = cache.get_or(&key, AtomicUsize::default);
            value.store(kibibytes << 10, Relaxed);
            cache.weigh_again(key, &value);
        }
        (0..9).filter(|key| cache.0.contains_key(key)).collect()
    }

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        assert_eq!(kept_after(&[(1, 40), (2, 40)]), [1, 2]);
        assert_eq!(kept_after(&[(1, 40), (2, 40), (3, 40)]), [2, 3]);
        assert_eq!(kept_after(&[(1, 40), (2, 40), (1, 70)]), [1]);
    }

    #[test]
    fn one_entry_over_the_bound_stays_beside_small_ones() {
        assert_eq!(kept_after(&[(1, 1), (2, 500), (3, 1)]), [1, 2, 3]);
        assert_eq!(kept_after(&[(1, 40), (2, 500)]), [2]);
    }
}
