//! Setting, overriding and removing a tenant's own scanner.

use actix_web::{
    HttpResponse, delete, get, post, put,
    web::{Data, Json},
};
use sea_orm::{ColumnTrait, ModelTrait, PaginatorTrait, QueryFilter, QueryOrder};
use skillyard_api::{CreatedScanner, NewScanner, Scan, ScanOverride, ScanState, ScannerStatus};
use skillyard_db::{TenantTable, Text, Write, entities::proposal, insert_new, new_id, upsert};
use skillyard_domain::{Change, ProposalState};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{AdministerTenant, OverseeTenant},
};

use super::{
    changed, checked_reason,
    tables::{scan, scanner},
};
use crate::{Registry, events::webhooks::NewEndpoint};

/// Show the tenant's scanner, and how much waits for it.
#[utoipa::path(tag = "scanning", responses((status = 200, body = ScannerStatus)))]
#[get("/api/v1/scanner")]
pub(super) async fn show_scanner(
    proof: Authorized<OverseeTenant>,
) -> ApiResult<Json<ScannerStatus>> {
    let (db, tenant) = (proof.reader(), proof.tenant());
    let scanner = scanner::Entity::of(tenant).one(db).await?;
    let pending = scan::Entity::of(tenant).filter(scan::Column::DueAt.is_not_null());
    let oldest = pending.clone().order_by_asc(scan::Column::CreatedAt);
    let last_error = match oldest.one(db).await?.map(|row| row.state.0) {
        Some(ScanState::Pending { last_error }) => last_error,
        _ => None,
    };
    Ok(Json(ScannerStatus {
        origin: scanner.map(|scanner| scanner.origin),
        pending: pending.count(db).await?,
        last_error,
    }))
}

/// Set the tenant's scanner. Earlier verdicts are dropped, and open proposals are sent to it.
#[utoipa::path(tag = "scanning", responses((status = 200, body = CreatedScanner)))]
#[put("/api/v1/scanner")]
pub(super) async fn set_scanner(
    proof: Authorized<AdministerTenant>,
    registry: Data<Registry>,
    body: Json<NewScanner>,
) -> ApiResult<Json<CreatedScanner>> {
    let tenant = proof.tenant();
    let endpoint = NewEndpoint::new(&registry.platform, tenant, &body.url).await?;
    let row = scanner::Model {
        tenant: Text(tenant.clone()),
        id: new_id(),
        origin: endpoint.origin.clone(),
        sealed_url: endpoint.sealed_url,
        sealed_key: endpoint.sealed_key,
        created_by: Text(proof.user().clone()),
    };
    let mut write = proof.write().await?;
    clear(&mut write).await?;
    write.append(changed("scanner", &row.id, Some(&row.origin)));
    insert_new(write.connection(), [row]).await?;

    let is_open = proposal::Column::State.eq(ProposalState::Open.as_str());
    let open = proposal::Entity::of(tenant).filter(is_open);
    let open = open.all(write.connection()).await?;
    let waiting = open.iter().filter_map(|row| match *row.change {
        Change::Publish { version_id, .. } | Change::Activate { version_id } => {
            Some(scan::pending(&write, version_id))
        }
        _ => None,
    });
    insert_new(write.connection(), waiting).await?;
    write.commit().await?;
    registry.scanners.set.notify_one();
    Ok(Json(CreatedScanner {
        origin: endpoint.origin,
        secret: endpoint.secret,
    }))
}

/// Remove the tenant's scanner, which releases all that it held.
#[utoipa::path(tag = "scanning", responses((status = 204)))]
#[delete("/api/v1/scanner")]
pub(super) async fn remove_scanner(proof: Authorized<AdministerTenant>) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    clear(&mut write).await?;
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

async fn clear(write: &mut Write) -> ApiResult<()> {
    let (db, tenant) = (write.connection(), write.tenant());
    if let Some(row) = scanner::Entity::of(tenant).one(db).await? {
        scan::Entity::delete_in(tenant).exec(db).await?;
        let event = changed("scanner", &row.id, None);
        row.delete(db).await?;
        write.append(event);
    }
    Ok(())
}

/// Release a version that the scanner failed or has not answered for.
#[utoipa::path(tag = "scanning", responses((status = 200, body = Scan)))]
#[post("/api/v1/scanner/overrides")]
pub(super) async fn override_scan(
    proof: Authorized<AdministerTenant>,
    body: Json<ScanOverride>,
) -> ApiResult<Json<Scan>> {
    let (id, reason) = (body.version_id, checked_reason(&body.reason)?);
    let mut write = proof.write().await?;
    let row = scan::of_version(proof.tenant(), id);
    let row = row.one(write.connection()).await?;
    let mut row = row.ok_or_else(|| ApiError::no_such("scanned version", id))?;
    row.due_at = None;
    row.state.0 = ScanState::Overridden {
        by: proof.user().clone(),
        reason: reason.to_owned(),
    };
    upsert(write.connection(), [row.clone()]).await?;
    write.append(changed("scan_override", id, Some(reason)));
    write.commit().await?;
    Ok(Json(row.into()))
}
