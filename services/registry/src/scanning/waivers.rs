//! Findings that an administrator has accepted, for the whole tenant.

use std::collections::BTreeSet;

use actix_web::{
    HttpResponse, delete, get, post,
    web::{Json, Path},
};
use sea_orm::{ColumnTrait, ModelTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect};
use skillyard_api::{Finding, NewWaiver, Waived, Waiver, WaiverList};
use skillyard_db::{TenantTable, Text, upsert};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{AdministerTenant, OverseeTenant, Right, SignedIn},
};
use skillyard_skill::Refusal;

use super::{
    changed, checked_reason,
    tables::waiver::{Column, Entity, Model},
};

const MAX_WAIVERS: u64 = 5000;

/// The ids of a tenant's waived findings.
#[derive(Default)]
pub(crate) struct Waivers(pub BTreeSet<String>);

impl Waivers {
    pub async fn load(proof: &Authorized<impl Right>) -> ApiResult<Self> {
        let ids = Entity::of(proof.tenant())
            .select_only()
            .column(Column::Finding);
        let ids: Vec<String> = ids.into_tuple().all(proof.reader()).await?;
        Ok(Self(ids.into_iter().collect()))
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.0.contains(&finding.id)
    }

    /// Refuses files, given by path and content, that hold a sure credential. Blocks while it scans.
    pub fn screen<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<(), Refusal> {
        let findings = skillyard_scan::blocking(files);
        skillyard_scan::refusal(findings.iter().filter(|it| !self.covers(it))).map_or(Ok(()), Err)
    }
}

/// List the ids of the waived findings, so that a client can scan as the registry will.
#[utoipa::path(tag = "scanning", responses((status = 200, body = Waived)))]
#[get("/api/v1/scanner/waived")]
pub(super) async fn list_waived(proof: Authorized<SignedIn>) -> ApiResult<Json<Waived>> {
    let Waivers(findings) = Waivers::load(&proof).await?;
    Ok(Json(Waived { findings }))
}

/// List the waivers, with who gave each and why.
#[utoipa::path(tag = "scanning", responses((status = 200, body = WaiverList)))]
#[get("/api/v1/scanner/waivers")]
pub(super) async fn list_waivers(proof: Authorized<OverseeTenant>) -> ApiResult<Json<WaiverList>> {
    let rows = Entity::of(proof.tenant()).order_by_asc(Column::CreatedAt);
    let rows = rows.all(proof.reader()).await?;
    Ok(Json(WaiverList {
        waivers: rows.into_iter().map(Waiver::from).collect(),
    }))
}

/// Waive a finding, wherever in the tenant that line stands.
#[utoipa::path(tag = "scanning", responses((status = 201, body = Waiver)))]
#[post("/api/v1/scanner/waivers")]
pub(super) async fn waive_finding(
    proof: Authorized<AdministerTenant>,
    body: Json<NewWaiver>,
) -> ApiResult<HttpResponse> {
    let (finding, reason) = (checked_id(&body.finding)?, checked_reason(&body.reason)?);
    let mut write = proof.write().await?;
    let others = Entity::of(proof.tenant()).filter(Column::Finding.ne(finding));
    if others.count(write.connection()).await? >= MAX_WAIVERS {
        return Err(ApiError::too_large(format_args!(
            "a tenant may have {MAX_WAIVERS} waivers; remove one first"
        )));
    }
    let row = Model {
        tenant: Text(proof.tenant().clone()),
        finding: finding.to_owned(),
        reason: reason.to_owned(),
        waived_by: Text(proof.user().clone()),
        created_at: write.at(),
    };
    upsert(write.connection(), [row.clone()]).await?;
    write.append(changed("waiver", finding, Some(reason)));
    write.commit().await?;
    Ok(HttpResponse::Created().json(Waiver::from(row)))
}

/// Take a waiver back. What is stored stays.
#[utoipa::path(tag = "scanning", responses((status = 204)))]
#[delete("/api/v1/scanner/waivers/{finding}")]
pub(super) async fn remove_waiver(
    proof: Authorized<AdministerTenant>,
    finding: Path<String>,
) -> ApiResult<HttpResponse> {
    let finding = checked_id(&finding)?;
    let mut write = proof.write().await?;
    let row = Entity::of(proof.tenant()).filter(Column::Finding.eq(finding));
    let row = row.one(write.connection()).await?;
    let row = row.ok_or_else(|| ApiError::no_such("waiver", finding))?;
    row.delete(write.connection()).await?;
    write.append(changed("waiver", finding, None));
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

/// The refusal does not repeat it, since it may be the secret itself.
fn checked_id(text: &str) -> ApiResult<&str> {
    skillyard_scan::is_finding_id(text)
        .then_some(text)
        .ok_or_else(|| ApiError::bad_request("a finding's id is 32 hex digits"))
}
