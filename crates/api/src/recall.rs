//! Taking a version back.

use serde::{Deserialize, Serialize};
use skillyard_domain::Scope;
use skillyard_skill::VersionId;
use utoipa::ToSchema;

/// A client takes this version out of its folders, if it got it from that scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Recalled {
    pub scope: Scope,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub reason: String,
}
