//! Suspending and erasing tenants. The registry deletes an erased one's rows and blobs.

use std::fmt::Display;

use actix_web::{
    delete, get,
    http::StatusCode,
    patch,
    web::{Json, Path, Query},
};
use sea_orm::{
    ConnectionTrait, EntityTrait, QuerySelect,
    sea_query::{self, Expr, ExprTrait},
};
use serde::Deserialize;
use skillyard_api::{TenantChange, TenantInfo, TenantList, TenantState, code};
use skillyard_db::{
    TenantTable, Write,
    entities::{erased_tenant, tenant},
};
use skillyard_domain::TenantId;
use skillyard_platform::{ApiError, ApiResult, Authorized, Page, rights::Operate};
use utoipa::IntoParams;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Erasure {
    /// Go ahead though some of its jobs may still be running on their providers.
    #[serde(default)]
    abandon_jobs: bool,
}

/// List the server's tenants, erased ones too.
#[utoipa::path(tag = "identity", params(Page), responses((status = 200, body = TenantList)))]
#[get("/api/v1/tenants")]
pub(super) async fn list_tenants(
    proof: Authorized<Operate>,
    page: Query<Page>,
) -> ApiResult<Json<TenantList>> {
    let snapshot = proof.db().snapshot().await?;
    let present = tenant::Entity::find().all(&snapshot).await?;
    let gone = erased_tenant::Entity::find().all(&snapshot).await?;
    let mut all = Vec::from_iter(
        present
            .iter()
            .map(of_present)
            .chain(gone.iter().map(of_erased)),
    );
    all.sort_by(|a, b| a.id.cmp(&b.id));
    let (tenants, next_offset) = page.of(all);
    Ok(Json(TenantList {
        tenants,
        next_offset,
    }))
}

/// Suspend a tenant, or resume it. While it is suspended no credential of its works, and its jobs are cancelled.
#[utoipa::path(tag = "identity", responses((status = 200, body = TenantInfo)))]
#[patch("/api/v1/tenants/{tenant}")]
pub(super) async fn update_tenant(
    proof: Authorized<Operate>,
    tenant: Path<TenantId>,
    body: Json<TenantChange>,
) -> ApiResult<Json<TenantInfo>> {
    require_another(&proof, &tenant)?;
    let mut write = proof.write_in(&tenant).await?;
    write.set_suspended(body.suspended);
    let info = of_present(write.head());
    write.commit().await?;
    Ok(Json(info))
}

/// Erase a suspended tenant for good. It ends at once, and its rows and blobs are then deleted.
#[utoipa::path(tag = "identity", params(Erasure), responses((status = 200, body = TenantInfo)))]
#[delete("/api/v1/tenants/{tenant}")]
pub(super) async fn erase_tenant(
    proof: Authorized<Operate>,
    tenant: Path<TenantId>,
    asked: Query<Erasure>,
) -> ApiResult<Json<TenantInfo>> {
    let id = &*tenant;
    require_another(&proof, id)?;
    let mut write = proof.write().await?;
    let row = tenant::Entity::of(id).lock_exclusive();
    let row = row.one(write.connection()).await?;
    let row = row.ok_or_else(|| ApiError::no_such("tenant", id))?;
    if row.suspended_at.is_none() {
        return Err(in_use(format_args!(
            "suspend tenant `{id}` before you erase it"
        )));
    }
    if !asked.abandon_jobs && has_live_jobs(&write, id).await? {
        return Err(in_use(format_args!(
            "tenant `{id}` has jobs that have not ended yet; wait until they are cancelled, or abandon them"
        )));
    }
    let erased = write.erase(id).await?;
    write.commit().await?;
    Ok(Json(of_erased(&erased)))
}

fn require_another(proof: &Authorized<Operate>, tenant: &TenantId) -> ApiResult<()> {
    match proof.tenant() == tenant {
        true => Err(in_use(format_args!(
            "`{tenant}` is the operator's own tenant"
        ))),
        false => Ok(()),
    }
}

/// In the broker's table, a job is due until it has ended and been cleaned up after.
async fn has_live_jobs(write: &Write, tenant: &TenantId) -> ApiResult<bool> {
    let live = sea_query::Query::select()
        .column("id")
        .from("jobs")
        .and_where(Expr::col("tenant").eq(tenant.as_str()))
        .and_where(Expr::col("due_at").is_not_null())
        .limit(1)
        .to_owned();
    Ok(write.connection().query_one(&live).await?.is_some())
}

fn in_use(message: impl Display) -> ApiError {
    ApiError::new(StatusCode::CONFLICT, code::TENANT_IN_USE, message)
}

fn of_present(row: &tenant::Model) -> TenantInfo {
    TenantInfo {
        id: row.tenant.0.clone(),
        state: (row.suspended_at).map_or(TenantState::Active, |_| TenantState::Suspended),
        since: row.suspended_at.unwrap_or(row.created_at),
    }
}

fn of_erased(row: &erased_tenant::Model) -> TenantInfo {
    TenantInfo {
        id: row.id.0.clone(),
        state: (row.swept_at).map_or(TenantState::Erasing, |_| TenantState::Erased),
        since: row.erased_at,
    }
}
