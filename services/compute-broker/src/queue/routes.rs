//! A project's quota, and its agents' budgets.

use actix_web::{
    HttpResponse, delete, get, put,
    web::{Data, Json, Path},
};
use sea_orm::{ModelTrait, PaginatorTrait};
use serde_json::{Value, json};
use skillyard_api::{Allowance, Budget, Compute, GrantedProvider, JobQuota, code};
use skillyard_db::{Json as Stored, Text, new_id, upsert};
use skillyard_domain::{BudgetHolder, Event, ProjectId, ProviderId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{Administer, AdministerTenant, Read},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    CONCURRENCY,
    accounts::{budget, budget_of, budgets, quota},
};
use crate::{Broker, jobs::within, providers};

const HOURS: (f64, f64) = (0.0, 1e9);
const MAX_BUDGETS: u64 = 200;

type BudgetPath = Path<(ProjectId, ProviderId, BudgetHolder)>;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(show_compute)
        .service(set_job_quota)
        .service(set_job_budget)
        .service(remove_job_budget);
}

/// Show a project's providers, its quota and its agents' budgets.
#[utoipa::path(tag = "providers", responses((status = 200, body = Compute)))]
#[get("/api/v1/projects/{project}/compute")]
async fn show_compute(
    proof: Authorized<Read>,
    project: Path<ProjectId>,
) -> ApiResult<Json<Compute>> {
    let (db, tenant) = (proof.reader(), proof.tenant());
    let all = providers::table::all(db, tenant).await?.into_iter();
    let granted = all.filter(|row| row.projects.contains(&project));
    let granted = granted.map(|row| GrantedProvider {
        limits: row.limits_in_force(),
        id: row.id.0,
        kind: row.kind.0,
    });
    let quota = quota::Model::of(db, tenant, &project).await?;
    let mut shown = Vec::new();
    for row in budgets(tenant, &project).all(db).await? {
        let used = row.spent(db).await?.in_hours();
        shown.push(describe(row, used));
    }
    Ok(Json(Compute {
        providers: granted.collect(),
        quota: *quota.quota,
        used_gpu_hours: quota.spent(db).await?.in_hours().gpu_hours,
        budgets: shown,
    }))
}

/// Set a project's quota. Jobs that have been let in keep their place.
#[utoipa::path(tag = "providers", responses((status = 200, body = JobQuota)))]
#[put("/api/v1/projects/{project}/compute/quota")]
async fn set_job_quota(
    proof: Authorized<AdministerTenant>,
    broker: Data<Broker>,
    project: Path<ProjectId>,
    body: Json<JobQuota>,
) -> ApiResult<Json<JobQuota>> {
    within("max_concurrent", Some(body.max_concurrent), CONCURRENCY)?;
    within("gpu_hours", body.gpu_hours, HOURS)?;
    let mut write = proof.write().await?;
    let row = quota::Model {
        quota: Stored(*body),
        ..quota::Model::of(write.connection(), proof.tenant(), &project).await?
    };
    upsert(write.connection(), [row]).await?;
    write.append(event("job_quota", project.to_string(), Some(json!(*body))));
    write.commit().await?;
    broker.queue.wake();
    Ok(body)
}

/// Let an agent run jobs on a provider with nobody's approval. The budget starts unspent.
#[utoipa::path(tag = "providers", responses((status = 200, body = Budget)))]
#[put("/api/v1/projects/{project}/providers/{id}/budgets/{holder}")]
async fn set_job_budget(
    proof: Authorized<Administer>,
    path: BudgetPath,
    body: Json<Allowance>,
) -> ApiResult<Json<Budget>> {
    within("hours", Some(body.hours), HOURS)?;
    within("gpu_hours", Some(body.gpu_hours), HOURS)?;
    let ((project, provider, holder), tenant) = (path.into_inner(), proof.tenant());
    let access = proof.access();
    let is_known = match &holder {
        BudgetHolder::Agent(agent) => access.agents().any(|it| it == (agent, &project)),
        BudgetHolder::User(user) => {
            (access.user(user)).is_some_and(|it| it.admin || it.roles.contains_key(&project))
        }
    };
    if !is_known {
        return Err(ApiError::no_such("agent or member", holder));
    }
    let mut write = proof.write().await?;
    let db = write.connection();
    let stored = providers::table::get(db, tenant, &provider).await?;
    if !stored.is_some_and(|row| row.projects.contains(&project)) {
        return Err(ApiError::no_such("provider", provider));
    }
    let before = budget_of(db, (tenant, &project), &provider, &holder).await?;
    if before.is_none() && budgets(tenant, &project).count(db).await? >= MAX_BUDGETS {
        let message = format_args!("a project may have {MAX_BUDGETS} budgets");
        return Err(ApiError::forbidden(message).with_code(code::QUOTA_EXCEEDED));
    }
    let row = budget::Model {
        tenant: Text(tenant.clone()),
        project: Text(project),
        provider: Text(provider),
        holder: Text(holder),
        id: new_id(),
        allowance: Stored(*body),
    };
    upsert(db, [row.clone()]).await?;
    write.append(event("job_budget", name(&row), Some(json!(*body))));
    write.commit().await?;
    Ok(Json(describe(row, Allowance::default())))
}

/// Remove a budget. Its jobs that have not started are cancelled when their turn comes.
#[utoipa::path(tag = "providers", responses((status = 204)))]
#[delete("/api/v1/projects/{project}/providers/{id}/budgets/{holder}")]
async fn remove_job_budget(
    proof: Authorized<Administer>,
    path: BudgetPath,
) -> ApiResult<HttpResponse> {
    let (project, provider, holder) = &*path;
    let mut write = proof.write().await?;
    let db = write.connection();
    let row = budget_of(db, (proof.tenant(), project), provider, holder).await?;
    let row = row.ok_or_else(|| ApiError::no_such("budget of", holder))?;
    let removed = event("job_budget", name(&row), None);
    row.delete(db).await?;
    write.append(removed);
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

fn describe(row: budget::Model, used: Allowance) -> Budget {
    Budget {
        provider: row.provider.0,
        holder: row.holder.0,
        granted: row.allowance.0,
        used,
    }
}

fn name(row: &budget::Model) -> String {
    format!("{}/{}/{}", *row.project, *row.provider, *row.holder)
}

fn event(setting: &str, id: String, value: Option<Value>) -> Event {
    Event::SettingChanged {
        setting: setting.to_owned(),
        id: Some(id),
        value: value.map(|value| value.to_string()),
    }
}
