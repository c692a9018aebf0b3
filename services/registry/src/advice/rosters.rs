//! One roster of descriptions for each scope, kept in step with its shelf.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rayon::prelude::*;
use skillyard_advice::{Profile, Roster};
use skillyard_catalog::{Bounded, Shelf};
use skillyard_domain::{ScopeId, TenantId};

const CACHE_BYTES: u64 = 128 << 20;

pub(super) type Key = (TenantId, ScopeId);

pub(crate) struct Rosters(Bounded<Key, Mutex<Kept>>);

#[derive(Default)]
pub(super) struct Kept {
    pub roster: Roster,
    shelf: Shelf,
    /// The keys of the shelf that the roster leaves out.
    without: HashSet<String>,
}

impl Default for Rosters {
    fn default() -> Self {
        Self(Bounded::new(CACHE_BYTES, |slot| {
            let kept = lock(slot);
            kept.roster.bytes() + kept.shelf.bytes()
        }))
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
            Some(key) => self.0.get_or(key, Mutex::default),
            None => Arc::default(),
        };
        let slots: Vec<_> = keys.iter().map(slot).collect();
        let done = work(&mut Vec::from_iter(slots.iter().map(|slot| lock(slot))));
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

fn lock(slot: &Mutex<Kept>) -> MutexGuard<'_, Kept> {
    slot.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Kept {
    /// Makes the roster list the skills of `shelf` that a model may choose, but for `without`. The
    /// cost follows the difference from the last call.
    pub fn follow(&mut self, shelf: &Shelf, without: HashSet<String>) {
        let changed = shelf.changes_since(&self.shelf).map(|(key, _)| key);
        let excepted = without.symmetric_difference(&self.without);
        let keys: Vec<_> = changed.chain(excepted.map(String::as_str)).collect();
        let profile = |key: &&str| {
            let (_, live) = shelf.get(key).filter(|_| !without.contains(*key))?;
            let competes = !live.name.is_collection() && !live.content.traits.hidden_from_model;
            competes.then(|| Profile::of(&live.content.description))
        };
        let profiles: Vec<_> = keys.par_iter().map(profile).collect();
        for (key, profile) in keys.into_iter().zip(profiles) {
            self.roster.set(key, profile);
        }
        (self.shelf, self.without) = (shelf.clone(), without);
    }
}
