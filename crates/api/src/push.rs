//! A bulk push: one request to plan, and one stream that commits in one transaction.

use serde::{Deserialize, Serialize};
use skillyard_domain::{ItemName, Source};
use skillyard_skill::{Digest, Limits, Manifest, SkillName};
use utoipa::ToSchema;

use crate::{Outcome, Refused, Summary, schema};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlanRequest {
    pub items: Vec<PlanItem>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlanItem {
    pub name: ItemName,
    #[schema(value_type = Vec<schema::FileEntry>)]
    pub files: Manifest,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    /// One entry for each item, in their order.
    pub items: Vec<Planned>,
    #[schema(value_type = schema::Limits)]
    pub limits: Limits,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Planned {
    /// What is live under that name now.
    pub live: Option<Summary>,
    /// The blobs to send with this item.
    #[schema(value_type = Vec<String>)]
    pub missing: Vec<Digest>,
    /// A scope whose skill of this name wins where a bare name is used.
    pub shadowed_by: Option<skillyard_domain::Scope>,
}

/// Opens a push stream. The bytes of `blobs` follow it, in that order.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Push {
    pub items: Vec<PushItem>,
    /// Names to delete in the same transaction.
    pub prune: Vec<Prune>,
    /// Each blob once.
    pub blobs: Vec<BlobRef>,
    pub draft: bool,
    /// Ask an administrator instead of making anything live.
    pub propose: bool,
    /// Commit what is accepted even if something else is refused.
    pub keep_going: bool,
    /// Decide everything, and store nothing.
    pub dry_run: bool,
    /// Refuse with `proposal_changed` unless this is the caller's open proposal for each item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amends: Option<Amends>,
}

/// A proposal takes the place of its author's last one, so two that build on the same would lose one.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Amends {
    /// Null if there must be none.
    pub proposal_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PushItem {
    pub name: ItemName,
    #[schema(value_type = Vec<schema::FileEntry>)]
    pub files: Manifest,
    /// The collection that it belongs to from now on.
    #[schema(value_type = Option<String>)]
    pub collection: Option<SkillName>,
    pub expected_generation: u64,
    pub git: Option<Source>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Prune {
    pub name: ItemName,
    pub expected_generation: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct BlobRef {
    #[schema(value_type = String)]
    pub sha256: Digest,
    pub size: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PushReport {
    pub results: Vec<Outcome>,
    /// Only with `keep_going`; without it, a refusal is an error that lists these.
    pub refused: Vec<Refused>,
}
