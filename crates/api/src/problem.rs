//! Errors.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The body of every error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// A sentence for people.
    pub error: String,
    /// A stable word for programs.
    pub code: String,
    pub status: u16,
    pub request_id: String,
    /// Each item that stopped a request about several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Refused>,
}

/// Why one item of several was left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Refused {
    pub name: String,
    pub code: String,
    pub message: String,
}

/// The codes that a client acts on.
pub mod code {
    pub const BAD_REQUEST: &str = "bad_request";
    pub const UNAUTHORIZED: &str = "unauthorized";
    pub const FORBIDDEN: &str = "forbidden";
    /// No such project, user, token, proposal, file or route.
    pub const NOT_FOUND: &str = "not_found";
    pub const ALREADY_EXISTS: &str = "already_exists";
    /// The pointer has moved since the generation that the request named.
    pub const CONFLICT: &str = "conflict";
    /// A push named a version that was rolled back from; activating it brings it back.
    pub const ROLLED_BACK: &str = "rolled_back";
    /// The caller's open proposal is not the one that a push amends.
    pub const PROPOSAL_CHANGED: &str = "proposal_changed";
    pub const RECALLED: &str = "recalled";
    pub const TOO_LARGE: &str = "too_large";
    pub const SKILL_NOT_FOUND: &str = "skill_not_found";
    /// With `names=qualify`, several scopes have that bare name.
    pub const AMBIGUOUS_NAME: &str = "ambiguous_name";
    pub const VERSION_NOT_FOUND: &str = "version_not_found";
    /// An install asked for a version that has never been live.
    pub const NEVER_ACTIVE: &str = "never_active";
    pub const NAME_MISMATCH: &str = "name_mismatch";
    pub const NAME_CONFLICT: &str = "skill_name_conflict";
    pub const NO_HISTORY: &str = "skill_no_version_history";
    pub const READ_ONLY: &str = "skill_read_only";
    /// An administrator must do it; the same request with `propose` asks one.
    pub const ADMIN_REQUIRED: &str = "skill_admin_required";
    /// A rollback named a version that is absent or fails its checks.
    pub const WRITE_FAILED: &str = "skill_write_failed";
    /// A saved login may not do it, but its person can, in a browser.
    pub const CONFIRMATION_REQUIRED: &str = "confirmation_required";
    pub const SECOND_REVIEWER: &str = "second_reviewer_required";
    pub const LAST_ADMIN: &str = "last_admin";
    pub const TENANT_SUSPENDED: &str = "tenant_suspended";
    /// It is the operator's own, is not suspended, or has jobs that have not ended.
    pub const TENANT_IN_USE: &str = "tenant_in_use";
    pub const QUOTA_EXCEEDED: &str = "quota_exceeded";
    pub const RATE_LIMITED: &str = "rate_limited";
    pub const BLOB_CORRUPT: &str = "blob_corrupt";
    pub const UNAVAILABLE: &str = "unavailable";
    pub const INTERNAL: &str = "internal";
}
