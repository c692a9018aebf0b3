//! Creating, listing and removing trusts.

use std::collections::HashMap;

use actix_web::{
    HttpResponse, delete, get,
    http::StatusCode,
    post,
    web::{Data, Json, Path, Query},
};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde_json::json;
use skillyard_api::{NewTrust, TrustInfo, TrustList, code};
use skillyard_catalog::Access;
use skillyard_db::{
    Json as Stored, TenantTable, Text, Write, entities::token, find_in, insert_new,
};
use skillyard_domain::{
    Bounds, Event, RowId, Scope, TokenForm, TokenKind, User, UserId, policy::Action,
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Outbound, Page, Platform,
    rights::{AdministerTenant, OverseeTenant, require},
};
use url::Url;

use super::{key_set::KeySet, trust};
use crate::accounts::{NewCredential, add_token, existing_user, revoke};

const SETTING: &str = "trust";
const MAX_NAME_BYTES: usize = 100;
const MAX_TEXT_BYTES: usize = 1000;
const MAX_CLAIMS: usize = 20;

/// Let the workloads whose OIDC tokens match act as a service account.
#[utoipa::path(tag = "workloads", responses((status = 201, body = TrustInfo)))]
#[post("/api/v1/trusts")]
pub(crate) async fn create_trust(
    proof: Authorized<AdministerTenant>,
    platform: Data<Platform>,
    Json(new): Json<NewTrust>,
) -> ApiResult<HttpResponse> {
    check_form(&new)?;
    check_bounds(proof.access(), &new.account, &new.bounds)?;
    let keys = keys_of(&new, &platform.outbound).await?;

    let mut write = proof.write().await?;
    let account = service_account(&write, &new.account).await?;
    let minting = Action::MintToken {
        owner: &account,
        kind: new.kind,
        bounds: &new.bounds,
    };
    require(&write.actor, minting, proof.scope())?;
    let others = trust::of_issuer(write.connection(), proof.tenant(), &new.issuer).await?;
    let credential = NewCredential {
        bounds: new.bounds,
        ..NewCredential::new(&new.account, &new.name, new.kind, TokenForm::Trust)
    };
    let row = trust::Model {
        tenant: Text(proof.tenant().clone()),
        id: add_token(&mut write, credential).await?,
        issuer: new.issuer,
        audience: new.audience,
        subject: new.subject,
        claims: Stored(new.claims),
        keys: keys.map(Stored),
    };
    if let Some(twin) = others.iter().find(|other| other.asks_the_same_as(&row)) {
        let message = format_args!("trust `{}` matches the same tokens already", twin.id);
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            code::ALREADY_EXISTS,
            message,
        ));
    }
    insert_new(write.connection(), [row.clone()]).await?;
    let grant = grant_of(&write, &row.id).await?;
    let info = describe(grant, row);
    write.append(Event::SettingChanged {
        setting: SETTING.to_owned(),
        id: Some(info.id.clone()),
        value: Some(json!(info).to_string()),
    });
    write.commit().await?;
    Ok(HttpResponse::Created().json(info))
}

/// List the tenant's trusts.
#[utoipa::path(tag = "workloads", params(Page), responses((status = 200, body = TrustList)))]
#[get("/api/v1/trusts")]
pub(crate) async fn list_trusts(
    proof: Authorized<OverseeTenant>,
    page: Query<Page>,
) -> ApiResult<Json<TrustList>> {
    let grants = trust::grants(proof.tenant())
        .order_by_asc(token::Column::Id)
        .offset(page.offset())
        .limit(page.rows_to_fetch())
        .all(proof.reader())
        .await?;
    let (grants, next_offset) = page.of_fetched(grants);
    let (all, ids) = (
        trust::Entity::of(proof.tenant()),
        grants.iter().map(|grant| &grant.id),
    );
    let rows = find_in(proof.reader(), all, trust::Column::Id, ids).await?;
    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
    let trusts = grants
        .into_iter()
        .filter_map(|grant| rows.remove(&grant.id).map(|row| describe(grant, row)))
        .collect();
    Ok(Json(TrustList {
        trusts,
        next_offset,
    }))
}

