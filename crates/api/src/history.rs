//! History and rollback, in the shapes that OpenAI4S gives them, with fields of our own added.

use serde::{Deserialize, Serialize};
use skillyard_domain::{Cause, Channel, ItemName, Source, Tag, TokenKind, UserId};
use skillyard_skill::{Digest, Manifest, VersionId};
use utoipa::ToSchema;

use crate::{Outcome, schema};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct History {
    pub installation: Installation,
    pub status: Status,
    /// Newest first.
    pub events: Vec<HistoryEvent>,
    /// Newest first.
    pub versions: Vec<Version>,
    /// Pages through `events` and `versions` together.
    pub next_offset: Option<u64>,
}

/// A scope in two parts: `project` and `lab`, or `personal` and nothing.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Place {
    pub scope: String,
    pub scope_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Installation {
    pub installation_id: String,
    #[serde(flatten)]
    pub place: Place,
    pub name: ItemName,
    pub normalized_name: String,
    pub slug: String,
    #[schema(value_type = Option<String>)]
    pub active_version_id: Option<VersionId>,
    pub created_at: i64,
    pub updated_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub name: ItemName,
    #[serde(flatten)]
    pub place: Place,
    pub installed: bool,
    pub active: bool,
    #[schema(value_type = Option<String>)]
    pub active_version_id: Option<VersionId>,
    pub manifest: Option<VersionManifest>,
    pub created_at: i64,
    pub read_only: bool,
    pub rollback_available: bool,
    /// Where a rollback goes by default: the version last live that was not rolled back from.
    #[schema(value_type = Option<String>)]
    pub rollback_version_id: Option<VersionId>,
    pub generation: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct HistoryEvent {
    pub event_id: String,
    pub event: Cause,
    #[schema(value_type = Option<String>)]
    pub from_version_id: Option<VersionId>,
    #[schema(value_type = Option<String>)]
    pub to_version_id: Option<VersionId>,
    pub metadata: EventMetadata,
    pub created_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EventMetadata {
    pub actor: UserId,
    pub actor_kind: TokenKind,
    pub channel: Channel,
    /// The name at that time.
    pub name: ItemName,
    pub generation: u64,
    /// The name at the other end of a rename.
    pub other_name: Option<ItemName>,
    pub proposal_id: Option<String>,
    /// The kind of scope that the version was promoted from: `personal`, `project` and so on.
    pub promoted_from: Option<String>,
    pub git: Option<Source>,
    /// If set, the actor and the time are what an archive said.
    pub imported: Option<Import>,
}

/// Who imported an event, and when.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Import {
    pub by: UserId,
    pub at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Version {
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub number: u32,
    pub created_at: i64,
    pub active: bool,
    /// It has never been live.
    pub draft: bool,
    /// It was rolled back from, so a push does not bring it back.
    pub rolled_back: bool,
    pub has_code: bool,
    pub author: UserId,
    pub author_kind: TokenKind,
    pub tags: Vec<Tag>,
    pub git: Option<Source>,
    pub mirrored: Option<skillyard_domain::Mirrored>,
    /// The reason, if it is recalled.
    pub recalled: Option<String>,
    pub manifest: VersionManifest,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct VersionManifest {
    pub schema_version: u32,
    pub name: ItemName,
    pub slug: String,
    /// Always `user`: what a document claims is never believed.
    pub origin: String,
    pub distribution_scope: String,
    #[schema(value_type = Option<String>)]
    pub document_sha256: Option<Digest>,
    pub sidecar: Sidecar,
    #[schema(value_type = Vec<schema::FileEntry>)]
    pub files: Manifest,
}

/// The root `kernel.py`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Sidecar {
    pub present: bool,
    #[schema(value_type = Option<String>)]
    pub sha256: Option<Digest>,
    pub size: u64,
    pub gate: Gate,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Gate {
    pub ok: bool,
    pub error: Option<String>,
}

/// The answer to a rollback or an activation.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Activation {
    pub ok: bool,
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(flatten)]
    pub place: Place,
    pub manifest: VersionManifest,
    pub review: Option<Review>,
}

/// What the version says that it needs. It declares, and grants nothing.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub requirements: Vec<String>,
    pub capabilities: Capabilities,
    pub readiness: Readiness,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Capabilities {
    pub network: NetworkCapability,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NetworkCapability {
    /// `none`, `host_only`, `raw_required` or `unknown`.
    pub mode: String,
    pub domains: Vec<String>,
    pub declaration: String,
    pub source: String,
    /// Changes when the mode or the domains do.
    pub digest: String,
    pub explicit: bool,
    pub ui: NetworkLabel,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NetworkLabel {
    pub state: String,
}

/// A server cannot see the agent's machine, so it lists every requirement as unverifiable.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Readiness {
    /// `ready`, `unknown` or `needs_setup`.
    pub state: String,
    pub missing: Vec<String>,
    pub unverifiable: Vec<String>,
    pub blocked_on: Vec<String>,
    pub checked_locally: bool,
    pub probed: bool,
    pub ready: bool,
}
