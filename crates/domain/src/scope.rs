//! Where a skill lives.

use std::{fmt, str::FromStr};

use crate::{
    AgentId, MirrorId, ProjectId, UserId,
    text::{ParseError, text_form},
};

/// A scope as a caller names it, in the order in which one shadows the next.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Builtin,
    Org,
    Agent(AgentId),
    Project(ProjectId),
    Personal,
    Mirror(MirrorId),
}

/// A scope as it is stored: `personal` is bound to its owner, and an agent to its project.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScopeId {
    Builtin,
    Org,
    Agent { project: ProjectId, agent: AgentId },
    Project(ProjectId),
    Personal(UserId),
    Mirror(MirrorId),
}

impl ScopeId {
    /// The project that owns it, if one does.
    pub fn project(&self) -> Option<&ProjectId> {
        match self {
            Self::Project(project) | Self::Agent { project, .. } => Some(project),
            _ => None,
        }
    }

    /// What its users call it.
    pub fn name(&self) -> Scope {
        match self {
            Self::Builtin => Scope::Builtin,
            Self::Org => Scope::Org,
            Self::Agent { agent, .. } => Scope::Agent(agent.clone()),
            Self::Project(project) => Scope::Project(project.clone()),
            Self::Personal(_) => Scope::Personal,
            Self::Mirror(mirror) => Scope::Mirror(mirror.clone()),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin => f.write_str("builtin"),
            Self::Org => f.write_str("org"),
            Self::Agent(agent) => write!(f, "agent:{agent}"),
            Self::Project(project) => write!(f, "project:{project}"),
            Self::Personal => f.write_str("personal"),
            Self::Mirror(mirror) => write!(f, "mirror:{mirror}"),
        }
    }
}

impl fmt::Display for ScopeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Personal(owner) => write!(f, "personal:{owner}"),
            Self::Agent { project, agent } => write!(f, "agent:{project}/{agent}"),
            shared => shared.name().fmt(f),
        }
    }
}

impl FromStr for Scope {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match (text, text.split_once(':')) {
            (_, Some(("project", project))) => project.parse().map(Self::Project),
            (_, Some(("agent", agent))) => agent.parse().map(Self::Agent),
            (_, Some(("mirror", mirror))) => mirror.parse().map(Self::Mirror),
            ("builtin", _) => Ok(Self::Builtin),
            ("org", _) => Ok(Self::Org),
            ("personal", _) => Ok(Self::Personal),
            _ => Err(ParseError::new(
                text,
                "scope",
                "use personal, project:ID, agent:ID, mirror:ID, org or builtin",
            )),
        }
    }
}

impl FromStr for ScopeId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if let Some(owner) = text.strip_prefix("personal:") {
            return owner.parse().map(Self::Personal);
        }
        if let Some((project, agent)) = text
            .strip_prefix("agent:")
            .and_then(|ids| ids.split_once('/'))
        {
            return Ok(Self::Agent {
                project: project.parse()?,
                agent: agent.parse()?,
            });
        }
        match text.parse()? {
            Scope::Builtin => Ok(Self::Builtin),
            Scope::Org => Ok(Self::Org),
            Scope::Mirror(mirror) => Ok(Self::Mirror(mirror)),
            Scope::Project(project) => Ok(Self::Project(project)),
            Scope::Personal | Scope::Agent(_) => {
                Err(ParseError::new(text, "scope", "it names no owner"))
            }
        }
    }
}

text_form!(Scope);
text_form!(ScopeId);
