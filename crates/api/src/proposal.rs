//! Changes that wait for an administrator.

use serde::{Deserialize, Serialize};
use skillyard_domain::{Change, ItemName, ProposalState, RowId, Scope, TokenKind, UserId};
use skillyard_skill::CodeReason;
use utoipa::{IntoParams, ToSchema};

use crate::{Comparison, Diff, Finding, Outcome, Scan, schema};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Proposal {
    pub id: String,
    /// Shared by the proposals of one push, which can be decided together.
    pub push_id: String,
    pub name: ItemName,
    pub scope: Scope,
    /// Whose scope it is, if it is a personal one.
    pub owner: Option<UserId>,
    #[serde(flatten)]
    pub change: Change,
    /// Of the version that it concerns.
    pub number: Option<u32>,
    /// It can be approved only while the name is at this generation.
    pub generation: u64,
    pub state: ProposalState,
    pub author: UserId,
    pub author_kind: TokenKind,
    pub created_at: i64,
    pub decided_by: Option<UserId>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProposalFilter {
    /// List those that are closed too.
    #[serde(default)]
    pub all: bool,
    #[param(value_type = Option<String>)]
    pub push_id: Option<RowId>,
    #[param(value_type = Option<String>)]
    pub scope: Option<Scope>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProposalList {
    /// Those that the caller wrote or oversees, oldest first.
    pub proposals: Vec<Proposal>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct QueueFilter {
    /// List what is closed, in place of what is open.
    #[serde(default)]
    pub closed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReviewQueue {
    /// Newest first.
    pub pushes: Vec<QueuedPush>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct QueuedPush {
    pub id: String,
    /// How many of its proposals match.
    pub count: u64,
    /// The first five of those.
    pub first: Vec<Proposal>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProposalDetail {
    #[serde(flatten)]
    pub proposal: Proposal,
    /// From what was live when it was proposed to what would be.
    pub diff: Diff,
    /// What makes the proposed version code.
    #[schema(value_type = Vec<schema::CodeReason>)]
    pub code: Vec<CodeReason>,
    /// In the proposed version, by today's rules.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// None unless the tenant's own scanner was asked about that version.
    pub scan: Option<Scan>,
    /// None unless it puts one version of a skill in the place of another.
    pub comparison: Option<Comparison>,
    /// Oldest first.
    pub comments: Vec<Comment>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Comment {
    pub author: UserId,
    pub author_kind: TokenKind,
    pub text: String,
    pub created_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewComment {
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Approve,
    Reject,
    /// By its author.
    Withdraw,
    /// By the person whose saved login proposed it. It takes effect if they may make that change,
    /// and else stays open as their own proposal.
    Confirm,
}

/// One ruling on any number of proposals, all or nothing.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    pub ruling: Ruling,
    /// Each is the id of a proposal, or of a push, which stands for those of it that are open.
    pub ids: Vec<RowId>,
    #[serde(default)]
    pub comment: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    #[serde(flatten)]
    pub proposal: Proposal,
    /// What an approval or a confirmation did.
    pub outcome: Option<Outcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Decisions {
    pub proposals: Vec<Decision>,
}
