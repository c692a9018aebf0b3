//! Changes, as the feed and webhooks tell them.

use std::{collections::BTreeSet, fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::IntoDeserializer};
use skillyard_domain::{Cause, ItemName, Scope, Tag, TenantId, TokenKind, UserId};
use skillyard_skill::VersionId;
use utoipa::ToSchema;

/// Gives an enum of plain words its JSON form as text too.
macro_rules! spelled_as_in_json {
    ($($type:ty),+) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }

        impl FromStr for $type {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::deserialize(text.into_deserializer())
            }
        }
    )+};
}

spelled_as_in_json!(NoticeKind, WebhookFormat);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub enum NoticeKind {
    #[serde(rename = "pointer.moved")]
    PointerMoved,
    #[serde(rename = "tag.moved")]
    TagMoved,
    #[serde(rename = "draft.stored")]
    DraftStored,
    #[serde(rename = "proposal.opened")]
    ProposalOpened,
    #[serde(rename = "proposal.approved")]
    ProposalApproved,
    #[serde(rename = "proposal.rejected")]
    ProposalRejected,
    #[serde(rename = "proposal.withdrawn")]
    ProposalWithdrawn,
    #[serde(rename = "proposal.superseded")]
    ProposalSuperseded,
    #[serde(rename = "proposal.commented")]
    ProposalCommented,
    #[serde(rename = "version.recalled")]
    VersionRecalled,
    #[serde(rename = "version.purged")]
    VersionPurged,
    #[serde(rename = "recall.lifted")]
    RecallLifted,
}

/// A change, as the feed and webhooks tell it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Notice {
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    pub at: i64,
    pub tenant: TenantId,
    pub scope: Scope,
    /// Whose `personal` scope it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<UserId>,
    pub name: ItemName,
    pub actor: UserId,
    pub actor_kind: TokenKind,
    #[serde(flatten)]
    pub detail: NoticeDetail,
}

/// What only some kinds of notice have, and only some callers are told.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NoticeDetail {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// What is now live, tagged, stored or recalled. Absent if a pointer or tag now names nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub version_id: Option<VersionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub previous_version_id: Option<VersionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<u64>,
    /// The name at the other end of a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_name: Option<ItemName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promoted_from: Option<Scope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<Tag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal_id: Option<String>,
    /// Shared by the proposals of one push.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub push_id: Option<String>,
    /// Who made the proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<UserId>,
    /// Why the version was recalled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The names of the feed's server-sent events.
pub mod feed_event {
    /// Comes first, with an id to resume from.
    pub const READY: &str = "ready";
    /// Comes in place of `ready` if the id given is from another history: changes were missed.
    pub const RESET: &str = "reset";
    /// Its data is a [`Notice`](super::Notice).
    pub const CHANGE: &str = "change";
    /// A switch or a role has changed what the caller may see. It names nothing.
    pub const VIEW: &str = "view";
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookFormat {
    /// One request for each change, in the envelope of Standard Webhooks.
    #[default]
    Standard,
    /// `{"text": …}`, as Slack's incoming webhooks take it; one request for each write.
    Chat,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    pub url: String,
    #[serde(default)]
    pub format: WebhookFormat,
    /// Only these kinds. The default is all of them or, for `chat`, `proposal.opened`.
    pub events: Option<BTreeSet<NoticeKind>>,
    /// Only these scopes. `personal` is the proposals of everyone's.
    pub scopes: Option<BTreeSet<Scope>>,
}

/// A new webhook, with a secret that is shown only this once.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct CreatedWebhook {
    #[serde(flatten)]
    pub webhook: WebhookInfo,
    pub secret: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WebhookList {
    pub webhooks: Vec<WebhookInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WebhookInfo {
    pub id: String,
    /// The URL's scheme, host and port. The rest may be a secret.
    pub origin: String,
    pub format: WebhookFormat,
    pub events: Option<BTreeSet<NoticeKind>>,
    pub scopes: Option<BTreeSet<Scope>>,
    pub created_by: UserId,
    pub created_at: i64,
    pub state: WebhookState,
    pub last_success_at: Option<i64>,
    pub last_error_at: Option<i64>,
    pub last_error: Option<String>,
    /// Changes that wait to be sent, counted among the next 2,000.
    pub backlog: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookState {
    Active,
    /// The last attempt failed, and another will follow.
    Failing,
    /// Nothing is sent until a test succeeds.
    Paused,
}

/// How a test went.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WebhookTest {
    pub delivered: bool,
    pub error: Option<String>,
}
