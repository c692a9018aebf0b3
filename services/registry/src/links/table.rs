//! What a link has beyond its row of `tokens`.

use sea_orm::entity::prelude::*;
use skillyard_db::{Text, tenant_table};
use skillyard_domain::{ScopeId, TenantId};
use skillyard_skill::Digest;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "links")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    /// Its token's.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub secret_hash: Text<Digest>,
    pub scope: Text<ScopeId>,
}

tenant_table!();
