//! Projects' quotas and agents' budgets. What has been used of one is the sum of its jobs' charges.

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, QueryFilter, QuerySelect, Select,
    sea_query::{Alias, Expr, ExprTrait, Func},
};
use skillyard_api::{Allowance, JobQuota};
use skillyard_db::{DbErr, Json, TenantTable, Text, now};
use skillyard_domain::{BudgetHolder, ProjectId, ProviderId, TenantId};

use crate::jobs::table::{self as job, Column};

const WINDOW_MILLIS: i64 = 30 * 86_400_000;

pub(super) mod quota {
    use sea_orm::entity::prelude::*;

    use super::{JobQuota, Json, ProjectId, TenantId, Text};

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "job_quotas")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub project: Text<ProjectId>,
        pub quota: Json<JobQuota>,
        /// Highest for the project that was last given a slot.
        pub turn: i64,
    }

    skillyard_db::tenant_table!();
}

pub(super) mod budget {
    use sea_orm::entity::prelude::*;

    use super::{Allowance, BudgetHolder, Json, ProjectId, ProviderId, TenantId, Text};

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "job_budgets")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub project: Text<ProjectId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub provider: Text<ProviderId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub holder: Text<BudgetHolder>,
        /// New with each grant, which therefore starts unspent.
        pub id: String,
        pub allowance: Json<Allowance>,
    }

    skillyard_db::tenant_table!();
}

/// In seconds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spent {
    pub running: i64,
    pub gpu: i64,
}

impl Spent {
    /// With all that the job may take.
    pub fn and(self, row: &job::Model) -> Self {
        let timeout = row.spec.timeout_s as i64;
        Self {
            running: self.running + timeout,
            gpu: self.gpu + timeout * row.gpus,
        }
    }

    pub fn in_hours(self) -> Allowance {
        Allowance {
            hours: self.running as f64 / 3600.0,
            gpu_hours: self.gpu as f64 / 3600.0,
        }
    }
}

impl quota::Model {
    pub fn unset(tenant: &TenantId, project: &ProjectId) -> Self {
        Self {
            tenant: Text(tenant.clone()),
            project: Text(project.clone()),
            quota: Json(JobQuota::default()),
            turn: 0,
        }
    }

    pub async fn of(
        db: &impl ConnectionTrait,
        tenant: &TenantId,
        project: &ProjectId,
    ) -> Result<Self, DbErr> {
        let select = quota::Entity::of(tenant).filter(quota::Column::Project.eq(project.as_str()));
        let row = select.one(db).await?;
        Ok(row.unwrap_or_else(|| Self::unset(tenant, project)))
    }

    pub(super) async fn spent(&self, db: &impl ConnectionTrait) -> Result<Spent, DbErr> {
        let recent = Condition::any()
            .add(Column::EndedAt.is_null())
            .add(Column::EndedAt.gt(now() - WINDOW_MILLIS));
        let own = Column::Project.eq(self.project.as_str());
        sum(db, job::Entity::of(&self.tenant).filter(own).filter(recent)).await
    }
}

impl budget::Model {
    pub(super) async fn spent(&self, db: &impl ConnectionTrait) -> Result<Spent, DbErr> {
        let paid = Column::Budget.eq(&self.id);
        sum(db, job::Entity::of(&self.tenant).filter(paid)).await
    }
}

pub(super) fn budgets(tenant: &TenantId, project: &ProjectId) -> Select<budget::Entity> {
    budget::Entity::of(tenant).filter(budget::Column::Project.eq(project.as_str()))
}

pub(super) async fn budget_of(
    db: &impl ConnectionTrait,
    (tenant, project): (&TenantId, &ProjectId),
    provider: &ProviderId,
    holder: &BudgetHolder,
) -> Result<Option<budget::Model>, DbErr> {
    let select = budgets(tenant, project)
        .filter(budget::Column::Provider.eq(provider.as_str()))
        .filter(budget::Column::Holder.eq(holder.to_string()));
    select.one(db).await
}

/// The providers on which the holder has a budget.
pub(crate) async fn funded(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    project: &ProjectId,
    holder: &BudgetHolder,
) -> Result<Vec<ProviderId>, DbErr> {
    let select = budgets(tenant, project).filter(budget::Column::Holder.eq(holder.to_string()));
    let rows = select.all(db).await?;
    Ok(rows.into_iter().map(|row| row.provider.0).collect())
}

async fn sum(db: &impl ConnectionTrait, jobs: Select<job::Entity>) -> Result<Spent, DbErr> {
    // Postgres sums integers into a decimal.
    let total = |each: Expr| Expr::from(Func::sum(each)).cast_as(Alias::new("bigint"));
    let charged = || Expr::col(Column::ChargedS);
    let sums = jobs
        .select_only()
        .column_as(total(charged()), "running")
        .column_as(total(charged().mul(Expr::col(Column::Gpus))), "gpu")
        .into_tuple::<(Option<i64>, Option<i64>)>();
    let (running, gpu) = sums.one(db).await?.unwrap_or_default();
    Ok(Spent {
        running: running.unwrap_or(0),
        gpu: gpu.unwrap_or(0),
    })
}
