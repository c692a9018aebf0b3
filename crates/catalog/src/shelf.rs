//! What is live in one scope.

use std::sync::{Arc, OnceLock};

use imbl::ordmap::DiffItem;
use skillyard_db::entities::content;
use skillyard_domain::{ItemName, Timestamp, UserId};
use skillyard_skill::{FileEntry, Manifest, SkillName, Traits, VersionId};

use crate::{Outline, part::ROW_BYTES};

/// A manifest, and what its bytes say.
#[derive(Debug)]
pub struct Content {
    pub id: VersionId,
    pub files: Manifest,
    pub description: String,
    pub has_code: bool,
    /// Why a `kernel.py` does not compile. Only a draft can have one.
    pub gate_error: Option<String>,
    pub traits: Arc<Traits>,
}

impl From<content::Model> for Content {
    fn from(row: content::Model) -> Self {
        Self {
            id: *row.id,
            files: row.files.0,
            description: row.description,
            has_code: row.has_code,
            gate_error: row.gate_error,
            traits: row.traits.0.into(),
        }
    }
}

/// A name with the version that it points to.
#[derive(Debug, Clone)]
pub struct Live {
    pub name: ItemName,
    pub content: Arc<Content>,
    pub number: u32,
    pub generation: u64,
    /// The collection that it was published in, which may be gone: see [`crate::Entry::collection`].
    pub member_of: Option<SkillName>,
    /// None for a built-in skill.
    pub updated: Option<(Timestamp, UserId)>,
}

impl Live {
    /// About how much memory it takes.
    fn bytes(&self) -> usize {
        let Content {
            files, description, ..
        } = &*self.content;
        let file = |it: &FileEntry| 2 * size_of::<FileEntry>() + it.path.as_str().len();
        2 * ROW_BYTES + description.len() + files.files().iter().map(file).sum::<usize>()
    }
}

/// Every move of a name raises its generation.
impl PartialEq for Live {
    fn eq(&self, other: &Self) -> bool {
        (self.generation, self.content.id) == (other.generation, other.content.id)
    }
}

/// What a recall left under a name, in place of anything live.
#[derive(Debug, Clone)]
pub struct Vacancy {
    pub recalled: VersionId,
    pub member_of: Option<SkillName>,
}

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Shelf {
    live: imbl::OrdMap<String, Arc<Live>>,
    vacant: imbl::OrdMap<String, Vacancy>,
    outline: Arc<OnceLock<Outline>>,
    bytes: usize,
}

impl Shelf {
    /// By the portable form of its name.
    pub fn get(&self, key: &str) -> Option<(&str, &Arc<Live>)> {
        self.live
            .get_key_value(key)
            .map(|(key, live)| (key.as_str(), live))
    }

    /// Skills and collections, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Arc<Live>)> {
        self.starting_at("")
    }

    pub(crate) fn starting_at<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Arc<Live>)> + use<'a> {
        let rest = self.live.range(key.to_owned()..);
        rest.map(|(key, live)| (key.as_str(), live))
    }

    pub(crate) fn len(&self) -> usize {
        self.live.len()
    }

    /// What differs from `older`: each key, with what is live under it now. The cost follows the
    /// change, if this shelf was advanced from that one.
    pub fn changes_since<'a>(
        &'a self,
        older: &'a Self,
    ) -> impl Iterator<Item = (&'a str, Option<&'a Arc<Live>>)> {
        older.live.diff(&self.live).map(|change| match change {
            DiffItem::Add(key, live)
            | DiffItem::Update {
                new: (key, live), ..
            } => (key.as_str(), Some(live)),
            DiffItem::Remove(key, _) => (key.as_str(), None),
        })
    }

    /// Whether it is a clone of `other`, and so surely the same.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        self.live.ptr_eq(&other.live)
    }

    /// What is left of it for a token with an allowlist.
    #[must_use]
    pub fn only<'a>(&self, keys: impl IntoIterator<Item = &'a String>) -> Self {
        let mut only = Self::default();
        for key in keys {
            if let Some(live) = self.live.get(key) {
                only.live.insert(key.clone(), Arc::clone(live));
            } else if let Some(vacancy) = self.vacant.get(key) {
                only.vacant.insert(key.clone(), vacancy.clone());
            }
        }
        only
    }

    /// About how much memory it takes; none for what [`Shelf::only`] shares with the whole.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self))
    }

    pub fn vacancy(&self, key: &str) -> Option<&Vacancy> {
        self.vacant.get(key)
    }

    pub fn vacant_keys(&self) -> impl Iterator<Item = &str> {
        self.vacant.keys().map(String::as_str)
    }

    pub fn insert(&mut self, live: Live) {
        let key = live.name.key();
        self.outline = Arc::default();
        self.vacant.remove(&key);
        self.bytes += live.bytes();
        let replaced = self.live.insert(key, Arc::new(live));
        self.bytes -= replaced.map_or(0, |it| it.bytes());
    }

    pub(crate) fn remove(&mut self, key: String, vacancy: Option<Vacancy>) {
        self.outline = Arc::default();
        self.bytes -= self.live.remove(&key).map_or(0, |it| it.bytes());
        match vacancy {
            Some(vacancy) => self.vacant.insert(key, vacancy),
            None => self.vacant.remove(&key),
        };
    }
}
