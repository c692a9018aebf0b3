//! Setting, listing, syncing and removing mirrors.

use std::time::Duration;

use actix_web::{
    HttpResponse, delete, get,
    http::StatusCode,
    post, put,
    web::{Data, Json, Path, Query},
};
use sea_orm::{ColumnTrait, ConnectionTrait, ModelTrait, PaginatorTrait, QueryFilter, QueryOrder};
use serde::Deserialize;
use serde_json::json;
use skillyard_api::{MirrorInfo, MirrorList, SetMirror};
use skillyard_db::{TenantTable, upsert};
use skillyard_domain::{Event, MirrorId, TenantId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{AdministerTenant, OverseeTenant},
};
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    definition::Definition,
    memory::Memory,
    proposals,
    table::{ActiveModel, Column, Entity, Model},
};
use crate::Registry;

const MAX_MIRRORS: u64 = 50;
const FIRST_LOOK: Duration = Duration::from_millis(10);
const SLOWEST_LOOK: Duration = Duration::from_millis(500);
/// After this a caller who waits is told that the sync goes on.
const MAX_WAIT: Duration = Duration::from_secs(900);

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(list_mirrors)
        .service(show_mirror)
        .service(set_mirror)
        .service(remove_mirror)
        .service(sync_mirror);
}

/// List the mirrors, each with the report of its last sync.
#[utoipa::path(tag = "mirrors", responses((status = 200, body = MirrorList)))]
#[get("/api/v1/mirrors")]
async fn list_mirrors(proof: Authorized<OverseeTenant>) -> ApiResult<Json<MirrorList>> {
    let rows = Entity::of(proof.tenant()).order_by_asc(Column::Id);
    let rows = rows.all(proof.reader()).await?;
    Ok(Json(MirrorList {
        mirrors: rows.into_iter().map(Model::info).collect(),
        next_offset: None,
    }))
}

/// Show a mirror, with the report of its last sync.
#[utoipa::path(tag = "mirrors", responses((status = 200, body = MirrorInfo)))]
#[get("/api/v1/mirrors/{id}")]
async fn show_mirror(
    proof: Authorized<OverseeTenant>,
    id: Path<MirrorId>,
) -> ApiResult<Json<MirrorInfo>> {
    Ok(Json(
        require(proof.reader(), proof.tenant(), &id).await?.info(),
    ))
}

/// Create a mirror, or replace its settings.
#[utoipa::path(
    tag = "mirrors",
    responses((status = 200, body = MirrorInfo), (status = 201, body = MirrorInfo))
)]
#[put("/api/v1/mirrors/{id}")]
async fn set_mirror(
    proof: Authorized<AdministerTenant>,
    registry: Data<Registry>,
    id: Path<MirrorId>,
    body: Json<SetMirror>,
) -> ApiResult<HttpResponse> {
    let definition = Definition::check(&registry, body.into_inner()).await?;
    let (tenant, mut write) = (proof.tenant(), proof.write().await?);
    let old = find_locked(write.connection(), tenant, &id).await?;
    if old.is_none() {
        if Entity::of(tenant).count(write.connection()).await? >= MAX_MIRRORS {
            return Err(ApiError::too_many(format_args!(
                "a tenant may have {MAX_MIRRORS} mirrors; remove one first"
            )));
        }
        write.append(Event::MirrorCreated { mirror: id.clone() });
    }
    let row = definition.row(&registry, tenant, &id, old.as_ref())?;
    upsert(write.connection(), [row.clone()]).await?;
    let info = row.info();
    let value = json!({ "source": info.source, "has_credential": info.has_credential, "rules": info.rules });
    write.append(Event::SettingChanged {
        setting: "mirror".to_owned(),
        id: Some(id.to_string()),
        value: Some(value.to_string()),
    });
    write.commit().await?;
    registry.mirrors.wake.notify_one();
    let status = old.map_or(StatusCode::CREATED, |_| StatusCode::OK);
    Ok(HttpResponse::build(status).json(info))
}

/// Remove a mirror. Its skills are deleted and its proposals closed; the versions are kept.
#[utoipa::path(tag = "mirrors", responses((status = 204, description = "Removed")))]
#[delete("/api/v1/mirrors/{id}")]
async fn remove_mirror(
    proof: Authorized<AdministerTenant>,
    registry: Data<Registry>,
    id: Path<MirrorId>,
) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    let row = require(write.connection(), proof.tenant(), &id).await?;
    proposals::empty(&registry, &mut write, &row.scope()).await?;
    Memory::erase(write.connection(), &row).await?;
    row.delete(write.connection()).await?;
    write.append(Event::MirrorRemoved {
        mirror: id.into_inner(),
    });
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Waiting {
    /// Answer once a sync that began after this request has ended.
    #[serde(default)]
    wait: bool,
}

/// Fetch what is new upstream, and propose it.
///
/// The sync goes on if the caller hangs up. One that fails answers a waiting caller with its error.
#[utoipa::path(
    tag = "mirrors",
    params(Waiting),
    responses(
        (status = 200, description = "It has ended", body = MirrorInfo),
        (status = 202, description = "It goes on", body = MirrorInfo),
    )
)]
#[post("/api/v1/mirrors/{id}/sync")]
async fn sync_mirror(
    proof: Authorized<AdministerTenant>,
    registry: Data<Registry>,
    id: Path<MirrorId>,
    query: Query<Waiting>,
) -> ApiResult<HttpResponse> {
    let write = proof.write().await?;
    let mut row = require(write.connection(), proof.tenant(), &id).await?;
    row.asked += 1;
    let ask = row.update(ActiveModel {
        asked: sea_orm::Set(row.asked),
        ..Default::default()
    });
    ask.exec(write.connection()).await?;
    write.commit().await?;
    registry.mirrors.wake.notify_one();

    let (asked, mut pause, mut waited) = (row.asked, FIRST_LOOK, Duration::ZERO);
    while row.answered < asked {
        if !query.wait || waited > MAX_WAIT {
            return Ok(HttpResponse::Accepted().json(row.info()));
        }
        tokio::time::sleep(pause).await;
        (waited, pause) = (waited + pause, SLOWEST_LOOK.min(pause + pause / 2));
        row = require(proof.reader(), proof.tenant(), &id).await?;
    }
    match row.report.as_ref().and_then(|report| report.error.clone()) {
        Some(error) => {
            let status = StatusCode::from_u16(error.status).map_err(ApiError::internal)?;
            Err(ApiError::new(status, error.code, error.message))
        }
        None => Ok(HttpResponse::Ok().json(row.info())),
    }
}

fn select(tenant: &TenantId, id: &MirrorId) -> sea_orm::Select<Entity> {
    Entity::of(tenant).filter(Column::Id.eq(id.as_str()))
}

/// A sync ends without the tenant's lock, and its report must not be written over.
async fn find_locked(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &MirrorId,
) -> ApiResult<Option<Model>> {
    Ok(sea_orm::QuerySelect::lock_exclusive(select(tenant, id))
        .one(db)
        .await?)
}

async fn require(db: &impl ConnectionTrait, tenant: &TenantId, id: &MirrorId) -> ApiResult<Model> {
    let row = select(tenant, id).one(db).await?;
    row.ok_or_else(|| ApiError::no_such("mirror", id))
}
