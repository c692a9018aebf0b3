//! What an install tells its caller, as it goes and at the end.

use std::path::{Path, PathBuf};

use serde::Serialize;
use skillyard_api::Refused;

use crate::slot::Slot;
use crate::{Contact, Item, Reason, Target};

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// Another install holds the lock on this target.
    Waiting(&'a Path),
    /// An interrupted install had set a folder aside, and its place has been taken since.
    Rescued { folder: &'a Path, backup: &'a Path },
    /// `done` of the `total` bytes that the registry sends have been dealt with.
    Progress { done: u64, total: u64 },
}

/// Each skill appears once for each target, unless the registry refused it.
#[derive(Debug, Default)]
pub struct Report {
    pub placed: Vec<Placed>,
    pub stopped: Vec<Stopped>,
    /// The registries that were heard from.
    pub contacts: Vec<Contact>,
}

impl Report {
    /// For what a source would not give.
    pub fn refuse(&mut self, refused: Refused) {
        self.stopped.push(Stopped {
            name: refused.name.clone(),
            path: None,
            reason: refused.into(),
        });
    }

    pub fn absorb(&mut self, other: Self) {
        self.placed.extend(other.placed);
        self.stopped.extend(other.stopped);
        self.contacts.extend(other.contacts);
    }

    pub(crate) fn note(&mut self, item: &Item, slot: &Slot, result: Result<Placed, Reason>) {
        match result {
            Ok(placed) => self.placed.push(placed),
            Err(reason) => self.stopped.push(Stopped {
                name: item.local_name().to_string(),
                path: Some(slot.path.clone()),
                reason,
            }),
        }
    }
}

/// A skill that was dealt with, or that would be after a dry run.
#[derive(Debug, Clone)]
pub struct Placed {
    pub item: Item,
    pub target: Target,
    pub path: PathBuf,
    pub outcome: Outcome,
    /// What was there from the same source.
    pub previous: Option<Item>,
    pub backup: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Installed,
    Updated,
    /// The same version, with the files that had been deleted.
    Restored,
    /// By force: what was there went to a backup.
    Replaced,
    Removed,
    Unchanged,
}

/// A skill that was left as it was.
#[derive(Debug, Clone)]
pub struct Stopped {
    pub name: String,
    /// Where it would have gone. None for what the registry refused to list.
    pub path: Option<PathBuf>,
    pub reason: Reason,
}
