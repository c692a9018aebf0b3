//! Adding providers, and granting them to projects.

use std::time::Duration;

use actix_web::{
    HttpResponse, delete, get, post, put,
    web::{Data, Json, Path, Query},
};
use sea_orm::{ColumnTrait, ModelTrait, PaginatorTrait, QueryFilter};
use serde_json::{Value, json};
use skillyard_api::{
    ForTenant, ProviderInfo, ProviderLimits, ProviderList, ProviderProbe, SetProvider, code,
};
use skillyard_db::{Json as Stored, TenantTable, Text, Write, new_id, upsert};
use skillyard_domain::{Event, JobState, ProjectId, ProviderId, ProviderKind, TenantId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{AdministerTenant, Contribute, OverseeTenant, SignedIn},
};

use super::{Row, editor::Editor, open, opened::settings, table};
use crate::{
    Broker,
    jobs::{self, MAX_GPUS, MAX_TIMEOUT_S, within},
    queue,
};

const MAX_PROVIDERS: usize = 100;
const MAX_SETTINGS_BYTES: usize = 256 << 10;
const PROBE_WAIT: Duration = Duration::from_secs(25);

/// Add a provider, or replace all its settings.
#[utoipa::path(tag = "providers", params(ForTenant), responses((status = 200, body = ProviderInfo)))]
#[put("/api/v1/providers/{id}")]
pub(super) async fn set_provider(
    proof: Authorized<SignedIn>,
    broker: Data<Broker>,
    id: Path<ProviderId>,
    query: Query<ForTenant>,
    body: Json<SetProvider>,
) -> ApiResult<Json<ProviderInfo>> {
    let is_local = body.kind == ProviderKind::Local;
    let editor = Editor::of(&proof, query.0, is_local).await?;
    if editor.is_guest() && !is_local {
        return Err(ApiError::forbidden(
            "in another tenant the operator sets only `local` providers",
        ));
    }
    let row = described(&broker, editor.tenant(), id.into_inner(), body.0)?;
    // Not for the operator, who would learn by it what projects another tenant has.
    if !editor.is_guest() {
        let is_absent = |id: &&ProjectId| !proof.access().projects().any(|known| known == *id);
        if let Some(absent) = row.projects.iter().find(is_absent) {
            return Err(ApiError::no_such("project", absent));
        }
    }
    open(&broker, &row)?;

    let write = editor.begin().await?;
    let all = table::all(write.connection(), &row.tenant).await?;
    let row = match all.iter().find(|old| old.id == row.id) {
        Some(old) => {
            editor.expect_own(old)?;
            if old.kind != row.kind {
                expect_idle(&write, old).await?;
            }
            let is_same = old.kind == row.kind
                && settings(&broker, old).ok() == Some(settings(&broker, &row)?);
            let revision = if is_same {
                &old.revision
            } else {
                &row.revision
            }
            .clone();
            Row { revision, ..row }
        }
        None if all.len() >= MAX_PROVIDERS => {
            let message = format_args!("a tenant may have {MAX_PROVIDERS} providers");
            return Err(ApiError::forbidden(message).with_code(code::QUOTA_EXCEEDED));
        }
        None => row,
    };
    save(&broker, write, row).await
}

/// List the tenant's providers.
#[utoipa::path(tag = "providers", responses((status = 200, body = ProviderList)))]
#[get("/api/v1/providers")]
pub(super) async fn list_providers(
    proof: Authorized<OverseeTenant>,
    broker: Data<Broker>,
) -> ApiResult<Json<ProviderList>> {
    let rows = table::all(proof.reader(), proof.tenant()).await?;
    let providers = rows.into_iter().map(|row| info(&broker, row)).collect();
    Ok(Json(ProviderList { providers }))
}

