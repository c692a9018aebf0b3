//! The log, as auditors see it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillyard_domain::{ItemName, UserId};
use utoipa::{IntoParams, ToSchema};

/// Which entries of the log to list. All that are given must hold.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    #[param(value_type = Option<String>)]
    pub actor: Option<UserId>,
    /// An event's `type`, such as `pointer_moved`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Events about the skills of a scope. `personal:USER` names anyone's personal one.
    pub scope: Option<String>,
    /// Events about a skill or collection.
    #[param(value_type = Option<String>)]
    pub name: Option<ItemName>,
    /// At this time or later.
    pub since: Option<i64>,
    /// Before this time.
    pub until: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditPage {
    /// Oldest first. A filter can leave a page empty that is not the last.
    pub events: Vec<AuditEntry>,
    /// The end of the log when this page was read.
    pub head: AuditHead,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AuditHead {
    pub sequence: i64,
    pub hash: String,
}

/// One entry as it is stored, even if it is damaged.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub sequence: i64,
    pub at: i64,
    /// Who caused it and how, read from `record`.
    #[schema(value_type = Option<Object>)]
    pub origin: Value,
    /// What happened, read from `record`.
    #[schema(value_type = Option<Object>)]
    pub event: Value,
    /// With `actor` and `subject`, a column that filters match.
    #[serde(rename = "type")]
    pub kind: String,
    pub actor: String,
    /// `SCOPE/NAME`, with the name in its portable form.
    pub subject: Option<String>,
    /// The text that was hashed.
    pub record: String,
    /// SHA-256 of the 32 bytes of the previous entry's hash and then `record`.
    pub hash: String,
}
