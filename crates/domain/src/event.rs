//! What the log records. These types are a stored format: add to them, and change nothing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skillyard_skill::{Digest, SkillName, VersionId};

use crate::{
    AgentId, Bounds, ItemName, Level, MirrorId, ProjectId, ProposalState, Role, Rules, Scope,
    ScopeId, Source, Switch, Tag, TenantId, Timestamp, TokenForm, TokenKind, UserId, text::words,
};

/// One entry of a tenant's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub tenant: TenantId,
    pub epoch: i64,
    pub sequence: i64,
    pub at: Timestamp,
    pub origin: Origin,
    pub event: Event,
}

impl Record {
    pub const FORMAT: u32 = 1;
}

/// Who caused an event, and how.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub user: UserId,
    pub kind: TokenKind,
    pub token_id: Option<String>,
    pub channel: Channel,
    pub request_id: Option<String>,
}

impl Origin {
    /// How the log names what is done for `user` on the server's own machine.
    pub fn of_operator(user: UserId) -> Self {
        Self {
            user,
            kind: TokenKind::Human,
            token_id: None,
            channel: Channel::Operator,
            request_id: None,
        }
    }
}

words!(
    /// The way by which a change came in.
    Channel, "channel" {
        Api = "api",
        Cli = "cli",
        /// A model, through the MCP server.
        Mcp = "mcp",
        /// A model, through the Python package's `Host`.
        Python = "python",
        /// A page, such as the one that confirms a change.
        Web = "web",
        /// An identity provider.
        Scim = "scim",
        /// Git, and the agents that clone with it.
        Git = "git",
        /// ClawHub's client.
        ClawHub = "clawhub",
        /// A mirror, as it syncs.
        Mirror = "mirror",
        /// Whoever holds a read-only link.
        Link = "link",
        /// The operator, or the first start, acting from outside the tenant.
        Operator = "operator",
    }
);

impl Channel {
    /// Whether a model is calling, so that any token has only an agent's rights.
    pub fn is_a_models(self) -> bool {
        matches!(self, Self::Mcp | Self::Python)
    }
}

#[derive(
    Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    TenantCreated,
    /// By the operator. No credential works until it is resumed.
    TenantSuspended,
    TenantResumed,
    /// In the operator's own log, since the other's is gone.
    TenantErased {
        id: TenantId,
    },
    /// The first event of a new epoch. Whatever followed the backup is lost.
    Restored {
        backup_at: Timestamp,
        tokens_kept: bool,
    },
    UserCreated {
        user: UserId,
        admin: bool,
        operator: bool,
        service: bool,
    },
    /// What the user is from now on.
    UserChanged {
        user: UserId,
        admin: bool,
        disabled: bool,
    },
    AgentCreated {
        agent: AgentId,
        project: ProjectId,
    },
    ProjectCreated {
        project: ProjectId,
    },
    MirrorCreated {
        mirror: MirrorId,
    },
    MirrorRemoved {
        mirror: MirrorId,
    },
    /// No role means that the user left the project.
    MemberChanged {
        project: ProjectId,
        user: UserId,
        role: Option<Role>,
    },
    TokenCreated {
        token_id: String,
        user: UserId,
        kind: TokenKind,
        form: TokenForm,
        bounds: Bounds,
        expires_at: Option<Timestamp>,
    },
    TokenRevoked {
        token_id: String,
    },
    /// A key that signs JWTs was made, and those before it were given an end.
    KeyRotated {
        key_id: String,
    },
    RulesChanged {
        rules: Rules,
    },
    /// Any other setting, such as `sign_in`, `webhook` or `quota`. `value` never holds a secret,
    /// and is none if the setting was removed.
    SettingChanged {
        setting: String,
        id: Option<String>,
        value: Option<String>,
    },
    /// An attempt at a change. `omitted` counts the actor's earlier ones that were not logged.
    Refused {
        method: String,
        path: String,
        status: u16,
        code: String,
        omitted: u64,
    },
    /// No state leaves it to the levels above.
    SwitchSet {
        level: Level,
        scope: Scope,
        name: ItemName,
        state: Option<Switch>,
    },
    /// A version was stored without going live.
    DraftStored {
        scope: ScopeId,
        name: ItemName,
        version_id: VersionId,
    },
    PointerMoved(Box<Move>),
    /// `reach` is a project with its agents, or `org` for the whole tenant.
    RecallChanged {
        reach: ScopeId,
        name: ItemName,
        version_id: VersionId,
        state: RecallState,
        reason: String,
    },
    /// What a `RecallChanged` means for one name that has the version.
    VersionRecallChanged {
        scope: ScopeId,
        name: ItemName,
        version_id: VersionId,
        state: RecallState,
        reason: String,
        /// Who sent it, if it is a draft there.
        draft_of: Option<BTreeSet<UserId>>,
    },
    /// A name that a recall left empty no longer shadows its namesakes.
    NameCleared {
        scope: ScopeId,
        name: ItemName,
    },
    TagMoved {
        scope: ScopeId,
        name: ItemName,
        tag: Tag,
        version_id: Option<VersionId>,
    },
    ProposalChanged {
        scope: ScopeId,
        name: ItemName,
        proposal_id: String,
        /// Shared by the proposals of one push.
        push_id: String,
        author: UserId,
        state: ProposalState,
    },
    ProposalCommented {
        scope: ScopeId,
        name: ItemName,
        proposal_id: String,
        author: UserId,
    },
}

impl Event {
    /// Every `type` that there is.
    pub const KINDS: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    /// Its `type`.
    pub fn kind(&self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub scope: ScopeId,
    pub name: ItemName,
    pub cause: Cause,
    pub from: Option<VersionId>,
    pub to: Option<VersionId>,
    pub generation: u64,
    pub collection: Option<SkillName>,
    /// The name at the other end of a rename.
    pub other_name: Option<ItemName>,
    /// The proposal that this move approved.
    pub proposal_id: Option<String>,
    pub source: Option<Source>,
    /// The scope that the version was promoted from.
    pub promoted_from: Option<ScopeId>,
    /// For a move that an import replays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Imported>,
}

/// Who made a move elsewhere, and when, as an archive says.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    pub at: Timestamp,
    pub user: UserId,
    pub kind: TokenKind,
    pub channel: Channel,
}

words!(
    /// Where a recall stands.
    RecallState, "recall state" {
        Recalled = "recalled",
        Lifted = "lifted",
        /// Its bytes are erased, so it stays recalled.
        Purged = "purged",
    }
);

impl Move {
    /// Names the move to callers. A sequence would tell them how much happened out of their sight.
    pub fn id(&self, at: Timestamp) -> String {
        let unique = format!(
            "{}/{}/{}/{at}",
            self.scope,
            self.name.key(),
            self.generation
        );
        format!("{:.32}", Digest::of(unique.as_bytes()).to_string())
    }
}

words!(
    /// Why a pointer moved.
    Cause, "cause" {
        /// A push to a name that had nothing live.
        Installed = "installed",
        /// A push over a live version.
        Upgraded = "upgraded",
        /// A stored version was activated.
        Published = "published",
        RolledBack = "rolled_back",
        Deleted = "deleted",
        Renamed = "renamed",
        /// The live version was recalled.
        Recalled = "recalled",
    }
);
