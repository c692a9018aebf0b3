//! `index.json`. A stored format.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use skillyard_domain::{
    ItemName, Mirrored, Move, ScopeId, Source, Tag, TenantId, Timestamp, TokenKind, UserId,
};
use skillyard_signing::Envelope;
use skillyard_skill::{Digest, Manifest, SkillName, VersionId};

use crate::Error;

/// Leaves an imported name room to go on counting.
const MAX_NUMBER: u32 = 1 << 30;
/// Higher, since a restore makes it jump, and still exact in JavaScript.
const MAX_GENERATION: u64 = 1 << 52;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub origin: Origin,
    pub created_at: Timestamp,
    pub scopes: Vec<Section>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    Skillyard {
        tenant: TenantId,
    },
    /// A data folder that the command line has read. Nobody signs these.
    Openai4s,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Section {
    pub scope: ScopeId,
    pub items: Vec<Item>,
    /// Of all its names, oldest first, each with `imported` set.
    pub moves: Vec<Move>,
    pub signatures: Vec<Envelope>,
}

/// A skill or a collection, with its pointer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Item {
    pub name: ItemName,
    pub live: Option<VersionId>,
    pub generation: u64,
    pub collection: Option<SkillName>,
    /// By number.
    pub versions: Vec<Version>,
    pub tags: BTreeMap<Tag, VersionId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Version {
    pub id: VersionId,
    pub number: u32,
    pub created_at: Timestamp,
    pub author: UserId,
    pub author_kind: TokenKind,
    /// It has never been live.
    pub draft: bool,
    pub rolled_back: bool,
    pub git: Option<Source>,
    pub mirrored: Option<Mirrored>,
    pub recall: Option<Recall>,
    /// None if it is recalled: its bytes are left out.
    pub files: Option<Manifest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recall {
    pub reason: String,
    pub purged: bool,
    pub by: UserId,
    pub at: Timestamp,
}

impl Index {
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        let items = self.scopes.iter().flat_map(|section| &section.items);
        items.flat_map(|item| &item.versions)
    }

    /// The size of every blob that belongs in the archive, if the index agrees with itself.
    pub(crate) fn check(&self) -> Result<HashMap<Digest, u64>, Error> {
        let mut scopes = HashSet::new();
        for section in &self.scopes {
            ensure(scopes.insert(&section.scope), &section.scope, "comes twice")?;
            section.check()?;
        }
        let mut sizes = HashMap::new();
        let manifests = self.versions().filter_map(|version| version.files.as_ref());
        for file in manifests.flat_map(Manifest::files) {
            let size = *sizes.entry(file.sha256).or_insert(file.size);
            ensure(size == file.size, file.sha256, "has two sizes")?;
        }
        Ok(sizes)
    }
}

impl Version {
    /// It has been live, and its files are at hand.
    pub fn was_live(&self) -> bool {
        !self.draft && self.files.is_some()
    }
}

impl Section {
    fn check(&self) -> Result<(), Error> {
        let mut states = HashMap::new();
        for item in &self.items {
            let state = (item.check()?, 0, None);
            let is_new = states.insert(item.name.key(), state).is_none();
            ensure(is_new, &item.name, "comes twice")?;
        }
        for moved in &self.moves {
            let name = &moved.name;
            let Some((once_live, generation, live)) = states.get_mut(&name.key()) else {
                return ensure(false, name, "has moves but no entry");
            };
            let is_sound = moved.scope == self.scope
                && moved.imported.is_some()
                && moved.generation > *generation
                && moved.to.is_none_or(|id| once_live.contains(&id))
                && moved.source.as_ref().is_none_or(Source::is_valid);
            ensure(is_sound, name, "has a move that cannot have happened")?;
            (*generation, *live) = (moved.generation, moved.to);
        }
        self.items.iter().try_for_each(|item| {
            let (_, generation, live) = &states[&item.name.key()];
            let agrees = (*generation, *live) == (item.generation, item.live);
            ensure(agrees, &item.name, "is not where its moves leave it")
        })
    }
}

impl Item {
    /// Gives the versions that have been live.
    fn check(&self) -> Result<HashSet<VersionId>, Error> {
        let ensure = |holds, fault| ensure(holds, &self.name, fault);
        let (mut ids, mut number) = (HashSet::new(), 0);
        for version in &self.versions {
            ensure(ids.insert(version.id), "has a version twice")?;
            ensure(version.number > number, "has versions out of order")?;
            number = version.number;
            let is_whole = match &version.files {
                Some(files) => files.id() == version.id && version.recall.is_none(),
                None => version.recall.is_some(),
            };
            ensure(is_whole, "has a version whose files do not give its id")?;
            let has_commit = version.git.as_ref().is_none_or(Source::is_valid);
            ensure(has_commit, "names a git commit that is not one")?;
        }
        let has_room = self.generation <= MAX_GENERATION && number <= MAX_NUMBER;
        ensure(has_room, "has too high a number")?;
        let once_live = self.versions.iter().filter(|version| !version.draft);
        let once_live: HashSet<_> = once_live.map(|version| version.id).collect();
        let tags_hold = self.tags.values().all(|id| once_live.contains(id));
        ensure(tags_hold, "has a tag on a version that was never live")?;
        Ok(once_live)
    }
}

fn ensure(holds: bool, name: impl ToString, fault: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| Error::Index {
        name: name.to_string(),
        fault,
    })
}
