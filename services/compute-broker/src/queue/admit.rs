//! Letting a job into the queue. All of it is decided under the tenant's lock.

use actix_web::http::StatusCode;
use sea_orm::{ColumnTrait, ConnectionTrait, PaginatorTrait, QueryFilter};
use skillyard_api::code;
use skillyard_db::{TenantTable, now};
use skillyard_domain::{BudgetHolder, JobState};
use skillyard_platform::{ApiError, ApiResult};

use super::{
    AT_ONCE, Queue,
    accounts::{budget_of, quota},
};
use crate::jobs::{
    Cause, Row,
    table::{Column, Entity},
};

/// Counted apart from the queue, so that no agent can fill that.
const MAX_AWAITING: u32 = 100;
const APPROVAL_MILLIS: i64 = 86_400_000;

impl Queue {
    /// Queues it, and reserves its whole time-out.
    pub async fn enqueue(&self, db: &impl ConnectionTrait, row: &mut Row) -> ApiResult<()> {
        expect_room(db, row, JobState::Queued, self.settings.job_queue_length).await?;
        expect_gpu_hours(db, row).await?;
        row.charged_s = row.spec.timeout_s as i64;
        row.due_at = Some(AT_ONCE);
        row.enter(JobState::Queued, None);
        Ok(())
    }

    /// Queues an agent's job if a budget covers it, and else leaves it for a person.
    pub async fn propose(
        &self,
        db: &impl ConnectionTrait,
        row: &mut Row,
        holder: &BudgetHolder,
    ) -> ApiResult<()> {
        let provider = &*row.provider;
        let why = match budget_of(db, (&row.tenant, &row.project), provider, holder).await? {
            None => format!("{holder} has no budget on `{provider}`"),
            Some(budget) => {
                let needed = budget.spent(db).await?.and(row).in_hours();
                let granted = *budget.allowance;
                if needed.hours <= granted.hours && needed.gpu_hours <= granted.gpu_hours {
                    row.budget = Some(budget.id);
                    return self.enqueue(db, row).await;
                }
                format!("what is left of the budget of {holder} does not cover its time-out")
            }
        };
        expect_room(db, row, JobState::AwaitingApproval, MAX_AWAITING).await?;
        expect_gpu_hours(db, row).await?;
        let message = format_args!("it waits for a person's approval, since {why}");
        let cause = Cause::new("needs_approval", message);
        row.enter(JobState::AwaitingApproval, Some(cause));
        row.due_at = Some(now() + APPROVAL_MILLIS);
        Ok(())
    }
}

async fn expect_room(
    db: &impl ConnectionTrait,
    row: &Row,
    state: JobState,
    most: u32,
) -> ApiResult<()> {
    let waiting = Entity::of(&row.tenant)
        .filter(Column::State.eq(state.as_str()))
        .filter(Column::Project.eq(row.project.as_str()));
    if waiting.count(db).await? < most.into() {
        return Ok(());
    }
    let message =
        format_args!("the project has {most} jobs that are `{state}`, and may have no more");
    Err(ApiError::new(StatusCode::CONFLICT, "queue_full", message))
}

async fn expect_gpu_hours(db: &impl ConnectionTrait, row: &Row) -> ApiResult<()> {
    if row.gpus == 0 {
        return Ok(());
    }
    let quota = quota::Model::of(db, &row.tenant, &row.project).await?;
    let Some(most) = quota.quota.gpu_hours else {
        return Ok(());
    };
    let spent = quota.spent(db).await?;
    let (used, needed) = (
        spent.in_hours().gpu_hours,
        spent.and(row).in_hours().gpu_hours,
    );
    if needed <= most {
        return Ok(());
    }
    let refusal = ApiError::forbidden(format_args!(
        "this job may take {:.2} GPU-hours, and the project has {:.2} left of {most}; \
         a shorter `timeout_s` reserves less",
        needed - used,
        (most - used).max(0.0),
    ));
    Err(refusal.with_code(code::QUOTA_EXCEEDED))
}
