//! Which version is on which machine.

use serde::{Deserialize, Serialize};
use skillyard_domain::{Channel, ItemName, Scope, TenantId, UserId, VersionRef};
use skillyard_skill::VersionId;
use utoipa::{IntoParams, ToSchema};

use crate::Recalled;

/// All that one machine holds from one tenant. It replaces the machine's report before it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MachineReport {
    /// Where the skills came from, which must be the token's tenant.
    pub tenant: TenantId,
    pub host: String,
    pub folders: Vec<FolderReport>,
}

impl MachineReport {
    /// Of a host name or a folder.
    pub const MAX_LABEL_CHARS: usize = 256;
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FolderReport {
    pub folder: String,
    pub skills: Vec<ReportedSkill>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReportedSkill {
    pub name: ItemName,
    pub scope: Scope,
    #[schema(value_type = String)]
    pub version_id: VersionId,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReportAnswer {
    /// What the machine holds and must give up.
    pub recalled: Vec<Recalled>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct InventoryFilter {
    pub name: Option<ItemName>,
    pub scope: Option<Scope>,
    /// A number or an id.
    pub version: Option<VersionRef>,
    /// Only copies of recalled versions.
    pub unreached: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct InventoryList {
    pub holders: Vec<InventoryHolder>,
    pub next_offset: Option<u64>,
}

/// A machine that reports, or one fetch by another kind of client.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct InventoryHolder {
    pub user: UserId,
    /// `cli` for a machine.
    #[schema(value_type = String)]
    pub channel: Channel,
    /// Of the machine, or of the token or link that fetched.
    pub id: String,
    pub host: Option<String>,
    pub seen_at: i64,
    pub skills: Vec<HeldCopy>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct HeldCopy {
    pub name: String,
    pub scope: Scope,
    pub number: u32,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub folder: Option<String>,
    pub state: CopyState,
    /// Of the recall.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CopyState {
    Recalled,
    /// Nothing is live under its name.
    Withdrawn,
    /// Another version is live.
    Behind,
    Live,
}