/// Remove a provider that is running no job, and cancel those that wait for it.
#[utoipa::path(tag = "providers", params(ForTenant), responses((status = 204)))]
#[delete("/api/v1/providers/{id}")]
pub(super) async fn remove_provider(
    proof: Authorized<SignedIn>,
    broker: Data<Broker>,
    id: Path<ProviderId>,
    query: Query<ForTenant>,
) -> ApiResult<HttpResponse> {
    let editor = Editor::of(&proof, query.0, false).await?;
    let mut write = editor.begin().await?;
    let mut row = stored(&write, &id).await?;
    editor.expect_own(&row)?;
    expect_idle(&write, &row).await?;
    row.projects.0.clear();
    let cancelled = queue::withdraw(write.connection(), &row).await?;
    row.delete(write.connection()).await?;
    write.append(event(&id, None));
    commit(&broker, write, &cancelled).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Let a project run jobs on a provider.
#[utoipa::path(tag = "providers", responses((status = 200, body = ProviderInfo)))]
#[put("/api/v1/projects/{project}/providers/{id}")]
pub(super) async fn grant_provider(
    proof: Authorized<AdministerTenant>,
    broker: Data<Broker>,
    path: Path<(ProjectId, ProviderId)>,
) -> ApiResult<Json<ProviderInfo>> {
    let write = proof.write().await?;
    let mut row = stored(&write, &path.1).await?;
    row.projects.0.insert(path.0.clone());
    open(&broker, &row)?;
    save(&broker, write.into_write(), row).await
}

/// Take a provider from a project, and cancel the project's jobs there that have not started.
#[utoipa::path(tag = "providers", responses((status = 200, body = ProviderInfo)))]
#[delete("/api/v1/projects/{project}/providers/{id}")]
pub(super) async fn revoke_provider(
    proof: Authorized<AdministerTenant>,
    broker: Data<Broker>,
    path: Path<(ProjectId, ProviderId)>,
) -> ApiResult<Json<ProviderInfo>> {
    let write = proof.write().await?;
    let mut row = stored(&write, &path.1).await?;
    row.projects.0.remove(&path.0);
    save(&broker, write.into_write(), row).await
}

/// Connect to a provider as a job of the project would.
#[utoipa::path(tag = "providers", responses((status = 200, body = ProviderProbe)))]
#[post("/api/v1/projects/{project}/providers/{id}/probe")]
pub(super) async fn probe_provider(
    proof: Authorized<Contribute>,
    broker: Data<Broker>,
    path: Path<(ProjectId, ProviderId)>,
) -> ApiResult<Json<ProviderProbe>> {
    let (project, id) = &*path;
    let row = table::get(proof.reader(), proof.tenant(), id).await?;
    let row = row.filter(|row| row.projects.contains(project));
    let provider = open(
        &broker,
        &row.ok_or_else(|| ApiError::no_such("provider", id))?,
    )?;
    let (ready, message) = match tokio::time::timeout(PROBE_WAIT, provider.probe(project)).await {
        Ok(Ok(found)) => (true, found),
        Ok(Err(cause)) => (false, cause.to_string()),
        Err(_) => (false, format!("it gave no answer in {PROBE_WAIT:?}")),
    };
    Ok(Json(ProviderProbe { ready, message }))
}

fn described(
    broker: &Broker,
    tenant: &TenantId,
    id: ProviderId,
    body: SetProvider,
) -> ApiResult<Row> {
    check_limits(body.limits)?;
    let plain = Value::from(body.settings).to_string();
    if plain.len() > MAX_SETTINGS_BYTES {
        let message = format_args!("a provider's settings may have {MAX_SETTINGS_BYTES} bytes");
        return Err(ApiError::too_large(message));
    }
    let secrets = &broker.platform.keys.broker;
    Ok(Row {
        settings: secrets.seal(tenant, &Row::purpose(&id), plain.as_bytes())?,
        tenant: Text(tenant.clone()),
        id: Text(id),
        kind: Text(body.kind),
        projects: Stored(body.projects),
        limits: Stored(body.limits),
        revision: new_id(),
    })
}

fn check_limits(limits: ProviderLimits) -> ApiResult<()> {
    within("max_concurrent", limits.max_concurrent, queue::CONCURRENCY)?;
    within("max_cpus", limits.max_cpus, (1, u32::MAX))?;
    within("max_memory_mb", limits.max_memory_mb, jobs::MEMORY_MB)?;
    within("max_gpus", limits.max_gpus, (0, MAX_GPUS))?;
    within("max_timeout_s", limits.max_timeout_s, (1, MAX_TIMEOUT_S))
}

async fn save(broker: &Data<Broker>, mut write: Write, row: Row) -> ApiResult<Json<ProviderInfo>> {
    upsert(write.connection(), [row.clone()]).await?;
    let cancelled = queue::withdraw(write.connection(), &row).await?;
    let value = json!({ "kind": *row.kind, "projects": *row.projects, "limits": *row.limits });
    write.append(event(&row.id, Some(value)));
    commit(broker, write, &cancelled).await?;
    Ok(Json(info(broker, row)))
}

async fn commit(broker: &Broker, write: Write, cancelled: &[jobs::Row]) -> ApiResult<()> {
    write.commit().await?;
    cancelled.iter().for_each(|job| broker.queue.changed(job));
    broker.queue.wake();
    Ok(())
}

async fn stored(write: &Write, id: &ProviderId) -> ApiResult<Row> {
    let row = table::get(write.connection(), write.tenant(), id).await?;
    row.ok_or_else(|| ApiError::no_such("provider", id))
}

async fn expect_idle(write: &Write, row: &Row) -> ApiResult<()> {
    use jobs::table::{Column, Entity};
    let running = Entity::of(write.tenant())
        .filter(Column::State.is_in(JobState::HOLDING.map(JobState::as_str)))
        .filter(Column::Provider.eq(row.id.as_str()));
    if running.count(write.connection()).await? == 0 {
        return Ok(());
    }
    let message = "the provider has jobs that may be running; wait for them, or cancel them";
    Err(ApiError::conflict(message))
}

fn info(broker: &Data<Broker>, row: Row) -> ProviderInfo {
    let opened = open(broker, &row);
    ProviderInfo {
        settings: opened.map_or(Value::Null, |it| it.public_settings()),
        limits: row.limits_in_force(),
        id: row.id.0,
        kind: row.kind.0,
        projects: row.projects.0,
    }
}

fn event(id: &ProviderId, value: Option<Value>) -> Event {
    Event::SettingChanged {
        setting: "provider".to_owned(),
        id: Some(id.to_string()),
        value: value.map(|value| value.to_string()),
    }
}
