//! A provider's row.

use std::collections::BTreeSet;

use sea_orm::{ConnectionTrait, QueryOrder, entity::prelude::*};
use skillyard_api::ProviderLimits;
use skillyard_db::{Json, TenantTable, Text, tenant_table};
use skillyard_domain::{ProjectId, ProviderId, ProviderKind, TenantId};

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "providers")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Text<ProviderId>,
    pub kind: Text<ProviderKind>,
    pub projects: Json<BTreeSet<ProjectId>>,
    pub limits: Json<ProviderLimits>,
    /// The fields of its kind, sealed.
    pub settings: String,
    /// New whenever those change.
    pub revision: String,
}

tenant_table!();

impl Model {
    pub fn max_concurrent(&self) -> u32 {
        self.limits.max_concurrent.unwrap_or(match *self.kind {
            ProviderKind::Local | ProviderKind::Ssh => 8,
            ProviderKind::Slurm | ProviderKind::Kubernetes => 64,
        })
    }

    pub fn limits_in_force(&self) -> ProviderLimits {
        ProviderLimits {
            max_concurrent: Some(self.max_concurrent()),
            ..*self.limits
        }
    }

    /// What its settings are sealed for.
    pub(super) fn purpose(id: &ProviderId) -> String {
        format!("provider {id}")
    }
}

pub(crate) async fn all(db: &impl ConnectionTrait, tenant: &TenantId) -> Result<Vec<Model>, DbErr> {
    Entity::of(tenant).order_by_asc(Column::Id).all(db).await
}

pub(crate) async fn get(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &ProviderId,
) -> Result<Option<Model>, DbErr> {
    let select = Entity::of(tenant).filter(Column::Id.eq(id.as_str()));
    select.one(db).await
}
