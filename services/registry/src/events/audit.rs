//! The log, for those who oversee the tenant.

use actix_web::{
    get,
    web::{Json, Query},
};
use sea_orm::{
    ColumnTrait, Condition, FromQueryResult, Order, QueryFilter, QueryOrder, QuerySelect,
    sea_query::LikeExpr,
};
use serde::Deserialize;
use serde_json::Value;
use skillyard_api::{AuditEntry, AuditFilter, AuditHead, AuditPage};
use skillyard_db::{
    TenantTable,
    entities::{event, tenant},
    log,
};
use skillyard_domain::{Event, Scope, ScopeId};
use skillyard_platform::{ApiError, ApiResult, Authorized, Caller, rights::OverseeTenant};
use utoipa::IntoParams;

const DEFAULT_LIMIT: i64 = 150;
const MAX_LIMIT: i64 = 1000;

/// How many entries one page looks at, so that a filter that matches little costs little too.
const WINDOW: i64 = 50_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Keyset {
    /// The `next_offset` of the page before, which is the last sequence that it covered.
    #[serde(default)]
    offset: i64,
    /// Entries a page, up to 1,000.
    limit: Option<i64>,
    /// Go from the end of the log towards its start.
    #[serde(default)]
    newest_first: bool,
}

/// Plain text throughout, so that a damaged row reaches whoever verifies the log.
#[derive(FromQueryResult)]
struct Row {
    sequence: i64,
    kind: String,
    actor: String,
    at: i64,
    subject: Option<String>,
    record: String,
    chain: String,
}

/// List the entries of the tenant's log, oldest first unless told otherwise.
#[utoipa::path(tag = "events", params(AuditFilter, Keyset), responses((status = 200, body = AuditPage)))]
#[get("/api/v1/audit")]
pub(super) async fn list_audit(
    proof: Authorized<OverseeTenant>,
    filter: Query<AuditFilter>,
    page: Query<Keyset>,
) -> ApiResult<Json<AuditPage>> {
    let limit = page.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT) as usize;
    let snapshot = proof.db().snapshot().await?;
    let head = tenant::Entity::of(proof.tenant()).one(&snapshot).await?;
    let head = head.ok_or_else(|| ApiError::no_such("tenant", proof.tenant()))?;
    // The sequences after the first of these, and up to the second.
    let (order, after, last) = match (page.newest_first, page.offset.max(0)) {
        (false, after) => (Order::Asc, after, after.saturating_add(WINDOW)),
        (true, 0) => (Order::Desc, head.sequence - WINDOW, head.sequence),
        (true, before) => (Order::Desc, before - 1 - WINDOW, before - 1),
    };
    let select = event::Entity::of(proof.tenant())
        .filter(event::Column::Sequence.gt(after))
        .filter(event::Column::Sequence.lte(last))
        .filter(condition(&filter, &proof)?)
        .order_by(event::Column::Sequence, order)
        .limit(limit as u64 + 1);
    let mut rows = select.into_model::<Row>().all(&snapshot).await?;
    let covered = if rows.len() > limit {
        rows.truncate(limit);
        rows.last().map(|row| row.sequence)
    } else if page.newest_first {
        (after > 0).then_some(after + 1)
    } else {
        (last < head.sequence).then_some(last)
    };
    Ok(Json(AuditPage {
        events: rows.into_iter().map(entry).collect(),
        head: AuditHead {
            sequence: head.sequence,
            hash: head.chain.to_string(),
        },
        next_offset: covered.map(i64::unsigned_abs),
    }))
}

fn condition(filter: &AuditFilter, caller: &Caller) -> ApiResult<Condition> {
    use event::Column::{Actor, At, Kind, Subject};

    if let Some(kind) = &filter.kind
        && !Event::KINDS.contains(&kind.as_str())
    {
        return Err(ApiError::bad_request(format_args!(
            "there is no such type of event; use one of {}",
            Event::KINDS.join(", ")
        )));
    }
    let scope = filter.scope.as_deref().map(|text| scope(text, caller));
    let key = filter.name.as_ref().map(|name| name.key());
    // Of `LIKE`'s wildcards, ids can hold only `_`.
    let like =
        |pattern: String| Subject.like(LikeExpr::new(pattern.replace('_', "!_")).escape('!'));
    let subject = match (scope.transpose()?, key) {
        (Some(scope), Some(key)) => Some(Subject.eq(log::subject(&scope, &key))),
        (Some(scope), None) => Some(like(log::subject(&scope, "%"))),
        (None, Some(key)) => Some(like(format!("%/{key}"))),
        (None, None) => None,
    };
    Ok(Condition::all()
        .add_option(subject)
        .add_option(filter.actor.as_ref().map(|user| Actor.eq(user.as_str())))
        .add_option(filter.kind.as_ref().map(|kind| Kind.eq(kind)))
        .add_option(filter.since.map(|since| At.gte(since)))
        .add_option(filter.until.map(|until| At.lt(until))))
}

/// As the log writes a scope, or as its users name it.
fn scope(text: &str, caller: &Caller) -> ApiResult<ScopeId> {
    text.parse().or_else(|_| {
        let name: Scope = text.parse().map_err(ApiError::bad_request)?;
        let scope = caller.access().scope(&name, caller.user());
        scope.ok_or_else(|| ApiError::no_such("scope", name))
    })
}

fn entry(row: Row) -> AuditEntry {
    let mut record: Value = serde_json::from_str(&row.record).unwrap_or_default();
    let mut part = |name| record.get_mut(name).map(Value::take).unwrap_or_default();
    AuditEntry {
        sequence: row.sequence,
        at: row.at,
        origin: part("origin"),
        event: part("event"),
        kind: row.kind,
        actor: row.actor,
        subject: row.subject,
        record: row.record,
        hash: row.chain,
    }
}
