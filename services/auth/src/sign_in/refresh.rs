//! Refresh tokens, which work once.
//!
//! Each is `skyr_FAMILY.SECRET`. All those of one login share the family, which is a secret too,
//! so one row recognizes every old token however many there were.

use std::time::Duration;

use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use skillyard_db::{TenantTable, Text, Write, insert_new, now};
use skillyard_domain::{Channel, TenantId, Timestamp};
use skillyard_platform::{ApiResult, Platform, token::hash};
use skillyard_skill::Digest;

use super::{
    grants::{GrantError, GrantRefusal::InvalidGrant, Login},
    millis, new_secret, session,
    tables::refresh_token::{Column, Entity, Model},
};

/// How long a client that lost an answer may ask for it again.
const GRACE: Duration = Duration::from_secs(60);

pub(super) async fn first(
    write: &Write,
    token_id: &str,
    expires_at: Timestamp,
) -> ApiResult<SecretString> {
    Entity::delete_in(write.tenant())
        .filter(Column::ExpiresAt.lt(write.at()))
        .exec(write.connection())
        .await?;
    let family = format!("skyr_{}", new_secret()?.expose_secret());
    let token = format!("{family}.{}", new_secret()?.expose_secret()).into();
    let row = Model {
        tenant: Text(write.tenant().clone()),
        family_hash: Text(Digest::of(family.as_bytes())),
        token_id: token_id.to_owned(),
        current_hash: Text(hash(&token)),
        salt: String::new(),
        rotated_at: write.at(),
        expires_at,
    };
    insert_new(write.connection(), [row]).await?;
    Ok(token)
}

/// Gives the token after `presented`. An old one means that two hold this login, so it ends.
pub(super) async fn rotate(
    platform: &Platform,
    tenant: &TenantId,
    presented: &SecretString,
) -> Result<Login, GrantError> {
    let (family, _) = presented
        .expose_secret()
        .split_once('.')
        .ok_or(InvalidGrant)?;
    let of_family = Condition::all()
        .add(Column::Tenant.eq(tenant.as_str()))
        .add(Column::FamilyHash.eq(Text(Digest::of(family.as_bytes()))));
    // Derived, so that a retry gets the same token although only its hash is stored.
    let successor = |salt: &str| {
        let secret = Digest::of(format!("{salt} {}", presented.expose_secret()).as_bytes());
        SecretString::from(format!("{family}.{secret}"))
    };

    let find = || {
        Entity::find()
            .filter(of_family.clone())
            .one(platform.db.reader())
    };
    let token_id = find().await?.ok_or(InvalidGrant)?.token_id;
    let holder =
        skillyard_page::in_force(platform.holder_of(tenant, &token_id, Channel::Api).await)?;
    let holder = holder.ok_or(InvalidGrant)?;

    let salt = new_secret()?;
    let mut refresh_token = successor(salt.expose_secret());
    let swapped = Entity::update_many()
        .col_expr(Column::CurrentHash, hash(&refresh_token).to_string().into())
        .col_expr(Column::Salt, salt.expose_secret().into())
        .col_expr(Column::RotatedAt, now().into())
        .filter(of_family.clone())
        .filter(Column::CurrentHash.eq(Text(hash(presented))))
        .exec(platform.db.writer())
        .await?;
    if swapped.rows_affected == 0 {
        let row = find().await?.ok_or(InvalidGrant)?;
        refresh_token = successor(&row.salt);
        let is_retry =
            hash(&refresh_token) == *row.current_hash && now() < row.rotated_at + millis(GRACE);
        if !is_retry {
            tracing::warn!(%tenant, token_id, "an old refresh token was used, so its login is revoked");
            session::end(platform, &holder).await?;
            return Err(InvalidGrant.into());
        }
    }
    Ok(Login {
        user: holder.user().clone(),
        token_id,
        refresh_token,
    })
}