/// Remove a trust, and end every token that it gave.
#[utoipa::path(tag = "workloads", responses((status = 204, description = "Its workloads are shut out")))]
#[delete("/api/v1/trusts/{id}")]
pub(crate) async fn remove_trust(
    proof: Authorized<AdministerTenant>,
    id: Path<RowId>,
) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    let grant = grant_of(&write, id.as_str()).await?;
    revoke(&mut write, vec![grant]).await?;
    trust::Entity::delete_by_id((Text(proof.tenant().clone()), id.to_string()))
        .exec(write.connection())
        .await?;
    write.append(Event::SettingChanged {
        setting: SETTING.to_owned(),
        id: Some(id.to_string()),
        value: None,
    });
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

async fn service_account(write: &Write, id: &UserId) -> ApiResult<User> {
    let user = existing_user(write.connection(), write.tenant(), id).await?;
    if !user.service || user.disabled {
        return Err(ApiError::bad_request(format_args!(
            "`{id}` is not an enabled service account"
        )));
    }
    Ok(user)
}

async fn grant_of(write: &Write, id: &str) -> ApiResult<token::Model> {
    trust::grants(write.tenant())
        .filter(token::Column::Id.eq(id))
        .one(write.connection())
        .await?
        .ok_or_else(|| ApiError::no_such("trust", id))
}

fn check_form(new: &NewTrust) -> ApiResult<()> {
    let line = |what, text: &str, max| {
        if text.trim().is_empty() || text.len() > max || text.contains(char::is_control) {
            let rule = format!("a trust's {what} is one line of 1 to {max} bytes");
            return Err(ApiError::bad_request(rule));
        }
        Ok(())
    };
    line("name", &new.name, MAX_NAME_BYTES)?;
    line("issuer", &new.issuer, MAX_TEXT_BYTES)?;
    line("audience", &new.audience, MAX_TEXT_BYTES)?;
    line("subject", &new.subject, MAX_TEXT_BYTES)?;
    for (name, value) in &new.claims {
        line("claim name", name, MAX_TEXT_BYTES)?;
        line("claim value", value, MAX_TEXT_BYTES)?;
    }
    let prefix = new.subject.strip_suffix('*').unwrap_or(&new.subject);
    let broken = if prefix.is_empty() || prefix.contains('*') {
        "a trust's subject is exact, or a prefix that is not empty and then one `*`".to_owned()
    } else if new.claims.len() > MAX_CLAIMS {
        format!("a trust names at most {MAX_CLAIMS} claims")
    } else if !matches!(new.kind, TokenKind::Service | TokenKind::Agent) {
        "a trust's kind is `service` or `agent`".to_owned()
    } else {
        return Ok(());
    };
    Err(ApiError::bad_request(broken))
}

fn check_bounds(access: &Access, account: &UserId, bounds: &Bounds) -> ApiResult<()> {
    let projects = bounds
        .projects
        .iter()
        .flatten()
        .cloned()
        .map(Scope::Project);
    let mut named = projects.chain(bounds.agent.clone().map(Scope::Agent));
    named
        .find(|scope| access.scope(scope, account).is_none())
        .map_or(Ok(()), |scope| Err(ApiError::no_such("scope", scope)))
}

/// Those that were given; with none, the issuer must be a URL that the server may fetch.
async fn keys_of(new: &NewTrust, outbound: &Outbound) -> ApiResult<Option<KeySet>> {
    if let Some(jwks) = &new.jwks {
        return KeySet::parse(jwks).map(Some).map_err(ApiError::bad_request);
    }
    let url = Url::parse(&new.issuer).ok().filter(|url| {
        url.query().or(url.fragment()).or(url.password()).is_none() && url.username().is_empty()
    });
    let url = url.ok_or_else(|| {
        ApiError::bad_request("without `jwks`, the issuer is a URL with no user, query or fragment")
    })?;
    outbound.check(&url).await.map_err(|cause| {
        ApiError::bad_request(format_args!(
            "without `jwks`, the issuer must be reachable: {cause}"
        ))
    })?;
    Ok(None)
}

fn describe(grant: token::Model, row: trust::Model) -> TrustInfo {
    TrustInfo {
        id: row.id,
        name: grant.name,
        issuer: row.issuer,
        audience: row.audience,
        subject: row.subject,
        claims: row.claims.0,
        jwks: row.keys.map(|keys| json!(keys.0)),
        account: grant.user.0,
        kind: *grant.kind,
        bounds: grant.bounds.0,
        created_at: grant.created_at,
        last_used_at: grant.last_used_at,
    }
}
