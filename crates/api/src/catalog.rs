//! What a person browses: a view with nothing left out, and what is known of one skill.

use serde::{Deserialize, Serialize};
use skillyard_domain::{ItemName, Scope};
use skillyard_skill::{CodeReason, SkillName, Traits, Unprobed, Warning};
use utoipa::{IntoParams, ToSchema};

use crate::{Finding, Summary, schema};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CatalogFilter {
    /// The entries of this scope alone, as they stand in the whole view.
    #[param(value_type = Option<String>)]
    pub within: Option<Scope>,
    /// The members of this collection alone.
    #[param(value_type = Option<String>)]
    pub collection: Option<SkillName>,
    /// Only skills whose name holds this text, members of collections included.
    pub contains: Option<String>,
    /// Only skills with this tag, in any letter case, members of collections included.
    pub tag: Option<String>,
    /// `ready`, `needs_setup` or `gpu`, members of collections included.
    #[param(value_type = Option<String>)]
    pub readiness: Option<ReadinessFilter>,
}

/// By what a skill declares, since a server sees no agent's machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadinessFilter {
    /// It is ready on any machine.
    Ready,
    NeedsSetup,
    Gpu,
}

impl ReadinessFilter {
    pub fn admits(self, traits: &Traits) -> bool {
        let needs = &traits.needs;
        match self {
            Self::Ready => needs.judge(&Unprobed).is_ready(),
            Self::NeedsSetup => !Self::Ready.admits(traits),
            Self::Gpu => needs.requirements.iter().any(|need| need == "gpu"),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CatalogPage {
    /// Collections first, then skills by name, with what is shadowed or switched off.
    pub entries: Vec<CatalogEntry>,
    /// Of entries, on all pages.
    pub total: u64,
    /// The view's scopes, whatever the filter.
    pub scopes: Vec<Tally>,
    /// The view's commonest tags, in lower case.
    pub tags: Vec<Tally>,
    /// The newest drafts that the caller sees, of those that are newer than what is live.
    pub drafts: Vec<DraftInfo>,
    /// Names that a recall has left with nothing live.
    pub recalled: Vec<EmptiedName>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CatalogEntry {
    #[serde(flatten)]
    pub summary: Summary,
    /// How many skills a collection has.
    pub members: Option<u64>,
}

/// How many skills a scope or a tag has.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Tally {
    pub name: String,
    pub skills: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DraftInfo {
    pub scope: Scope,
    /// In its portable form.
    pub name: ItemName,
    pub number: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EmptiedName {
    pub scope: Scope,
    /// In its portable form.
    pub name: ItemName,
}

/// What today's rules say of one version.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Checks {
    /// What makes it code.
    #[schema(value_type = Vec<schema::CodeReason>)]
    pub code: Vec<CodeReason>,
    #[schema(value_type = Vec<schema::Warning>)]
    pub warnings: Vec<Warning>,
    pub findings: Vec<Finding>,
}

/// The uses of a name, by everyone and in any version.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Uses {
    /// Each of the last 30 days, by UTC, oldest first.
    pub days: Vec<DayOfUse>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DayOfUse {
    /// When it began.
    pub at: i64,
    pub loads: i64,
    pub installs: i64,
}
