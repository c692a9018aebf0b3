//! Making, listing, testing and removing webhooks.

use std::collections::BTreeSet;

use actix_web::{
    HttpResponse, delete, get, post,
    web::{Data, Json, Path},
};
use sea_orm::{
    ColumnTrait, ConnectionTrait, ModelTrait, PaginatorTrait, QueryFilter, QueryOrder, Set,
};
use serde_json::json;
use skillyard_api::{
    CreatedWebhook, NewWebhook, NoticeKind, WebhookFormat, WebhookInfo, WebhookList, WebhookState,
    WebhookTest,
};
use skillyard_db::{TenantTable, Text, insert_new, log, new_id};
use skillyard_domain::{Event, RowId, TenantId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform,
    rights::{AdministerTenant, OverseeTenant, Read},
};

use super::{
    endpoint::NewEndpoint,
    message,
    send::send,
    supervisor,
    webhook::{self, ActiveModel, Column},
};

const MAX_WEBHOOKS: u64 = 20;
const BACKLOG_EVENTS: u64 = 2000;

/// Create a webhook, which is sent the changes from now on.
#[utoipa::path(tag = "events", responses((status = 201, body = CreatedWebhook)))]
#[post("/api/v1/webhooks")]
pub(super) async fn create_webhook(
    proof: Authorized<AdministerTenant>,
    platform: Data<Platform>,
    body: Json<NewWebhook>,
) -> ApiResult<HttpResponse> {
    let NewWebhook {
        url,
        format,
        events,
        scopes,
    } = body.into_inner();
    if events.as_ref().is_some_and(BTreeSet::is_empty)
        || scopes.as_ref().is_some_and(BTreeSet::is_empty)
    {
        return Err(ApiError::bad_request(
            "an empty `events` or `scopes` would match nothing; leave it out",
        ));
    }
    for scope in scopes.iter().flatten() {
        proof.also_in::<Read>(scope)?;
    }
    let endpoint = NewEndpoint::new(&platform, proof.tenant(), &url).await?;
    let events = events
        .or_else(|| (format == WebhookFormat::Chat).then(|| [NoticeKind::ProposalOpened].into()));

    let (tenant, mut write) = (proof.tenant(), proof.write().await?);
    if webhook::Entity::of(tenant)
        .count(write.connection())
        .await?
        >= MAX_WEBHOOKS
    {
        return Err(ApiError::too_many(format_args!(
            "a tenant may have {MAX_WEBHOOKS} webhooks; remove one first"
        )));
    }
    let hook = webhook::Model {
        tenant: Text(tenant.clone()),
        id: new_id(),
        origin: endpoint.origin,
        sealed_url: endpoint.sealed_url,
        sealed_key: endpoint.sealed_key,
        format: Text(format),
        events: skillyard_db::Json(events),
        scopes: skillyard_db::Json(scopes),
        created_by: Text(proof.user().clone()),
        created_at: write.at(),
        delivered_through: write.sequence(),
        due_at: 0,
        lease: None,
        failing_since: None,
        paused: false,
        last_success_at: None,
        last_error_at: None,
        last_error: None,
    };
    insert_new(write.connection(), [hook.clone()]).await?;
    write.append(changed(&hook.id, Some(&hook)));
    write.commit().await?;
    supervisor::note_created();
    Ok(HttpResponse::Created().json(CreatedWebhook {
        webhook: info(hook, 0),
        secret: endpoint.secret,
    }))
}

/// List the webhooks, and how delivery is going.
#[utoipa::path(tag = "events", responses((status = 200, body = WebhookList)))]
#[get("/api/v1/webhooks")]
pub(super) async fn list_webhooks(
    proof: Authorized<OverseeTenant>,
) -> ApiResult<Json<WebhookList>> {
    let (db, tenant) = (proof.reader(), proof.tenant());
    let mut webhooks = Vec::new();
    for hook in webhook::Entity::of(tenant)
        .order_by_asc(Column::Id)
        .all(db)
        .await?
    {
        let rest = (hook.delivered_through, i64::MAX);
        let records = log::about_skills(db, tenant, rest, BACKLOG_EVENTS)
            .await?
            .records;
        let backlog = records
            .iter()
            .filter_map(|record| hook.notice(record))
            .count();
        webhooks.push(info(hook, backlog as u64));
    }
    Ok(Json(WebhookList {
        webhooks,
        next_offset: None,
    }))
}

/// Remove a webhook, with whatever it has not been sent.
#[utoipa::path(tag = "events", responses((status = 204, description = "Removed")))]
#[delete("/api/v1/webhooks/{id}")]
pub(super) async fn delete_webhook(
    proof: Authorized<AdministerTenant>,
    id: Path<RowId>,
) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    let hook = find(write.connection(), proof.tenant(), &id).await?;
    write.append(changed(&hook.id, None));
    hook.delete(write.connection()).await?;
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Send a test message. If it arrives, a failing or paused webhook resumes at once.
#[utoipa::path(tag = "events", responses((status = 200, body = WebhookTest)))]
#[post("/api/v1/webhooks/{id}/test")]
pub(super) async fn test_webhook(
    proof: Authorized<AdministerTenant>,
    platform: Data<Platform>,
    id: Path<RowId>,
) -> ApiResult<Json<WebhookTest>> {
    let hook = find(proof.reader(), proof.tenant(), &id).await?;
    let error = send(&platform, &hook, &message::ping(&hook)).await.err();
    if error.is_none() && hook.state() != WebhookState::Active {
        let mut write = proof.write().await?;
        let resume = hook.update(ActiveModel {
            paused: Set(false),
            failing_since: Set(None),
            due_at: Set(0),
            ..Default::default()
        });
        // An attempt that is under way keeps its lease, and decides the state itself.
        let resume = resume.filter(Column::Lease.is_null());
        if resume.exec(write.connection()).await?.rows_affected == 1 {
            write.append(changed(&hook.id, Some(&hook)));
            write.commit().await?;
        }
    }
    Ok(Json(WebhookTest {
        delivered: error.is_none(),
        error: error.map(|error| error.to_string()),
    }))
}

async fn find(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &RowId,
) -> ApiResult<webhook::Model> {
    let select = webhook::Entity::of(tenant).filter(Column::Id.eq(id.as_str()));
    select
        .one(db)
        .await?
        .ok_or_else(|| ApiError::no_such("webhook", id))
}

fn changed(id: &str, hook: Option<&webhook::Model>) -> Event {
    let value = hook.map(|hook| {
        json!({ "origin": hook.origin, "format": *hook.format, "events": *hook.events, "scopes": *hook.scopes })
    });
    Event::SettingChanged {
        setting: "webhook".to_owned(),
        id: Some(id.to_owned()),
        value: value.map(|value| value.to_string()),
    }
}

fn info(hook: webhook::Model, backlog: u64) -> WebhookInfo {
    WebhookInfo {
        state: hook.state(),
        id: hook.id,
        origin: hook.origin,
        format: hook.format.0,
        events: hook.events.0,
        scopes: hook.scopes.0,
        created_by: hook.created_by.0,
        created_at: hook.created_at,
        last_success_at: hook.last_success_at,
        last_error_at: hook.last_error_at,
        last_error: hook.last_error,
        backlog,
    }
}
