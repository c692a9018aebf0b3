//! One index for each scope that is being searched, kept in step with its shelf.

use std::{
    ops::RangeInclusive,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use skillyard_background as background;
use skillyard_catalog::{Bounded, Live, Shelf};
use skillyard_domain::{ScopeId, TenantId};
use skillyard_platform::{Authorized, Caller, rights::Read};
use skillyard_search::{Document, Index};
use skillyard_skill::{DOCUMENT, FileEntry, as_text};

use crate::{
    Registry,
    error::Result,
    storage::{Fetched, in_batches},
};

/// How long an index that was replaced stays, for requests that began before the change.
const OVERLAP: Duration = Duration::from_secs(10);
/// A damaged blob can be mended without a change to the shelf.
const RETRY_DAMAGED: Duration = Duration::from_secs(60);
/// The text that is indexed at once. Indexing it takes about ten times its size, and larger
/// batches leave fewer segments to merge.
const BATCH_BYTES: RangeInclusive<u64> = 1 << 20..=16 << 20;
const BATCHES: u64 = 32;

pub(crate) struct Indexes(Bounded<(TenantId, ScopeId), Slot>);

impl Indexes {
    pub fn new(bytes: u64) -> Self {
        // A slot keeps its shelf alive, whether or not the catalog does.
        Self(Bounded::new(bytes, |slot| {
            let latest = &slot.kept().latest;
            latest.index.bytes() + latest.shelf.bytes()
        }))
    }

    /// An index keeps the words of what was removed from it, so a purge drops it whole.
    pub fn forget(&self, tenant: &TenantId) {
        self.0.forget(|(owner, _)| owner == tenant);
    }
}

#[derive(Default)]
struct Slot {
    kept: Mutex<Kept>,
    /// Requests that find the index behind share one catching up.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Kept {
    latest: Indexed,
    /// With the time at which it was replaced.
    before: Option<(Indexed, Instant)>,
}

/// A shelf, and the index of exactly that shelf.
#[derive(Clone, Default)]
struct Indexed {
    shelf: Shelf,
    index: Index,
    /// The keys whose `SKILL.md` could not be read, and when that was last tried.
    damaged: Option<(Vec<String>, Instant)>,
}

impl Slot {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn index_of(&self, shelf: &Shelf) -> Option<Index> {
        let mut kept = self.kept();
        kept.before.take_if(|(_, since)| since.elapsed() > OVERLAP);
        let before = kept.before.iter().map(|(indexed, _)| indexed);
        let mut both = [&kept.latest].into_iter().chain(before);
        let found = both.find(|indexed| indexed.serves(shelf))?;
        Some(found.index.clone())
    }

    fn keep(&self, indexed: Indexed) {
        let mut kept = self.kept();
        let replaced = std::mem::replace(&mut kept.latest, indexed);
        kept.before = Some((replaced, Instant::now()));
    }
}

impl Indexed {
    fn serves(&self, shelf: &Shelf) -> bool {
        let is_due = |(_, tried): &(_, Instant)| tried.elapsed() > RETRY_DAMAGED;
        self.shelf.is_clone_of(shelf) && !self.damaged.as_ref().is_some_and(is_due)
    }
}

impl Registry {
    /// The index of what the caller may see in the proof's scope, as of their request.
    pub(super) async fn index(&self, proof: &Authorized<Read>) -> Result<Index> {
        // The whole shelf, whatever the token's allowlist, since every caller shares the index.
        let shelf = match proof.scope() {
            ScopeId::Builtin => Some(self.builtin.shelf.clone()),
            stored => proof.skills().await?.shelf(stored).cloned(),
        };
        let Some(shelf) = shelf else {
            return Ok(Index::default());
        };
        let key = (proof.tenant().clone(), proof.scope().clone());
        let slot = self.indexes.0.get_or(&key, Slot::default);
        let index = match slot.index_of(&shelf) {
            Some(index) => index,
            None => {
                // Boxed, so that a hit does not pay for moving the large future of a miss.
                let index = Box::pin(self.catch_up(proof, &slot, shelf)).await?;
                self.indexes.0.weigh_again(key, &slot);
                index
            }
        };
        Ok(match &proof.actor.bounds.skills {
            Some(allowed) => index.only(allowed.iter().map(String::as_str)),
            None => index,
        })
    }

    /// It applies a difference, so it is right for an older shelf too.
    async fn catch_up(&self, caller: &Caller, slot: &Slot, shelf: Shelf) -> Result<Index> {
        let _turn = slot.turn.lock().await;
        if let Some(index) = slot.index_of(&shelf) {
            return Ok(index);
        }
        let (from, to) = (slot.kept().latest.clone(), shelf.clone());
        let (mut index, batches) = background::run(move || outdated(from, &to)).await?;

        let (mut damaged, mut read) = (Vec::new(), Default::default());
        // One batch is fetched while the one before it is indexed.
        for batch in batches.into_iter().chain([Vec::new()]) {
            let indexed = background::run(move || with(index, read));
            let files = batch.iter().filter_map(|(_, file)| file.as_ref());
            let fetched = self.files(caller, files).await?;
            let unread;
            (index, unread) = indexed.await?;
            damaged.extend(unread);
            read = (batch, fetched);
        }
        slot.keep(Indexed {
            shelf,
            index: index.clone(),
            damaged: (!damaged.is_empty()).then(|| (damaged, Instant::now())),
        });
        Ok(index)
    }
}

/// Skills, each with its `SKILL.md`.
type Batch = Vec<(Arc<Live>, Option<FileEntry>)>;

/// The index without what has changed or was damaged, and the skills that it then lacks.
fn outdated(from: Indexed, shelf: &Shelf) -> (Index, Vec<Batch>) {
    let damaged = from.damaged.iter().flat_map(|(keys, _)| keys);
    let changed = shelf.changes_since(&from.shelf).map(|(key, _)| key);
    let mut keys: Vec<_> = changed.chain(damaged.map(String::as_str)).collect();
    keys.sort_unstable();
    keys.dedup();

    let mut index = from.index;
    index.remove(keys.iter().copied());
    let live = keys.iter().filter_map(|key| Some(shelf.get(key)?.1));
    let skills = live.filter(|live| !live.name.is_collection());
    let with_document =
        |live: &Arc<Live>| (live.clone(), live.content.files.get(DOCUMENT).cloned());
    let missing: Batch = skills.map(with_document).collect();
    let size = |(_, file): &(_, Option<FileEntry>)| file.as_ref().map_or(0, |file| file.size);
    let share = missing.iter().map(size).sum::<u64>() / BATCHES;
    let share = share.clamp(*BATCH_BYTES.start(), *BATCH_BYTES.end());
    (index, in_batches(missing, share, size))
}

/// The index with those skills, and the keys of the ones whose text could not be read.
fn with(mut index: Index, (skills, fetched): (Batch, Fetched)) -> (Index, Vec<String>) {
    let read = skills.iter().map(|(live, file)| {
        let bytes = file.as_ref().and_then(|file| fetched.get(file).ok());
        (live.name.key(), live, bytes)
    });
    let read: Vec<_> = read.collect();
    let documents = read.iter().map(|(key, live, bytes)| Document {
        key,
        name: live.name.bare().as_str(),
        description: &live.content.description,
        tags: &live.content.traits.tags,
        text: bytes.as_deref().and_then(as_text).unwrap_or_default(),
    });
    index.insert(&documents.collect::<Vec<_>>());
    let unread = read.into_iter().filter(|(.., bytes)| bytes.is_none());
    (index, unread.map(|(key, ..)| key).collect())
}
