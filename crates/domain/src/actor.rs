//! Who is calling.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AgentId, ItemName, ProjectId, UserId, text::words};

words!(
    /// A user's standing in a project, weakest first.
    Role, "role" { Viewer = "viewer", Member = "member", Admin = "admin" }
);

words!(
    /// Who holds a token.
    TokenKind, "token kind" {
        /// Reads and proposes; never makes anything live.
        Agent = "agent",
        /// What `skillyard login` saves. An agent may use it too, so it reads and proposes, and
        /// the person confirms each change in a browser.
        Login = "login",
        /// A service account's. Acts directly, with at most a member's rights.
        Service = "service",
        /// Acts with all the rights of its user.
        Human = "human",
        /// An identity provider's. Creates and disables users, and does nothing else.
        Scim = "scim",
        /// No token: the registry itself, as it syncs a mirror. It never makes code live.
        Mirror = "mirror",
    }
);

impl TokenKind {
    /// Whether what it writes may be a model's work, with no person having seen it.
    pub fn only_proposes(self) -> bool {
        matches!(self, Self::Agent | Self::Login)
    }
}

words!(
    /// How a token is presented.
    TokenForm, "token form" {
        /// An opaque secret.
        Api = "api",
        /// Short-lived JWTs, renewed by a refresh token.
        SignIn = "sign_in",
        /// A cookie.
        Browser = "browser",
        /// Short-lived JWTs, given in exchange for a workload's own.
        Trust = "trust",
        /// A secret in the path of a read-only link, and nowhere else.
        Link = "link",
    }
);

/// A user with the rights that they hold now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct User {
    pub id: UserId,
    /// Administers the tenant.
    pub admin: bool,
    /// Creates tenants, and gains no sight into them by that.
    pub operator: bool,
    /// A service account, and no person.
    pub service: bool,
    /// None of their tokens works.
    pub disabled: bool,
    pub roles: BTreeMap<ProjectId, Role>,
}

/// What a token is limited to, below the rights of its user. The default is no limit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    pub read_only: bool,
    /// Only these projects and their agents, with `org` and `builtin` to read.
    pub projects: Option<BTreeSet<ProjectId>>,
    /// Only these names, in any scope. Empty allows none.
    #[serde(deserialize_with = "portable_names")]
    #[schema(value_type = Option<Vec<String>>)]
    pub skills: Option<BTreeSet<String>>,
    /// The agent in whose scope it may propose.
    pub agent: Option<AgentId>,
}

fn portable_names<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<BTreeSet<String>>, D::Error> {
    let names = Option::<Vec<ItemName>>::deserialize(from)?;
    Ok(names.map(|names| names.iter().map(ItemName::key).collect()))
}

impl Bounds {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }

    pub fn admits_project(&self, project: &ProjectId) -> bool {
        self.projects
            .as_ref()
            .is_none_or(|only| only.contains(project))
    }

    /// By the portable form of a name.
    pub fn admits_skill(&self, key: &str) -> bool {
        self.skills.as_ref().is_none_or(|only| only.contains(key))
    }

    /// These bounds, with whatever they leave open taken from `parent`.
    #[must_use]
    pub fn inheriting(self, parent: &Self) -> Self {
        Self {
            read_only: self.read_only || parent.read_only,
            projects: self.projects.or_else(|| parent.projects.clone()),
            skills: self.skills.or_else(|| parent.skills.clone()),
            agent: self.agent.or_else(|| parent.agent.clone()),
        }
    }

    pub fn is_within(&self, parent: &Self) -> bool {
        fn subset<T: Ord>(child: &Option<BTreeSet<T>>, parent: &Option<BTreeSet<T>>) -> bool {
            parent
                .as_ref()
                .is_none_or(|all| child.as_ref().is_some_and(|some| some.is_subset(all)))
        }
        self.read_only >= parent.read_only
            && subset(&self.projects, &parent.projects)
            && subset(&self.skills, &parent.skills)
            && (parent.agent.is_none() || self.agent == parent.agent)
    }
}

/// Such as `read-only; projects docs, lab`.
impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn only(what: &str, allowed: &BTreeSet<impl ToString>) -> String {
            let names: Vec<_> = allowed.iter().map(ToString::to_string).collect();
            if names.is_empty() {
                format!("no {what}")
            } else {
                format!("{what} {}", names.join(", "))
            }
        }
        let parts = [
            self.is_unlimited().then(|| "none".to_owned()),
            self.read_only.then(|| "read-only".to_owned()),
            self.projects.as_ref().map(|ids| only("projects", ids)),
            self.skills.as_ref().map(|names| only("skills", names)),
            self.agent.as_ref().map(|id| format!("agent {id}")),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join("; "))
    }
}

/// A user, calling through one token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor {
    pub user: Arc<User>,
    pub kind: TokenKind,
    pub bounds: Arc<Bounds>,
}

impl Actor {
    /// The registry as it syncs a mirror. It has no role, and sees no project and no person's skills.
    pub fn mirror() -> Self {
        let user = User {
            id: UserId::mirror(),
            admin: false,
            operator: false,
            service: true,
            disabled: false,
            roles: BTreeMap::new(),
        };
        let bounds = Bounds {
            projects: Some(BTreeSet::new()),
            ..Bounds::default()
        };
        Self {
            user: user.into(),
            kind: TokenKind::Mirror,
            bounds: bounds.into(),
        }
    }

    pub fn is_agent(&self) -> bool {
        self.kind == TokenKind::Agent
    }
}

/// What a tenant asks beyond the role table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// New code needs an administrator other than its author, even an administrator's own.
    pub second_reviewer: bool,
    /// An agent's change to a live skill must keep every score, and cost less context.
    #[serde(default)]
    pub ratchet: bool,
}
