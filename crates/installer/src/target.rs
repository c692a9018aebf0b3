//! The folders that skills are installed into.

use std::path::{self, Component, Path, PathBuf};
use std::time::SystemTime;

use crate::receipts::Receipts;
use crate::slot::Slot;
use crate::{Condition, Error, Item, Receipt};

/// A folder of skills, which need not exist yet. Two names for one folder are equal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    dir: PathBuf,
    layout: Layout,
}

/// How an agent wants its skills laid out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// `NAME/`, with every file of the skill.
    Folders,
    /// Only the recipe, as `skills/[DOMAIN/]NAME.md`, and guides as
    /// `skill_domains/DOMAIN/manifest.md`.
    Flat,
}

impl Target {
    pub fn new(dir: &Path) -> Result<Self, Error> {
        let mut resolved = PathBuf::new();
        for component in path::absolute(dir)?.components() {
            match component {
                Component::ParentDir => _ = resolved.pop(),
                Component::Normal(name) => {
                    resolved.push(name);
                    // What does not exist yet has no links to resolve.
                    resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
                    if resolved.exists() && !resolved.is_dir() {
                        return Err(Error::NotAFolder(resolved));
                    }
                }
                root => resolved.push(root),
            }
        }
        Ok(Self {
            dir: resolved,
            layout: Layout::Folders,
        })
    }

    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether anything was ever installed here.
    pub fn is_in_use(&self) -> bool {
        self.state_dir().exists()
    }

    /// What was installed here, read without the lock.
    pub fn receipts(&self) -> Result<Vec<Receipt>, Error> {
        Ok(Receipts::load(self)?.iter().cloned().collect())
    }

    /// Changes when the receipts do.
    pub fn receipts_stamp(&self) -> Option<(SystemTime, u64)> {
        let metadata = self.receipts_path().metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    }

    pub(crate) fn receipts_path(&self) -> PathBuf {
        self.state_dir().join("receipts.json")
    }

    /// Where the item goes, if the layout has a place for it.
    pub fn path_of(&self, item: &Item) -> Option<PathBuf> {
        Some(Slot::of(self, item)?.path)
    }

    /// Hashes what is in the item's place. It follows no link and waits on no pipe.
    pub fn condition_of(&self, item: &Item) -> Condition {
        Slot::of(self, item).map_or(Condition::Missing, |slot| slot.condition(item))
    }

    /// Absolute, and free of links.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Holds the receipts and the lock. No skill's folder starts with a dot.
    pub(crate) fn state_dir(&self) -> PathBuf {
        self.dir.join(match self.layout {
            Layout::Folders => ".skillyard",
            Layout::Flat => ".skillyard-flat",
        })
    }
}

/// The platform's place for backups and staging, where no agent looks for skills.
pub fn data_dir() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("skillyard-installer"))
}
