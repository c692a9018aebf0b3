//! Importing an archive.

use serde::{Deserialize, Serialize};
use skillyard_domain::{ItemName, Scope};
use utoipa::{IntoParams, ToSchema};

use crate::Refused;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// Import only this scope of the archive, such as `project:lab` or `personal:ada`.
    pub from: Option<String>,
    /// Where one scope of the archive goes. Without it, each goes to its namesake.
    #[param(value_type = Option<String>)]
    pub scope: Option<Scope>,
    /// Leave out what is refused, and import the rest.
    pub keep_going: bool,
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    pub results: Vec<ImportedItem>,
    /// The projects and agents that were made for it.
    pub created: Vec<String>,
    /// Scopes, names and versions that were left out.
    pub refused: Vec<Refused>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ImportedItem {
    /// With its owner, as in `personal:ada`.
    pub scope: String,
    pub name: ItemName,
    pub state: ImportState,
    pub new_versions: usize,
    /// Shared by the proposals of one scope.
    pub push_id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportState {
    /// Its moves were made again here.
    Replayed,
    /// What the archive has live, or tagged, waits for an administrator.
    Proposed,
    /// What is live here stays. Any new versions are drafts.
    Kept,
}
