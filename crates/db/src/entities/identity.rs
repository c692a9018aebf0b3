//! Tenants and their people.

use sea_orm::entity::prelude::*;
use skillyard_domain::{
    AgentId, Bounds, MirrorId, ProjectId, Role, Rules, TenantId, TokenForm, TokenKind, UserId,
};
use skillyard_skill::Digest;

use crate::{Json, Text};

/// A tenant and the head of its log. Every write locks this row.
pub mod tenant {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "tenants")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        pub epoch: i64,
        pub sequence: i64,
        /// The hash of the last event.
        pub chain: Text<Digest>,
        pub created_at: i64,
        pub suspended_at: Option<i64>,
    }

    impl Model {
        /// An epoch is the time at which the tenant was created, or last restored.
        pub fn restored_at(&self) -> Option<i64> {
            (self.epoch != self.created_at).then_some(self.epoch)
        }
    }

    tenant_table!();
}

/// All that is kept of an erased tenant. The row is the operator's tenant's. The id is never used
/// again, so a late write or a stale cache of the old tenant can never reach a new one.
pub mod erased_tenant {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "erased_tenants")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<TenantId>,
        pub erased_at: i64,
        /// When the last complete deletion of its rows and blobs began.
        pub swept_at: Option<i64>,
    }

    pub async fn exists(db: &impl ConnectionTrait, id: &TenantId) -> Result<bool, DbErr> {
        let select = Entity::find().filter(Column::Id.eq(id.as_str()));
        Ok(select.one(db).await?.is_some())
    }

    tenant_table!();
}

/// A person or a service account.
pub mod user {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "users")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<UserId>,
        pub admin: bool,
        pub operator: bool,
        pub service: bool,
        pub disabled: bool,
        /// Who answers for a service account.
        pub owner: Option<Text<UserId>>,
        pub created_at: i64,
    }

    tenant_table!();
}

/// A team's space.
pub mod project {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "projects")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<ProjectId>,
        pub created_at: i64,
    }

    tenant_table!();
}

/// A user's role in a project.
pub mod member {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "members")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub project: Text<ProjectId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub user: Text<UserId>,
        pub role: Text<Role>,
    }

    tenant_table!();
}

/// A token of any form. A JWT names its row, so revoking the row ends it at once.
pub mod token {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "tokens")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub user: Text<UserId>,
        pub name: String,
        pub kind: Text<TokenKind>,
        pub form: Text<TokenForm>,
        /// Of an API token. The secret itself is never stored.
        pub secret_hash: Option<Text<Digest>>,
        pub bounds: Json<Bounds>,
        /// The token that delegated to this one, and with which it ends.
        pub parent: Option<String>,
        pub created_at: i64,
        pub expires_at: Option<i64>,
        pub last_used_at: Option<i64>,
        pub revoked_at: Option<i64>,
    }

    tenant_table!();
}

/// An agent with a scope of its own. It never moves to another project.
pub mod agent {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "agents")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<AgentId>,
        pub project: Text<ProjectId>,
        pub created_at: i64,
    }

    tenant_table!();
}

/// What access needs of a mirror. The registry declares the whole row.
pub mod mirror {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "mirrors")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<MirrorId>,
        /// The sync that may write.
        pub lease: Option<String>,
    }

    tenant_table!();
}

/// An Ed25519 key that signs JWTs.
pub mod signing_key {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "signing_keys")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        /// The `x` of its JWK.
        pub public_key: String,
        pub sealed_private_key: String,
        /// When a newer key took over. It verifies until the JWTs that it signed have expired.
        pub retired_at: Option<i64>,
    }

    tenant_table!();
}

/// Absent until an administrator sets them.
pub mod rules {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "rules")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        pub rules: Json<Rules>,
    }

    tenant_table!();
}
