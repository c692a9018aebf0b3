//! Which user a person at the provider is. Only the issuer and the subject decide that; a name
//! never does.

use std::iter::once;

use actix_web::{
    put,
    web::{Json, Path},
};
use sea_orm::{ColumnTrait, ConnectionTrait, ModelTrait, QueryFilter, Select};
use skillyard_api::{LinkIdentity, LinkedIdentity};
use skillyard_db::{TenantTable, Text, Write, find_users, upsert};
use skillyard_domain::{Channel, Event, Origin, TenantId, TokenKind, UserId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform, RequestId,
    rights::{AdministerTenant, Operate},
};
use skillyard_skill::Digest;

use super::{groups, provider::Person, settings, tables::identity};
use crate::{
    accounts::{self, Standing},
    directory,
};

/// Leaves room in an id for a suffix.
const MAX_STEM: usize = 50;

#[derive(PartialEq)]
enum Match {
    Known,
    Provisioned,
    New,
}

/// Makes or finds the person's user and gives it the roles of their groups, in a write of that
/// user's which the caller commits.
pub(super) async fn admit(
    platform: &Platform,
    tenant: &TenantId,
    person: &Person,
) -> ApiResult<(UserId, Write)> {
    // A write names its actor before it takes the lock, so the match is made again under it.
    let mut matched = resolve(platform.db.reader(), tenant, person).await?;
    let mut write = loop {
        let origin = Origin {
            user: matched.0.clone(),
            kind: TokenKind::Human,
            token_id: None,
            channel: Channel::Web,
            request_id: RequestId::current().map(|id| id.to_string()),
        };
        let write = platform.db.write(tenant, origin).await?;
        let locked = resolve(write.connection(), tenant, person).await?;
        if locked == matched {
            break write;
        }
        matched = locked;
    };
    let (id, how) = matched;
    let settings = settings::of(write.connection(), tenant).await?.settings.0;
    if settings.issuer != person.issuer {
        return Err(ApiError::forbidden(
            "the identity provider has just changed; open your link again",
        ));
    }
    if how == Match::New {
        accounts::add_user(&mut write, &id, Standing::Ordinary).await?;
    }
    if how != Match::Known {
        link(&mut write, &id, &person.issuer, &person.subject).await?;
    }
    let user = accounts::existing_user(write.connection(), tenant, &id).await?;
    if user.disabled {
        return Err(ApiError::forbidden(format_args!(
            "the user `{id}` is disabled"
        )));
    }
    groups::follow(&mut write, &user, &settings.groups, &person.groups).await?;
    Ok((id, write))
}

async fn resolve(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    person: &Person,
) -> ApiResult<(UserId, Match)> {
    if let Some(known) = by_subject(tenant, &person.issuer, &person.subject)
        .one(db)
        .await?
    {
        return Ok((known.user.0, Match::Known));
    }
    let email = person.verified_email.as_deref();
    if let Some(id) = directory::scim_user(db, tenant, &person.subject, email).await? {
        let user = accounts::existing_user(db, tenant, &id).await?;
        // A disabled person is turned away as that user, and gets no fresh one.
        let is_free = by_user(tenant, &id).one(db).await?.is_none();
        if is_free || user.disabled {
            return Ok((id, Match::Provisioned));
        }
    }
    let names = names_for(person);
    let taken = find_users(db, tenant, Some(&names)).await?;
    let free = names
        .into_iter()
        .find(|name| taken.iter().all(|user| user.id != *name));
    let free = free.ok_or_else(|| {
        ApiError::forbidden("every user id for you is taken; ask an administrator to link you")
    })?;
    Ok((free, Match::New))
}

