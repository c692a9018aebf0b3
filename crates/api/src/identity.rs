//! Tenants, users, projects, members and tokens.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skillyard_domain::{
    AgentId, Bounds, ItemName, ProjectId, Role, TenantId, TokenForm, TokenKind, UserId,
};
use utoipa::ToSchema;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WhoAmI {
    pub tenant: TenantId,
    pub user: UserId,
    pub kind: TokenKind,
    pub token_id: String,
    pub admin: bool,
    pub operator: bool,
    /// The user is a service account.
    pub service: bool,
    pub bounds: Bounds,
    /// When the token ends.
    pub expires_at: Option<i64>,
}

impl WhoAmI {
    /// A model's work is not its user's, nor the other way round.
    pub fn wrote(&self, author: &UserId, kind: TokenKind) -> bool {
        *author == self.user && (kind == TokenKind::Agent) == (self.kind == TokenKind::Agent)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NewTenant {
    pub id: TenantId,
    /// Its first user, who administers it.
    pub admin: UserId,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TenantList {
    pub tenants: Vec<TenantInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TenantInfo {
    pub id: TenantId,
    pub state: TenantState,
    /// When it was created, suspended or erased.
    pub since: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TenantState {
    Active,
    Suspended,
    /// It no longer exists, and its rows and blobs are being deleted.
    Erasing,
    Erased,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct TenantChange {
    pub suspended: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub id: UserId,
    /// Make them an administrator of the tenant.
    #[serde(default)]
    pub admin: bool,
    /// Make a service account, which the caller owns, and no person.
    #[serde(default)]
    pub service: bool,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admin: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disabled: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Offboard {
    /// The person who takes over.
    pub to: UserId,
}

/// What one call moved.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Offboarded {
    pub user: UserId,
    pub to: UserId,
    /// The projects that the user was taken out of.
    pub left: Vec<ProjectId>,
    /// Those of them that the successor now administers.
    pub administers: Vec<ProjectId>,
    pub service_accounts: Vec<UserId>,
}

/// A limit that is left out is that of the token that asks.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    pub kind: TokenKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_in_s: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only: Option<bool>,
    /// Only these projects and their agents, with `org` and `builtin` to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects: Option<BTreeSet<ProjectId>>,
    /// Only these names, in any scope. Empty allows none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills: Option<BTreeSet<ItemName>>,
    /// The agent in whose scope it may propose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentId>,
    /// A service account to make it for, in place of the caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<UserId>,
}

/// A new tenant, user or token, with a secret that is shown only this once.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Issued {
    pub id: String,
    pub token: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UserList {
    pub users: Vec<UserInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UserInfo {
    pub id: UserId,
    pub admin: bool,
    pub operator: bool,
    pub service: bool,
    pub disabled: bool,
    /// Who answers for a service account.
    pub owner: Option<UserId>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NewProject {
    pub id: ProjectId,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProjectList {
    pub projects: Vec<ProjectInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProjectInfo {
    pub id: ProjectId,
    /// The caller's role in it.
    pub role: Role,
}

/// An agent with a scope of its own, and the project that owns it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AgentInfo {
    pub id: AgentId,
    pub project: ProjectId,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AgentList {
    pub agents: Vec<AgentInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SetMember {
    pub role: Role,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MemberList {
    pub members: Vec<Member>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub user: UserId,
    pub role: Role,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TokenList {
    pub tokens: Vec<TokenInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TokenInfo {
    pub id: String,
    pub user: UserId,
    pub name: String,
    pub kind: TokenKind,
    pub form: TokenForm,
    pub bounds: Bounds,
    /// The token that it was delegated from, and ends with.
    pub parent: Option<String>,
    pub created_at: i64,
    pub expires_at: Option<i64>,
    /// Exact to a minute.
    pub last_used_at: Option<i64>,
}
