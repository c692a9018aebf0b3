//! Making API tokens, each no stronger and no longer-lived than the one that asks.

use std::fmt::Display;

use actix_web::{
    HttpResponse,
    http::{
        StatusCode,
        header::{CacheControl, CacheDirective},
    },
    post,
    web::Json,
};
use sea_orm::{ColumnTrait, PaginatorTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use skillyard_api::{Issued, NewToken};
use skillyard_db::{Write, entities::token};
use skillyard_domain::{
    Bounds, ItemName, Scope, TenantId, Timestamp, TokenForm, TokenKind, UserId,
    policy::{Action, Denial},
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Caller,
    rights::{Read, SignedIn, denied, require},
    token::generate,
};

use super::{
    lineage::{ancestry, in_force},
    standing::find_enabled,
};
use crate::accounts::{NewCredential, add_token};

const MAX_NAME_CHARS: usize = 100;
const MAX_LIFETIME_SECONDS: u64 = 10 * 365 * 24 * 3600;
/// So that a workload cannot trade its trust for a lasting secret.
const MAX_WORKLOAD_MILLIS: Timestamp = 3_600_000;
const MAX_TOKENS_PER_USER: u64 = 1000;
const MAX_ANCESTORS: usize = 8;

/// Create a token, no stronger than the one that asks.
#[utoipa::path(tag = "identity", responses((status = 201, body = Issued)))]
#[post("/api/v1/tokens")]
pub(crate) async fn create_token(
    proof: Authorized<SignedIn>,
    body: Json<NewToken>,
) -> ApiResult<HttpResponse> {
    let (name, lifetime) = (checked_name(&body.name)?, lifetime(body.expires_in_s)?);
    let bounds = bounds(&proof, &body)?;
    let owner = body.user.as_ref().unwrap_or(proof.user());
    let secret = new_secret(proof.tenant())?;

    let mut write = proof.write().await?;
    if owner != proof.user() {
        // Before the lookup, which would tell anyone who exists.
        require(&write.actor, Action::AdministerTenant, proof.scope())?;
    }
    let action = Action::MintToken {
        owner: &find_enabled(&write, owner).await?,
        kind: body.kind,
        bounds: &bounds,
    };
    require(&write.actor, action, proof.scope())?;
    ensure_room(&write, owner).await?;
    let new = NewCredential {
        secret: Some(&secret),
        bounds,
        ..NewCredential::new(owner, name, body.kind, TokenForm::Api)
    };
    let id = add_minted(&mut write, &proof, new, lifetime).await?;
    write.commit().await?;
    Ok(issued(id, &secret))
}

/// Adds a token that lasts no longer than the one that `caller` asks with, whoever it is for.
pub(super) async fn add_minted(
    write: &mut Write,
    caller: &Caller,
    new: NewCredential<'_>,
    lifetime: Option<Timestamp>,
) -> ApiResult<String> {
    let ancestors = ancestry(write, &caller.credential().id).await?;
    let parent = ancestors.first().filter(|asking| delegates(asking));
    if parent.is_some() && ancestors.len() > MAX_ANCESTORS {
        return Err(ApiError::forbidden(format_args!(
            "a token is delegated at most {MAX_ANCESTORS} times in a row"
        )));
    }
    let expires_at = expiry(write.at(), lifetime, parent)?;
    add_token(
        write,
        NewCredential {
            expires_at,
            parent: parent.map(|parent| parent.id.clone()),
            ..new
        },
    )
    .await
}

fn checked_name(name: &str) -> ApiResult<&str> {
    let name = name.trim();
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        let rule = format!("a token's name is one line of 1 to {MAX_NAME_CHARS} characters");
        return Err(ApiError::bad_request(rule));
    }
    Ok(name)
}

/// In milliseconds.
fn lifetime(seconds: Option<u64>) -> ApiResult<Option<Timestamp>> {
    match seconds {
        None => Ok(None),
        Some(seconds @ 1..=MAX_LIFETIME_SECONDS) => Ok(Some(seconds as Timestamp * 1000)),
        Some(_) => Err(ApiError::bad_request(
            "a token expires in one second to ten years",
        )),
    }
}

