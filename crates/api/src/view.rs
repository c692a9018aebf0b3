//! What an agent sees.

use serde::{Deserialize, Serialize};
use skillyard_domain::{AgentId, Level, Names, ProjectId, QualifiedName, Scope, Switch, TenantId};
use skillyard_skill::{Digest, SkillName, SkillPath, VersionId};
use utoipa::{IntoParams, ToSchema};

use crate::{Detail, Recalled};

/// The most characters that a load or a read returns at once, its marker included.
pub const MAX_EXCERPT_CHARS: usize = 50_000;

/// Where the caller stands. Every route of the view takes these in its query.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Viewpoint {
    /// The project whose skills join the built-in, org and personal ones.
    #[param(value_type = Option<String>)]
    pub project: Option<ProjectId>,
    /// The agent whose skills join them too. Without it, the one that the token is bound to.
    #[param(value_type = Option<String>)]
    pub agent: Option<AgentId>,
    /// `shadow` or `qualify`.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    pub names: Names,
    /// Look at this scope alone.
    #[param(value_type = Option<String>)]
    pub scope: Option<Scope>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListFilter {
    /// List the members of this collection alone.
    #[param(value_type = Option<String>)]
    pub collection: Option<SkillName>,
    /// List the members of every collection too, as a scope's own list always does.
    #[serde(default)]
    pub members: bool,
    /// List what is shadowed or switched off too.
    #[serde(default)]
    pub hidden: bool,
}

/// How an entry stands in the view that it was listed from.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Standing {
    /// Its bare name would be refused, or would mean another.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_scope: bool,
    /// The scopes whose namesakes it hides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shadows: Vec<Scope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadowed_by: Option<Scope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switched_off: Option<SwitchedOff>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SwitchedOff {
    pub level: Level,
    pub state: Switch,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetSwitch {
    /// With its scope, as in `org/pdf` or `project:lab/collection:bio`.
    pub name: QualifiedName,
    /// `tenant`, `project:ID`, or `user:ID` with one's own id.
    pub level: Level,
    /// Null leaves it to the levels above.
    #[serde(deserialize_with = "Option::deserialize")]
    pub state: Option<Switch>,
}

/// As much of a text as fits.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Excerpt {
    /// If it is cut, it ends with a marker that says so.
    pub content: String,
    pub truncated: bool,
    /// In characters: the `offset` to go on from.
    pub next_offset: Option<u64>,
}

impl Excerpt {
    /// Left free in a piece that is cut, for the marker.
    pub const MARKER_CHARS: usize = 80;

    /// What a piece that is cut ends with.
    pub fn marker(next_offset: usize) -> String {
        format!("\n… [truncated; go on with offset {next_offset}]")
    }
}

/// A skill as an agent loads it: its `SKILL.md`, then each file that it marks under `auto_load`.
/// For a collection, its guide.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Loaded {
    #[serde(flatten)]
    pub detail: Detail,
    #[serde(flatten)]
    pub excerpt: Excerpt,
}

/// One file of a skill. If it is `binary`, the content describes it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FileText {
    pub name: QualifiedName,
    #[schema(value_type = String)]
    pub path: SkillPath,
    pub size: u64,
    #[schema(value_type = String)]
    pub sha256: Digest,
    pub binary: bool,
    #[serde(flatten)]
    pub excerpt: Excerpt,
}

/// The skills of a view that hold Python, at one moment.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Imports {
    pub tenant: TenantId,
    pub skills: Vec<Importable>,
    pub recalled: Vec<Recalled>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Importable {
    #[schema(value_type = String)]
    pub name: SkillName,
    pub scope: Scope,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub number: u32,
    #[schema(value_type = Option<String>)]
    pub collection: Option<SkillName>,
    pub has_kernel: bool,
}
