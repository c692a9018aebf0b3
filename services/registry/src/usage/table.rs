//! The stored counts of use. They are statistics, so they stay out of the event log.

use sea_orm::{
    IntoActiveModel,
    entity::prelude::*,
    sea_query::{ExprTrait, OnConflict},
};
use skillyard_db::{Db, Text};
use skillyard_domain::{ScopeId, TenantId};

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "skill_uses")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub scope: Text<ScopeId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub key: String,
    pub loads: i64,
    pub installs: i64,
    pub last_used_at: i64,
}

skillyard_db::tenant_table!();

/// Adds the rows to those stored, in the database itself, so that replicas lose none of each other's.
pub(super) async fn add(db: &Db, rows: &[Model]) -> Result<(), DbErr> {
    let stored = |column: Column| Expr::col((Entity, column));
    let added = |column: Column| Expr::col(("excluded", column));
    let sum = |column| stored(column).add(added(column));
    let last = Column::LastUsedAt;
    let later = Expr::case(added(last).gt(stored(last)), added(last)).finally(stored(last));
    let merge = OnConflict::columns([Column::Tenant, Column::Scope, Column::Key])
        .value(Column::Loads, sum(Column::Loads))
        .value(Column::Installs, sum(Column::Installs))
        .value(last, later)
        .to_owned();
    let transaction = db.writer().begin().await?;
    Entity::insert_many(rows.iter().cloned().map(Model::into_active_model))
        .on_conflict(merge)
        .exec_without_returning(&transaction)
        .await?;
    super::daily::add(&transaction, rows).await?;
    transaction.commit().await
}
