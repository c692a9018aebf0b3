//! Read-only links.

use serde::{Deserialize, Serialize};
use skillyard_domain::{Scope, UserId};
use utoipa::ToSchema;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLink {
    pub scope: Scope,
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Without it, a day. It never outlasts the token that asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_in_s: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LinkInfo {
    pub id: String,
    pub name: String,
    pub scope: Scope,
    pub created_by: UserId,
    pub created_at: i64,
    pub expires_at: i64,
    /// Exact to a minute.
    pub last_used_at: Option<i64>,
    /// It does not work, because its maker does not administer the scope now.
    pub suspended: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct CreatedLink {
    #[serde(flatten)]
    pub link: LinkInfo,
    /// It holds the secret, and is shown only this once. Empty if a browser showed it instead.
    pub url: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LinkList {
    pub links: Vec<LinkInfo>,
    pub next_offset: Option<u64>,
}
