//! Descriptions by the stems that they use, so that one more is compared with few of them.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::{HashMap, HashSet};

use crate::Profile;

/// About what a description takes, and each use of a stem in it.
const ENTRY_BYTES: usize = 256;
const USE_BYTES: usize = 32;

/// Kept up by small changes.
#[derive(Default)]
pub struct Roster {
    places: HashMap<Arc<str>, u64>,
    entries: HashMap<u64, (Arc<str>, Profile)>,
    /// The places of each stem's users.
    users: HashMap<u64, BTreeSet<u64>>,
    next_place: u64,
    listed: HashSet<u64>,
    uses: usize,
}

impl Roster {
    /// Lists it, in place of what the key had.
    pub fn set(&mut self, key: &str, profile: Option<Profile>) {
        self.set_listed(key, false);
        let replaced = self
            .places
            .remove(key)
            .and_then(|at| self.entries.remove(&at));
        self.uses -= replaced.map_or(0, |(_, profile)| profile.0.len());
        if let Some(profile) = profile {
            let own = Arc::<str>::from(key);
            self.next_place += 1;
            self.uses += profile.0.len();
            self.places.insert(Arc::clone(&own), self.next_place);
            self.entries.insert(self.next_place, (own, profile));
            self.set_listed(key, true);
        }
    }

    /// One that is not listed counts for nothing, but keeps its stems and its place.
    pub fn set_listed(&mut self, key: &str, is_listed: bool) {
        let Some(&place) = self.places.get(key) else {
            return;
        };
        match is_listed {
            true => self.listed.insert(place),
            false => self.listed.remove(&place),
        };
        for stem in self.entries[&place].1.stems() {
            let users = self.users.entry(stem).or_default();
            match is_listed {
                true => users.insert(place),
                false => users.remove(&place),
            };
            if users.is_empty() {
                self.users.remove(&stem);
            }
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.entries.len() * ENTRY_BYTES + self.uses * USE_BYTES
    }

    pub(crate) fn len(&self) -> usize {
        self.listed.len()
    }

    pub(crate) fn count_users(&self, stem: u64) -> usize {
        self.users.get(&stem).map_or(0, BTreeSet::len)
    }

    pub(crate) fn users(&self, stem: u64) -> impl Iterator<Item = u64> {
        self.users.get(&stem).into_iter().flatten().copied()
    }

    pub(crate) fn at(&self, place: u64) -> Option<(&str, &Profile)> {
        let (key, profile) = self.entries.get(&place)?;
        Some((key, profile))
    }
}
