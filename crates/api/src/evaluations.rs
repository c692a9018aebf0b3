//! Evaluations and the ratchet.

use serde::{Deserialize, Serialize};
pub use skillyard_domain::EvaluationRun;
use skillyard_domain::{ContextTokens, ProviderId, QualifiedName, RowId};
use utoipa::ToSchema;

/// The code of a refusal, and of a warning, that the ratchet holds a version back.
pub const RATCHET_HOLD: &str = "ratchet_hold";

/// A rule that is left out stays as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SetRules {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_reviewer: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ratchet: Option<bool>,
}

/// It names a skill or a proposal.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evaluate {
    /// In the project's view. Its live version is scored.
    pub skill: Option<QualifiedName>,
    /// The live version and the proposed one are scored, both by the live one's evaluations.
    pub proposal: Option<RowId>,
    /// Without it, one of the project's that has what each evaluation needs.
    pub provider: Option<ProviderId>,
}

/// A proposed version beside the live one.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    pub tokens: ContextTokens,
    /// The names of the live version's.
    pub evaluations: Vec<String>,
    /// Every run on these two versions, oldest first.
    pub runs: Vec<EvaluationRun>,
    /// Why the ratchet holds it back, which is nothing if it passes. None where it does not apply.
    pub ratchet: Option<Vec<String>>,
}
