//! One roster of descriptions for each scope, kept in step with its shelf.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use rayon::prelude::*;
use skillyard_advice::{Profile, Roster};
use skillyard_catalog::{Bounded, Live, Shelf};
use skillyard_domain::{ScopeId, TenantId};

const CACHE_BYTES: u64 = 128 << 20;

/// A tenant's stay or go together, so that two large scopes of one view never evict each other.
pub(crate) struct Rosters(Bounded<TenantId, Slot>);

#[derive(Default)]
struct Slot {
    kept: Mutex<HashMap<ScopeId, Kept>>,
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
    /// Blocks. `work` gets one for each of `scopes`, and a tenant's callers take turns.
    pub(super) fn with<T>(
        &self,
        tenant: TenantId,
        scopes: Vec<ScopeId>,
        work: impl FnOnce(&mut [Kept]) -> T,
    ) -> T {
        let slot = self.0.get_or(&tenant, Slot::default);
        let mut all = slot.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let mut asked = Vec::from_iter(scopes.iter().map(|it| all.remove(it).unwrap_or_default()));
        let done = work(&mut asked);
        all.extend(scopes.into_iter().zip(asked));
        let bytes = all.values().map(|it| it.roster.bytes() + it.shelf.bytes());
        slot.bytes.store(bytes.sum(), Relaxed);
        self.0.weigh_again(tenant, &slot);
        done
    }

    pub fn forget(&self, tenant: &TenantId) {
        self.0.forget(|owner| owner == tenant);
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
