//! Where jobs run, and how much of that a project or an agent may use.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillyard_domain::{BudgetHolder, ProjectId, ProviderId, ProviderKind, TenantId};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct SetProvider {
    pub kind: ProviderKind,
    /// Those that may run jobs on it.
    #[serde(default)]
    pub projects: BTreeSet<ProjectId>,
    #[serde(flatten)]
    pub limits: ProviderLimits,
    /// The fields of its kind. An unknown one is refused.
    #[serde(flatten)]
    #[schema(value_type = Object)]
    pub settings: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ProviderLimits {
    /// How many it has for all its jobs together.
    pub gpus: u32,
    /// Jobs at a time, of all its projects. Without it, 8 for `local` and `ssh`, else 64.
    pub max_concurrent: Option<u32>,
    /// For one job, like the three that follow.
    pub max_cpus: Option<u32>,
    pub max_memory_mb: Option<u64>,
    pub max_gpus: Option<u32>,
    pub max_timeout_s: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ForTenant {
    /// For the operator: the tenant whose `local` provider this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<TenantId>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProviderInfo {
    pub id: ProviderId,
    pub kind: ProviderKind,
    pub projects: BTreeSet<ProjectId>,
    #[serde(flatten)]
    pub limits: ProviderLimits,
    /// Those of its kind, without credentials.
    #[schema(value_type = Object)]
    pub settings: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProviderList {
    pub providers: Vec<ProviderInfo>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProviderProbe {
    pub ready: bool,
    /// What was found, or what went wrong.
    pub message: String,
}

/// What a project can run jobs on, and how much.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Compute {
    pub providers: Vec<GrantedProvider>,
    pub quota: JobQuota,
    /// Of jobs that ended in the last 30 days, and reserved by those that have not ended.
    pub used_gpu_hours: f64,
    pub budgets: Vec<Budget>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct GrantedProvider {
    pub id: ProviderId,
    pub kind: ProviderKind,
    #[serde(flatten)]
    pub limits: ProviderLimits,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JobQuota {
    /// Jobs at a time, on all providers.
    pub max_concurrent: u32,
    /// In any 30 days. Without it there is no limit.
    pub gpu_hours: Option<f64>,
}

impl Default for JobQuota {
    fn default() -> Self {
        Self {
            max_concurrent: 16,
            gpu_hours: None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// Of running time.
    pub hours: f64,
    #[serde(default)]
    pub gpu_hours: f64,
}

/// What an agent may run on one provider with nobody's approval.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Budget {
    pub provider: ProviderId,
    pub holder: BudgetHolder,
    pub granted: Allowance,
    /// Spent, or reserved by jobs that have not ended.
    pub used: Allowance,
}