/// Ids for a new user, best first.
fn names_for(person: &Person) -> Vec<UserId> {
    let parse = |text: &str| text.to_ascii_lowercase().parse::<UserId>().ok();
    let email = person.verified_email.as_deref();
    // People choose their own user name, so it must not pass for a mail address.
    let local_part = |name: &str| {
        let letters = name.split('@').next()?.chars();
        let kept = letters.filter(|&c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        parse(&kept.take(MAX_STEM).collect::<String>())
    };
    let best = email.and_then(parse).or_else(|| {
        [person.username.as_deref(), email]
            .into_iter()
            .flatten()
            .find_map(local_part)
    });
    let best = best.as_ref().map_or("user", UserId::as_str);
    let unique = Digest::of(format!("{} {}", person.issuer, person.subject).as_bytes()).to_string();
    let suffixes = (2..10)
        .map(|number| number.to_string())
        .chain([format!("{unique:.12}")]);
    once(best.to_owned())
        .chain(suffixes.map(|suffix| format!("{best:.MAX_STEM$}-{suffix}")))
        .filter_map(|name| parse(&name))
        .collect()
}

/// Let a person at the identity provider sign in as an existing user. It replaces the user's
/// identity, and ends the sign-ins of any user who loses theirs by it.
#[utoipa::path(tag = "sign-in", responses((status = 200, body = LinkedIdentity)))]
#[put("/api/v1/sign-in/identities/{user}")]
pub(super) async fn link_identity(
    proof: Authorized<AdministerTenant>,
    user: Path<UserId>,
    body: Json<LinkIdentity>,
) -> ApiResult<Json<LinkedIdentity>> {
    let (tenant, user, subject) = (proof.tenant(), user.into_inner(), body.into_inner().subject);
    settings::check_text("subject", &subject)?;
    let mut write = proof.write().await?;
    let issuer = settings::of(write.connection(), tenant)
        .await?
        .settings
        .0
        .issuer;
    let found = accounts::existing_user(write.connection(), tenant, &user).await?;
    if found.service {
        return Err(ApiError::bad_request("a service account does not sign in"));
    }
    if found.operator {
        // Or a tenant's administrator could become the operator.
        proof.also::<Operate>(proof.scope().clone())?;
    }
    let mut before = by_user(tenant, &user).all(write.connection()).await?;
    before.extend(
        by_subject(tenant, &issuer, &subject)
            .one(write.connection())
            .await?,
    );
    before.retain(|old| (&*old.user, &old.issuer, &old.subject) != (&user, &issuer, &subject));
    for old in before {
        settings::end_sign_ins(&mut write, Some(&old.user)).await?;
        write.append(changed(&old.user, None));
        old.delete(write.connection()).await?;
    }
    link(&mut write, &user, &issuer, &subject).await?;
    write.commit().await?;
    Ok(Json(LinkedIdentity {
        user,
        issuer,
        subject,
    }))
}

async fn link(write: &mut Write, user: &UserId, issuer: &str, subject: &str) -> ApiResult<()> {
    let row = identity::Model {
        tenant: Text(write.tenant().clone()),
        issuer: issuer.to_owned(),
        subject: subject.to_owned(),
        user: Text(user.clone()),
    };
    upsert(write.connection(), [row]).await?;
    let value = serde_json::json!({ "issuer": issuer, "subject": subject });
    write.append(changed(user, Some(value.to_string())));
    Ok(())
}

fn changed(user: &UserId, value: Option<String>) -> Event {
    Event::SettingChanged {
        setting: "identity".into(),
        id: Some(user.to_string()),
        value,
    }
}

/// Whether the user can sign in through the tenant's present provider.
pub(crate) async fn can_sign_in(write: &Write, user: &UserId) -> ApiResult<bool> {
    let Some(issuer) = present_issuer(write).await? else {
        return Ok(false);
    };
    let identity = by_user(write.tenant(), user).filter(identity::Column::Issuer.eq(issuer));
    Ok(identity.one(write.connection()).await?.is_some())
}

/// The user that this person at the present provider signs in as.
pub(crate) async fn user_of(write: &Write, subject: &str) -> ApiResult<Option<UserId>> {
    let Some(issuer) = present_issuer(write).await? else {
        return Ok(None);
    };
    let identity = by_subject(write.tenant(), &issuer, subject)
        .one(write.connection())
        .await?;
    Ok(identity.map(|identity| identity.user.0))
}

async fn present_issuer(write: &Write) -> ApiResult<Option<String>> {
    let row = super::tables::sign_in::Entity::of(write.tenant())
        .one(write.connection())
        .await?;
    Ok(row.map(|row| row.settings.0.issuer))
}

pub(super) fn by_user(tenant: &TenantId, user: &UserId) -> Select<identity::Entity> {
    identity::Entity::of(tenant).filter(identity::Column::User.eq(user.as_str()))
}

fn by_subject(tenant: &TenantId, issuer: &str, subject: &str) -> Select<identity::Entity> {
    identity::Entity::of(tenant)
        .filter(identity::Column::Issuer.eq(issuer))
        .filter(identity::Column::Subject.eq(subject))
}
