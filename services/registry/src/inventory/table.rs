//! One row for each machine, each git clone, and each skill that another client fetched.

use sea_orm::{
    IntoActiveModel, QueryOrder, QuerySelect, QueryTrait,
    entity::prelude::*,
    sea_query::{ExprTrait, OnConflict},
};
use serde::{Deserialize, Serialize};
use skillyard_catalog::Live;
use skillyard_db::{Db, Json, TenantTable, Text, now};
use skillyard_domain::{Channel, ScopeId, TenantId, UserId};
use skillyard_skill::VersionId;

const KEPT_MILLIS: i64 = 90 * 24 * 60 * 60 * 1000;
/// For each user. Past these, the rows that were seen longest ago go.
const MAX_MACHINES: u64 = 1000;
const MAX_FETCHES_PER_CHANNEL: u64 = 10_000;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "holders")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub owner: Text<UserId>,
    /// [`Channel::Cli`] for a machine.
    #[sea_orm(primary_key, auto_increment = false)]
    pub channel: Text<Channel>,
    /// Of the machine or the token.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    /// The scope or skill that was fetched. Empty for a machine.
    #[sea_orm(primary_key, auto_increment = false)]
    pub subject: String,
    pub host: Option<String>,
    pub folders: Json<Vec<Folder>>,
    pub seen_at: i64,
}

skillyard_db::tenant_table!();

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    pub label: Option<String>,
    pub skills: Vec<Holding>,
}

/// A version that the row's owner was seen to have a right to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    pub scope: ScopeId,
    pub key: String,
    pub number: u32,
    pub version_id: VersionId,
}

impl Holding {
    pub fn of(scope: ScopeId, live: &Live) -> Self {
        Self {
            scope,
            key: live.name.key(),
            number: live.number,
            version_id: live.content.id,
        }
    }
}

impl Model {
    pub fn holdings(&self) -> impl Iterator<Item = &Holding> {
        self.folders.iter().flat_map(|folder| &folder.skills)
    }
}

/// The rows that have not expired.
pub(super) fn current(tenant: &TenantId) -> Select<Entity> {
    Entity::of(tenant).filter(Column::SeenAt.gte(now() - KEPT_MILLIS))
}

/// Of two replicas' rows, the later stays.
pub(super) async fn put(db: &Db, rows: &[Model]) -> Result<(), DbErr> {
    let seen = Column::SeenAt;
    let replace = OnConflict::columns(<PrimaryKey as sea_orm::Iterable>::iter())
        .update_columns([Column::Host, Column::Folders, seen])
        .action_and_where(Expr::col(("excluded", seen)).gte(Expr::col((Entity, seen))))
        .to_owned();
    Entity::insert_many(rows.iter().cloned().map(Model::into_active_model))
        .on_conflict(replace)
        .exec_without_returning(db.writer())
        .await
        .map(drop)
}

/// Holds the owner of `row` to the limit of its channel.
pub(super) async fn trim(db: &Db, row: &Model) -> Result<(), DbErr> {
    let limit = match *row.channel {
        Channel::Cli => MAX_MACHINES,
        _ => MAX_FETCHES_PER_CHANNEL,
    };
    let alike = (Column::Tenant.eq(row.tenant.as_str()))
        .and(Column::Owner.eq(row.owner.as_str()))
        .and(Column::Channel.eq(row.channel.as_str()));
    let first_too_many = (Entity::find().filter(alike.clone()))
        .select_only()
        .column(Column::SeenAt)
        .order_by_desc(Column::SeenAt)
        .offset(limit)
        .limit(1);
    let is_too_old = Expr::col(Column::SeenAt).lte(first_too_many.into_query());
    let delete = Entity::delete_many().filter(alike).filter(is_too_old);
    delete.exec(db.writer()).await.map(drop)
}

pub(super) async fn expire(db: &Db) -> Result<(), DbErr> {
    let delete = Entity::delete_many().filter(Column::SeenAt.lt(now() - KEPT_MILLIS));
    delete.exec(db.writer()).await.map(drop)
}
