//! Descriptions by the stems that they use, so that one more is compared with few of them.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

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
    uses: usize,
}

impl Roster {
    /// In place of what the key had.
    pub fn set(&mut self, key: &str, profile: Option<Profile>) {
        self.remove(key);
        let Some(profile) = profile else {
            return;
        };
        let (key, place) = (Arc::<str>::from(key), self.next_place);
        self.next_place += 1;
        self.uses += profile.0.len();
        for stem in profile.stems() {
            self.users.entry(stem).or_default().insert(place);
        }
        self.places.insert(Arc::clone(&key), place);
        self.entries.insert(place, (key, profile));
    }

    fn remove(&mut self, key: &str) -> Option<()> {
        let place = self.places.remove(key)?;
        let (_, profile) = self.entries.remove(&place)?;
        self.uses -= profile.0.len();
        for stem in profile.stems() {
            let users = self.users.get_mut(&stem)?;
            users.remove(&place);
            if users.is_empty() {
                self.users.remove(&stem);
            }
        }
        Some(())
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.len() * ENTRY_BYTES + self.uses * USE_BYTES
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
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
