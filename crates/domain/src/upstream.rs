//! What arrived from a source outside the registry. A stored format.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// No field holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Upstream {
    /// As a user names it, such as `github:owner/repo@main`.
    pub source: String,
    /// What was really fetched.
    pub url: String,
    /// The commit, or the version, that the source's name stood for.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// Of what arrived: `sha256:` and the hash of an archive, or `git:` and a tree's id.
    pub digest: String,
}

/// Where a mirror got a version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Mirrored {
    #[serde(flatten)]
    pub upstream: Upstream,
    /// As the source states it.
    pub licence: Option<String>,
}
