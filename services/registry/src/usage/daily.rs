//! The uses of the last days. A name has one row for each, which a later day takes over, so the
//! table never needs pruning.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use sea_orm::{
    IntoActiveModel,
    entity::prelude::*,
    sea_query::{ExprTrait, OnConflict},
};
use skillyard_api::{DayOfUse, Uses};
use skillyard_db::{TenantTable, Text, now};
use skillyard_domain::{ScopeId, TenantId};
use skillyard_platform::{Authorized, rights::Read};

use super::table;
use crate::{Registry, routes::Named};

const DAYS: i64 = 30;
const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "daily_uses")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub scope: Text<ScopeId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub key: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub slot: i64,
    /// Since the Unix epoch.
    pub day: i64,
    pub loads: i64,
    pub installs: i64,
}

skillyard_db::tenant_table!();

pub(super) async fn add(db: &impl ConnectionTrait, rows: &[table::Model]) -> Result<(), DbErr> {
    let stored = |column: Column| Expr::col((Entity, column));
    let added = |column: Column| Expr::col(("excluded", column));
    let count = |column| {
        let is_same_day = stored(Column::Day).eq(added(Column::Day));
        Expr::case(is_same_day, stored(column).add(added(column))).finally(added(column))
    };
    let merge = OnConflict::columns([Column::Tenant, Column::Scope, Column::Key, Column::Slot])
        .value(Column::Loads, count(Column::Loads))
        .value(Column::Installs, count(Column::Installs))
        .value(Column::Day, added(Column::Day))
        .to_owned();
    let rows = rows.iter().map(|row| {
        let day = row.last_used_at / DAY_MILLIS;
        Model {
            tenant: row.tenant.clone(),
            scope: row.scope.clone(),
            key: row.key.clone(),
            slot: day % DAYS,
            day,
            loads: row.loads,
            installs: row.installs,
        }
    });
    Entity::insert_many(rows.map(Model::into_active_model))
        .on_conflict(merge)
        .exec_without_returning(db)
        .await
        .map(drop)
}

/// How often a live skill was loaded and installed on each of the last 30 days.
#[utoipa::path(tag = "skills", params(Named), responses((status = 200, body = Uses)))]
#[get("/{name}/uses")]
pub(crate) async fn show_uses(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Named>,
) -> crate::error::Result<Json<Uses>> {
    registry.locate(&proof, &path.name, None).await?;
    let rows = Entity::of(proof.tenant())
        .filter(Column::Scope.eq(proof.scope().to_string()))
        .filter(Column::Key.eq(path.name.key()))
        .all(proof.reader())
        .await?;
    let today = now() / DAY_MILLIS;
    let days = (today + 1 - DAYS..=today).map(|day| {
        let row = rows.iter().find(|row| row.day == day);
        DayOfUse {
            at: day * DAY_MILLIS,
            loads: row.map_or(0, |row| row.loads),
            installs: row.map_or(0, |row| row.installs),
        }
    });
    Ok(Json(Uses {
        days: days.collect(),
    }))
}
