//! The key that signs a tenant's activations.

use serde::{Deserialize, Serialize};
use skillyard_domain::TenantId;
use skillyard_signing::KeyChain;
use utoipa::ToSchema;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TenantKeys {
    pub tenant: TenantId,
    pub keys: KeyChain,
}
