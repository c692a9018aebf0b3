//! The table.

use std::collections::BTreeSet;

use sea_orm::{Select, entity::prelude::*};
use skillyard_api::SecretGrant;
use skillyard_db::{Json, TenantTable, Text, tenant_table};
use skillyard_domain::{ProjectId, TenantId, UserId};

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "secrets")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub project: Text<ProjectId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub sealed_value: String,
    pub skills: Json<BTreeSet<SecretGrant>>,
    pub all_members: bool,
    pub updated_by: Text<UserId>,
    pub updated_at: i64,
}

tenant_table!();

pub fn of_project(tenant: &TenantId, project: &ProjectId) -> Select<Entity> {
    Entity::of(tenant).filter(Column::Project.eq(project.as_str()))
}

/// So that a value that is copied to another row does not open.
pub fn purpose(project: &ProjectId, name: &str) -> String {
    format!("secret {project}/{name}")
}