/// What was asked for, with the rest inherited. Policy refuses what is wider than the caller's.
fn bounds(proof: &Authorized<SignedIn>, body: &NewToken) -> ApiResult<Bounds> {
    let held = &proof.actor.bounds;
    let projects = body.projects.iter().flatten();
    for project in projects.filter(|project| held.admits_project(project)) {
        proof.also_in::<Read>(&Scope::Project(project.clone()))?;
    }
    if let Some(agent) = &body.agent {
        proof.also_in::<Read>(&Scope::Agent(agent.clone()))?;
    }
    let skills = body.skills.as_ref();
    let asked = Bounds {
        read_only: body.read_only.unwrap_or_default(),
        projects: body.projects.clone(),
        skills: skills.map(|names| names.iter().map(ItemName::key).collect()),
        agent: body.agent.clone(),
    };
    if body.kind == TokenKind::Scim && !asked.is_unlimited() {
        return Err(ApiError::bad_request(
            "a scim token only manages users, and takes no limit but an expiry",
        ));
    }
    if held.read_only && body.read_only == Some(false) {
        return Err(denied(Denial::Stronger, proof.scope()));
    }
    Ok(asked.inheriting(held))
}

/// Whether what this token makes ends with it. That holds for all but a person's own hand: their
/// full token, or their confirmation in a browser.
fn delegates(asking: &token::Model) -> bool {
    let is_full = *asking.kind == TokenKind::Human && asking.bounds.is_unlimited();
    match *asking.form {
        TokenForm::Browser => false,
        TokenForm::Api => !is_full || asking.expires_at.is_some() || asking.parent.is_some(),
        TokenForm::SignIn | TokenForm::Trust | TokenForm::Link => true,
    }
}

fn expiry(
    now: Timestamp,
    lifetime: Option<Timestamp>,
    parent: Option<&token::Model>,
) -> ApiResult<Option<Timestamp>> {
    let latest = parent.and_then(|parent| {
        let workload = (*parent.form == TokenForm::Trust).then_some(now + MAX_WORKLOAD_MILLIS);
        parent.expires_at.into_iter().chain(workload).min()
    });
    match (lifetime.map(|lifetime| now + lifetime), latest) {
        (Some(asked), Some(latest)) if asked > latest => Err(ApiError::forbidden(format_args!(
            "a token made by this one expires within {} s; leave the expiry out to get that",
            (latest - now) / 1000
        ))),
        (asked, latest) => Ok(asked.or(latest)),
    }
}

async fn ensure_room(write: &Write, owner: &UserId) -> ApiResult<()> {
    let held = in_force(write.tenant())
        .filter(token::Column::User.eq(owner.as_str()))
        .filter(token::Column::Form.eq(TokenForm::Api.as_str()))
        .count(write.connection())
        .await?;
    if held >= MAX_TOKENS_PER_USER {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            "too_many_tokens",
            format_args!(
                "`{owner}` has {MAX_TOKENS_PER_USER} tokens in force; revoke some, or give new ones an expiry"
            ),
        ));
    }
    Ok(())
}

pub(super) fn new_secret(tenant: &TenantId) -> ApiResult<SecretString> {
    generate(tenant).map_err(ApiError::internal)
}

pub(super) fn issued(id: impl Display, secret: &SecretString) -> HttpResponse {
    HttpResponse::Created()
        .insert_header(CacheControl(vec![CacheDirective::NoStore]))
        .json(Issued {
            id: id.to_string(),
            token: secret.expose_secret().to_owned(),
        })
}

#[cfg(test)]
mod tests {
    use skillyard_db::{Json, Text};

    use super::*;

    fn asking(kind: TokenKind, form: TokenForm, expires_at: Option<Timestamp>) -> token::Model {
        token::Model {
            tenant: Text(TenantId::default()),
            id: "asking".into(),
            user: Text(UserId::first_admin()),
            name: "asking".into(),
            kind: Text(kind),
            form: Text(form),
            secret_hash: None,
            bounds: Json(Bounds::default()),
            parent: None,
            created_at: 0,
            expires_at,
            last_used_at: None,
            revoked_at: None,
        }
    }

    #[test]
    fn a_jwt_delegates_unless_it_is_a_browsers() {
        let made_by = |kind, form| delegates(&asking(kind, form, Some(1)));
        assert!(!made_by(TokenKind::Human, TokenForm::Browser));
        assert!(made_by(TokenKind::Login, TokenForm::SignIn));
        assert!(made_by(TokenKind::Service, TokenForm::Trust));
    }

    #[test]
    fn a_workloads_token_lasts_at_most_an_hour() {
        let end = |lifetime, trust_ends| {
            let trust = asking(TokenKind::Service, TokenForm::Trust, trust_ends);
            expiry(5, lifetime, Some(&trust)).ok()
        };
        assert_eq!(end(None, None), Some(Some(3_600_005)));
        assert_eq!(end(None, Some(9)), Some(Some(9)));
        assert_eq!(end(Some(3_600_000), None), Some(Some(3_600_005)));
        assert_eq!(end(Some(3_601_000), None), None);
    }
}
