//! Which host has a job. It is in the database, since other hosts cannot see the job's folder.

use sea_orm::{IntoActiveModel, entity::prelude::*, sea_query::OnConflict};
use skillyard_db::{Db, TenantTable, Text, insert_new, now};
use skillyard_domain::{RowId, TenantId};

use crate::providers::Task;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "local_claims")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub job: Text<RowId>,
    /// None if it was stopped before any host took it.
    pub host: Option<String>,
    /// The kernel's id of that host's boot.
    pub boot: String,
    pub claimed_at: i64,
    /// It may not start, or run on.
    pub stopped: bool,
    /// Nor are its files needed.
    pub cleaned: bool,
}

skillyard_db::tenant_table!();

pub(super) async fn find(db: &Db, tenant: &TenantId, job: &RowId) -> Result<Option<Model>, DbErr> {
    let claim = Entity::of(tenant).filter(Column::Job.eq(job.as_str()));
    claim.one(db.reader()).await
}

/// Whether that host may start the job: it has the claim, now or from earlier in this boot.
pub(super) async fn take(db: &Db, task: &Task, host: &str, boot: &str) -> Result<bool, DbErr> {
    let claim = Model {
        host: Some(host.to_owned()),
        boot: boot.to_owned(),
        ..unclaimed(task)
    };
    if insert_new(db.writer(), [claim]).await? == 1 {
        return Ok(true);
    }
    let renewed = Entity::update_in(&task.tenant)
        .col_expr(Column::ClaimedAt, now().into())
        .filter(Column::Job.eq(task.id.as_str()))
        .filter(Column::Host.eq(host))
        .filter(Column::Boot.eq(boot))
        .filter(Column::Stopped.eq(false));
    Ok(renewed.exec(db.writer()).await?.rows_affected == 1)
}

pub(super) async fn stop(db: &Db, task: &Task, cleaned: bool) -> Result<(), DbErr> {
    let claim = Model {
        stopped: true,
        cleaned,
        ..unclaimed(task)
    };
    let mut flags = OnConflict::columns([Column::Tenant, Column::Job]);
    flags.update_column(Column::Stopped);
    flags.update_columns(cleaned.then_some(Column::Cleaned));
    let insert = Entity::insert(claim.into_active_model()).on_conflict(flags);
    insert.exec_without_returning(db.writer()).await.map(drop)
}

/// Of every tenant. By then no broker can still be about to start those jobs.
pub(super) async fn forget_old(db: &Db) -> Result<(), DbErr> {
    let old = Entity::delete_many()
        .filter(Column::Cleaned.eq(true))
        .filter(Column::ClaimedAt.lt(now() - 90 * 86_400_000));
    old.exec(db.writer()).await.map(drop)
}

fn unclaimed(task: &Task) -> Model {
    Model {
        tenant: Text(task.tenant.clone()),
        job: Text(task.id.clone()),
        host: None,
        boot: String::new(),
        claimed_at: now(),
        stopped: false,
        cleaned: false,
    }
}
