//! Taking a version back.

use serde::{Deserialize, Serialize};
use skillyard_domain::{ItemName, Scope, UserId, VersionRef};
use skillyard_skill::{SkillPath, VersionId};
use utoipa::ToSchema;

/// A client takes this version out of its folders, if it got it from that scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Recalled {
    pub scope: Scope,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRecall {
    pub name: ItemName,
    /// A number or a tag in the scope named, or an id that the name has anywhere within reach.
    #[schema(value_type = String)]
    pub version: VersionRef,
    /// Shown to everyone who asks for the version, and kept in the log for good.
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LiftRecall {
    pub name: ItemName,
    #[schema(value_type = String)]
    pub version: VersionRef,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClearName {
    pub name: ItemName,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RecallReport {
    #[schema(value_type = String)]
    pub version_id: VersionId,
    /// Projects with their agents, or `org` for the whole tenant.
    pub reach: Vec<Scope>,
    pub moves: Vec<RecallMove>,
}

/// A pointer that was moved off a recalled version.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RecallMove {
    /// `SCOPE/NAME`, where a personal scope is `personal:USER`.
    pub place: String,
    /// The version that is live now, if one is.
    pub number: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RecallList {
    /// The newest first.
    pub recalls: Vec<RecallInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RecallInfo {
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub reach: Scope,
    /// Each `SCOPE/NAME` that has it, of those that the caller may see.
    pub places: Vec<String>,
    pub reason: String,
    pub purged: bool,
    pub recalled_by: UserId,
    pub recalled_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPurge {
    pub name: ItemName,
    #[schema(value_type = String)]
    pub version: VersionRef,
    pub reason: String,
    /// The files to erase. With none, those that no other version has.
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    pub files: Vec<SkillPath>,
    /// The other versions that may be purged with it, because they have one of `files`.
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    pub sharers: Vec<VersionId>,
    /// Without it nothing changes, and the answer says what would.
    #[serde(default)]
    pub confirm: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PurgeReport {
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub state: PurgeState,
    #[schema(value_type = Vec<String>)]
    pub erased: Vec<SkillPath>,
    #[schema(value_type = Vec<String>)]
    pub kept: Vec<SkillPath>,
    pub sharers: Vec<Sharer>,
    pub moves: Vec<RecallMove>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PurgeState {
    Planned,
    /// Nothing serves it, and the registry goes on erasing by itself.
    Erasing,
    Erased,
}

/// Another version that has a file which is erased.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Sharer {
    #[schema(value_type = String)]
    pub version_id: VersionId,
    /// Each as `SCOPE/NAME@NUMBER`.
    pub places: Vec<String>,
}
