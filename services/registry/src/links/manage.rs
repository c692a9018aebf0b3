//! Making, listing and revoking links.

use std::{collections::HashMap, sync::Arc};

use actix_web::{
    HttpResponse, delete, get,
    http::header::{CacheControl, CacheDirective},
    post,
    web::{Data, Json, Path, Query},
};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use skillyard_api::{CreatedLink, LinkInfo, LinkList, NewLink};
use skillyard_db::{
    TenantTable, Text, Write, entities::token, find_in, insert_new, new_id, now, upsert,
};
use skillyard_domain::{
    Actor, Bounds, Event, RowId, ScopeId, TenantId, Timestamp, TokenForm, TokenKind,
    policy::{Action, Denial, allows},
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Caller, Page, Platform,
    rights::{Administer, SignedIn, denied},
    token::{generate, hash},
};

use super::table::{Column, Entity, Model};

const DAY_SECONDS: u64 = 24 * 3600;
const MAX_DAYS: u64 = 366;
const MAX_NAME_CHARS: usize = 100;
const MAX_LINKS_PER_SCOPE: usize = 100;

/// A link that has neither expired nor been revoked.
struct Link {
    scope: ScopeId,
    token: token::Model,
}

/// Create a link that reads one scope, for clients that send no token.
#[utoipa::path(tag = "links", responses((status = 201, body = CreatedLink)))]
#[post("/api/v1/links")]
pub(super) async fn create_link(
    proof: Authorized<SignedIn>,
    platform: Data<Platform>,
    Json(new): Json<NewLink>,
) -> ApiResult<HttpResponse> {
    let (name, lifetime) = (checked_name(&new)?, lifetime(&new)?);
    let proof = proof.also_in::<Administer>(&new.scope)?;
    let (tenant, scope) = (proof.tenant(), proof.scope().clone());
    let secret = generate(tenant).map_err(ApiError::internal)?;

    let mut write = proof.write().await?;
    make_room(&write, &scope).await?;
    // A link ends with the token that made it, so a stolen token leaves nothing behind. A browser
    // is the person's own hand, and its sign-in is short.
    let parent = Some(proof.credential()).filter(|asking| asking.form != TokenForm::Browser);
    let asked = write.at() + lifetime;
    let latest = parent.as_ref().and_then(|parent| parent.expires_at);
    let token = token::Model {
        tenant: Text(tenant.clone()),
        id: new_id(),
        user: Text(proof.user().clone()),
        name: name.to_owned(),
        kind: Text(TokenKind::Agent),
        form: Text(TokenForm::Link),
        secret_hash: None,
        bounds: skillyard_db::Json(Bounds {
            read_only: true,
            projects: scope.project().map(|project| [project.clone()].into()),
            ..Bounds::default()
        }),
        parent: parent.map(|parent| parent.id.to_string()),
        created_at: write.at(),
        expires_at: Some(latest.map_or(asked, |latest| asked.min(latest))),
        last_used_at: None,
        revoked_at: None,
    };
    let row = Model {
        tenant: Text(tenant.clone()),
        id: token.id.clone(),
        secret_hash: Text(hash(&secret)),
        scope: Text(scope.clone()),
    };
    insert_new(write.connection(), [token.clone()]).await?;
    insert_new(write.connection(), [row]).await?;
    write.append(Event::TokenCreated {
        token_id: token.id.clone(),
        user: token.user.0.clone(),
        kind: *token.kind,
        form: *token.form,
        bounds: token.bounds.0.clone(),
        expires_at: token.expires_at,
    });
    write.append(changed(&token.id, Some(&scope)));
    write.commit().await?;
    Ok(HttpResponse::Created()
        .insert_header(CacheControl(vec![CacheDirective::NoStore]))
        .json(CreatedLink {
            link: Link { scope, token }.describe(&proof),
            url: address(&platform, &secret),
        }))
}

/// List the links of the scopes that the caller administers, without their secrets.
#[utoipa::path(tag = "links", params(Page), responses((status = 200, body = LinkList)))]
#[get("/api/v1/links")]
pub(super) async fn list_links(
    proof: Authorized<SignedIn>,
    page: Query<Page>,
) -> ApiResult<Json<LinkList>> {
    if proof.actor.is_agent() {
        return Err(denied(Denial::NeedsHuman, proof.scope()));
    }
    let mut rows = Entity::of(proof.tenant()).all(proof.reader()).await?;
    rows.retain(|row| proof.may(Action::Oversee(&row.scope)));
    let (links, next_offset) = page.of(in_force(proof.reader(), proof.tenant(), rows).await?);
    Ok(Json(LinkList {
        links: links.into_iter().map(|it| it.describe(&proof)).collect(),
        next_offset,
    }))
}

