//! Scopes that follow a source outside the registry.

use serde::{Deserialize, Serialize};
use skillyard_domain::{ItemName, MirrorId, Timestamp};
use skillyard_skill::{Digest, VersionId};
use utoipa::ToSchema;

use crate::Refused;

/// Every setting of a mirror. It has no `Debug`, since it may hold secrets.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetMirror {
    /// Such as `github:owner/repo`, `git+https://…`, `clawhub:slug` or `skillyard+https://…#org`.
    pub source: String,
    /// Take only the skills that match one of these. Empty takes all.
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Sync at once, and then this many seconds after each sync. Without it, only on demand.
    pub interval_s: Option<u32>,
    /// Let changes with no code go live unreviewed.
    #[serde(default)]
    pub recipes_go_live: bool,
    /// Without it the stored one stays, unless the source is now at another origin.
    pub credential: Option<MirrorCredential>,
    #[serde(default)]
    pub forget_credential: bool,
    /// Trust the key that another Skillyard shows at the next sync, in place of the pinned one.
    #[serde(default)]
    pub forget_key: bool,
}

impl SetMirror {
    pub fn rules(&self) -> MirrorRules {
        MirrorRules {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            interval_s: self.interval_s,
            recipes_go_live: self.recipes_go_live,
        }
    }
}

/// A token, or with `user`, a password.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MirrorCredential {
    pub user: Option<String>,
    pub secret: String,
}

/// What a mirror takes, and when. A stored format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct MirrorRules {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub interval_s: Option<u32>,
    pub recipes_go_live: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MirrorInfo {
    pub id: MirrorId,
    /// Without any secret that it was written with.
    pub source: String,
    pub has_credential: bool,
    /// The fingerprint of the key with which another Skillyard must sign.
    #[schema(value_type = Option<String>)]
    pub pinned_key: Option<Digest>,
    #[serde(flatten)]
    pub rules: MirrorRules,
    /// A sync is under way, or has been asked for.
    pub syncing: bool,
    pub next_sync_at: Option<Timestamp>,
    pub last_sync: Option<SyncReport>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MirrorList {
    pub mirrors: Vec<MirrorInfo>,
    pub next_offset: Option<u64>,
}

/// How things stood when a sync ended. A stored format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct SyncReport {
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    /// Why it took nothing.
    pub error: Option<SyncError>,
    /// Versions that this mirror holds, and its upstream has recalled.
    pub recalled: Vec<UpstreamRecall>,
    /// How many proposals it opened.
    pub proposed: u64,
    /// How many recipes went live.
    pub activated: u64,
    pub unchanged: u64,
    /// The size of the wanted skills that it downloaded.
    pub fetched_bytes: u64,
    /// How many proposals were open, those of earlier syncs too.
    pub waiting: u64,
    /// Names all of those.
    pub push_id: Option<String>,
    pub refused: Vec<Refused>,
    /// What is live here, and no longer comes from the source.
    pub missing: Vec<ItemName>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SyncError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UpstreamRecall {
    /// In its portable form.
    pub name: String,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub reason: String,
    /// It is still served here.
    pub live: bool,
}
