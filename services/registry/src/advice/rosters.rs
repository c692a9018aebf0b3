//! One roster of descriptions for each scope, kept in step with its shelf.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use rayon::prelude::*;
use skillyard_advice::{Profile, Roster};
use skillyard_catalog::{Bounded, Live, Shelf};
use skillyard_domain::{ScopeId, TenantId};

const CACHE_BYTES: u64 = 128 << 20;

pub(super) type Key = (TenantId, ScopeId);

pub(crate) struct Rosters(Bounded<Key, Slot>);

#[derive(Default)]
struct Slot {
    kept: Mutex<Kept>,
    /// Apart, so that weighing it never waits for a comparison.
    bytes: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Kept {
    pub roster: Roster,
    shelf: Shelf,
    /// The keys of the shelf that the roster leaves out.
    without: HashSet<String>,
}

impl Default for Rosters {
    fn default() -> Self {
        Self(Bounded::new(CACHE_BYTES, |slot| slot.bytes.load(Relaxed)))
    }
}

impl Rosters {
    /// Blocks. Those who ask at once give their keys in the order of a view's shelves, and none
    /// for a roster that is not to be kept.
    pub(super) fn with<T>(
        &self,
        keys: Vec<Option<Key>>,
        work: impl FnOnce(&mut [MutexGuard<'_, Kept>]) -> T,
    ) -> T {
        let slot = |key: &Option<Key>| match key {
            Some(key) => self.0.get_or(key, Slot::default),
            None => Arc::default(),
        };
        let slots: Vec<_> = keys.iter().map(slot).collect();
        let locks = slots.iter().map(|slot| slot.kept.lock());
        let mut all = Vec::from_iter(locks.map(|it| it.unwrap_or_else(PoisonError::into_inner)));
        let done = work(&mut all);
        for (kept, slot) in all.into_iter().zip(&slots) {
            (slot.bytes).store(kept.roster.bytes() + kept.shelf.bytes(), Relaxed);
        }
        for (key, slot) in keys.into_iter().zip(&slots) {
            if let Some(key) = key {
                self.0.weigh_again(key, slot);
            }
        }
        done
    }

    pub fn forget(&self, tenant: &TenantId) {
        self.0.forget(|(owner, _)| owner == tenant);
    }
}

impl Kept {
    /// Makes the roster list the skills of `shelf` that a model may choose, but for `without`. The
    /// cost follows the difference from the last call.
    pub fn follow(&mut self, shelf: &Shelf, without: HashSet<String>) {
        let changed: Vec<_> = shelf.changes_since(&self.shelf).collect();
        let profile = |(_, live): &(&str, Option<&Arc<Live>>)| {
            let live =
                live.filter(|it| !it.name.is_collection() && !it.content.traits.hidden_from_model)?;
            Some(Profile::of(&live.content.description))
        };
        let profiles: Vec<_> = changed.par_iter().map(profile).collect();
        for ((key, _), profile) in changed.into_iter().zip(profiles) {
            self.roster.set(key, profile);
            self.without.remove(key);
        }
        for key in without.symmetric_difference(&self.without) {
            self.roster.set_listed(key, !without.contains(key));
        }
        (self.shelf, self.without) = (shelf.clone(), without);
    }
}