/// Revoke a link. Any administrator of its scope may.
#[utoipa::path(tag = "links", responses((status = 204, description = "It no longer works")))]
#[delete("/api/v1/links/{id}")]
pub(super) async fn revoke_link(
    proof: Authorized<SignedIn>,
    id: Path<String>,
) -> ApiResult<HttpResponse> {
    // The caller may have given the secret itself, so it is not repeated.
    let absent = || ApiError::not_found("there is no link with that id");
    let id: RowId = id.parse().map_err(|_| absent())?;
    let row = Entity::of(proof.tenant()).filter(Column::Id.eq(id.as_str()));
    let row = row.one(proof.reader()).await?;
    let row = row.filter(|row| proof.may(Action::Oversee(&row.scope)));
    let row = row.ok_or_else(absent)?;

    let proof = proof.also::<Administer>(row.scope.0.clone())?;
    let mut write = proof.write().await?;
    let mut found = in_force(write.connection(), proof.tenant(), vec![row]).await?;
    let Link { mut token, .. } = found.pop().ok_or_else(absent)?;
    token.revoked_at = Some(write.at());
    upsert(write.connection(), [token]).await?;
    write.append(Event::TokenRevoked {
        token_id: id.to_string(),
    });
    write.append(changed(id.as_str(), None));
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

impl Link {
    fn describe(self, caller: &Caller) -> LinkInfo {
        let Self { scope, token } = self;
        let maker = caller.access().user(&token.user).map(|user| Actor {
            user: Arc::clone(user),
            kind: *token.kind,
            bounds: token.bounds.0.into(),
        });
        LinkInfo {
            suspended: !maker.is_some_and(|maker| is_vouched_for(&maker, &scope)),
            id: token.id,
            name: token.name,
            scope: scope.name(),
            created_by: token.user.0,
            created_at: token.created_at,
            expires_at: token.expires_at.unwrap_or_default(),
            last_used_at: token.last_used_at,
        }
    }
}

/// A link works only while its maker administers its scope.
pub(super) fn is_vouched_for(maker: &Actor, scope: &ScopeId) -> bool {
    allows(maker, Action::Oversee(scope))
}

/// Oldest first.
async fn in_force(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    rows: Vec<Model>,
) -> ApiResult<Vec<Link>> {
    let mut scopes: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row.scope.0)).collect();
    let unended = token::Entity::of(tenant)
        .filter(token::Column::RevokedAt.is_null())
        .filter(token::Column::ExpiresAt.gt(now()));
    let mut tokens = find_in(db, unended, token::Column::Id, scopes.keys()).await?;
    tokens.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    let links = tokens.into_iter().filter_map(|token| {
        let scope = scopes.remove(&token.id)?;
        Some(Link { scope, token })
    });
    Ok(links.collect())
}

/// Forgets the scope's links that have ended, and refuses if too many have not.
async fn make_room(write: &Write, scope: &ScopeId) -> ApiResult<()> {
    let (db, tenant) = (write.connection(), write.tenant());
    let of_scope = Column::Scope.eq(scope.to_string());
    let rows = Entity::of(tenant).filter(of_scope.clone()).all(db).await?;
    let links = in_force(db, tenant, rows).await?;
    if links.len() >= MAX_LINKS_PER_SCOPE {
        return Err(ApiError::too_many(format_args!(
            "a scope may have {MAX_LINKS_PER_SCOPE} links; revoke one first"
        )));
    }
    Entity::delete_in(tenant)
        .filter(of_scope)
        .filter(Column::Id.is_not_in(links.into_iter().map(|link| link.token.id)))
        .exec(db)
        .await?;
    Ok(())
}

fn checked_name(new: &NewLink) -> ApiResult<&str> {
    let name = new.name.as_deref().unwrap_or_default().trim();
    if name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(ApiError::bad_request(format_args!(
            "a link's name is one line of up to {MAX_NAME_CHARS} characters"
        )));
    }
    Ok(name)
}

/// In milliseconds.
fn lifetime(new: &NewLink) -> ApiResult<Timestamp> {
    let seconds = new.expires_in_s.unwrap_or(DAY_SECONDS);
    if !(1..=MAX_DAYS * DAY_SECONDS).contains(&seconds) {
        return Err(ApiError::bad_request(format_args!(
            "a link expires in one second to {MAX_DAYS} days"
        )));
    }
    Ok(seconds as Timestamp * 1000)
}

fn address(platform: &Platform, secret: &SecretString) -> String {
    let mut url = platform.public_url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty()
            .extend(["links", secret.expose_secret()]);
    }
    url.into()
}

fn changed(id: &str, scope: Option<&ScopeId>) -> Event {
    Event::SettingChanged {
        setting: "link".to_owned(),
        id: Some(id.to_owned()),
        value: scope.map(ToString::to_string),
    }
}
