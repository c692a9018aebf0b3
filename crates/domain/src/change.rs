//! What can be asked of a name, and the precondition that guards it.

use serde::{Deserialize, Serialize};
use skillyard_skill::{SkillName, VersionId};
use utoipa::ToSchema;

use crate::{ItemName, Tag, text::words};

/// Which version of a name is live. Every move raises the generation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pointer {
    pub active: Option<VersionId>,
    pub generation: u64,
}

impl Pointer {
    /// Whether a writer who saw `expected` may move it. 0 asks only that nothing is active.
    pub fn admits(&self, expected: u64) -> bool {
        expected == self.generation || (expected == 0 && self.active.is_none())
    }

    /// The history that a restore lost had counted on from the backup. So a name's first move
    /// afterwards jumps to the time of the restore, and no generation ever means two versions.
    pub fn next_generation(generation: u64, restored_at: Option<crate::Timestamp>) -> u64 {
        (generation + 1).max(restored_at.map_or(0, i64::unsigned_abs))
    }

    /// No name gets this far by counting.
    pub fn has_moved_since_a_restore(generation: u64) -> bool {
        generation >= 1_000_000_000_000
    }
}

/// A change to one name. A proposal stores it, and an approval carries out exactly that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Change {
    /// Make a version that was just sent live, as a member of `collection` if there is one.
    Publish {
        #[schema(value_type = String)]
        version_id: VersionId,
        #[schema(value_type = Option<String>)]
        collection: Option<SkillName>,
    },
    /// Make a stored version live.
    Activate {
        #[schema(value_type = String)]
        version_id: VersionId,
    },
    /// Make a stored version live, and keep pushes from bringing the present one back.
    Rollback {
        #[schema(value_type = String)]
        version_id: VersionId,
    },
    /// Leave nothing live. The versions stay.
    Delete,
    /// Move the live version and the history to another name.
    Rename { to: ItemName },
    /// Point a tag at a version, or remove it.
    Tag {
        tag: Tag,
        #[schema(value_type = Option<String>)]
        version_id: Option<VersionId>,
    },
}

impl Change {
    /// The tag that it moves, if it does not move the pointer.
    pub fn tag(&self) -> Option<&Tag> {
        match self {
            Self::Tag { tag, .. } => Some(tag),
            _ => None,
        }
    }

    /// The version that it names.
    pub fn version_id(&self) -> Option<VersionId> {
        match self {
            Self::Publish { version_id, .. }
            | Self::Activate { version_id }
            | Self::Rollback { version_id } => Some(*version_id),
            Self::Tag { version_id, .. } => *version_id,
            Self::Delete | Self::Rename { .. } => None,
        }
    }
}

words!(
    /// Where a proposal stands.
    ProposalState, "proposal state" {
        Open = "open",
        /// An administrator approved it, or its person confirmed it.
        Approved = "approved",
        Rejected = "rejected",
        /// Its author took it back.
        Withdrawn = "withdrawn",
        /// Its author proposed something newer, or the name has changed since.
        Superseded = "superseded",
    }
);

/// The git commit that a version was pushed from, as its author's client reported it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Source {
    /// 40 or 64 hex digits.
    pub commit: String,
    /// The folder held changes that were not committed.
    #[serde(default)]
    pub dirty: bool,
}

impl Source {
    pub fn is_valid(&self) -> bool {
        matches!(self.commit.len(), 40 | 64) && self.commit.bytes().all(|b| b.is_ascii_hexdigit())
    }
}
