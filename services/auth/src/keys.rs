//! The keys that sign a tenant's JWTs. Only this service opens their private halves.

use std::time::Duration;

use actix_web::{
    get, post,
    web::{Data, Json, Path},
};
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{EncodingKey, Header};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use secrecy::SecretString;
use serde_json::{Value, json};
use skillyard_api::RotatedKey;
use skillyard_db::{TenantTable, Text, Write, entities::signing_key, new_id, now, upsert};
use skillyard_domain::{Event, TenantId, UserId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform, Secrets,
    jwt::{self, Audience, Claims},
    rights::AdministerTenant,
};

const PURPOSE: &str = "signing key";

/// A JWT that stands for the token `token_id` of `user`.
pub(crate) async fn sign(
    platform: &Platform,
    tenant: &TenantId,
    (user, token_id): (&UserId, &str),
    audience: Audience,
    lifetime: Duration,
) -> ApiResult<SecretString> {
    let key = current(platform.db.reader(), tenant).await?;
    let key = key.ok_or_else(|| ApiError::internal("the tenant has no signing key"))?;
    let private = platform
        .keys
        .auth
        .open_stored(tenant, PURPOSE, &key.sealed_private_key)?;
    let at = Duration::from_millis(now() as u64);
    // Rounded up, so that it lasts at least as long as its holder is told.
    let (iat, end) = (
        at.as_secs(),
        (at + lifetime).as_millis().div_ceil(1000) as u64,
    );
    let claims = Claims {
        iss: jwt::issuer(tenant),
        aud: audience,
        sub: user.clone(),
        sid: token_id.to_owned(),
        iat,
        exp: end.min(iat + jwt::MAX_LIFETIME_MILLIS as u64 / 1000),
    };
    let header = Header {
        kid: Some(key.id),
        ..Header::new(jwt::ALGORITHM)
    };
    let signed = jsonwebtoken::encode(&header, &claims, &EncodingKey::from_ed_der(&private));
    Ok(signed.map_err(ApiError::internal)?.into())
}

/// Whether a stored private key was sealed under these secrets.
pub fn opens_signing_key(secrets: &Secrets, tenant: &TenantId, sealed: &str) -> bool {
    secrets.open(tenant, PURPOSE, sealed).is_some()
}

async fn current(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
) -> ApiResult<Option<signing_key::Model>> {
    Ok(signing_key::Entity::of(tenant)
        .filter(signing_key::Column::RetiredAt.is_null())
        .one(db)
        .await?)
}

/// Makes the tenant's first key, or its next. Returns its id.
pub(crate) async fn rotate(platform: &Platform, write: &mut Write) -> ApiResult<String> {
    let tenant = write.tenant();
    let pair = Ed25519KeyPair::generate().map_err(ApiError::internal)?;
    let private = pair.to_pkcs8v1().map_err(ApiError::internal)?;
    let key_id = jwt::key_id(tenant, &new_id());
    let next = signing_key::Model {
        tenant: Text(tenant.clone()),
        id: key_id.clone(),
        public_key: BASE64_URL_SAFE_NO_PAD.encode(pair.public_key()),
        sealed_private_key: platform.keys.auth.seal(tenant, PURPOSE, private.as_ref())?,
        retired_at: None,
    };
    let retired = current(write.connection(), tenant)
        .await?
        .map(|key| signing_key::Model {
            retired_at: Some(write.at()),
            sealed_private_key: String::new(),
            ..key
        });
    upsert(write.connection(), retired.into_iter().chain([next])).await?;
    write.append(Event::KeyRotated {
        key_id: key_id.clone(),
    });
    Ok(key_id)
}

/// Sign with a new key from now on. What the old one signed stays valid until it expires.
#[utoipa::path(tag = "sign-in", responses((status = 200, body = RotatedKey)))]
#[post("/api/v1/keys/rotate")]
pub(crate) async fn rotate_key(
    proof: Authorized<AdministerTenant>,
    platform: Data<Platform>,
) -> ApiResult<Json<RotatedKey>> {
    let mut write = proof.write().await?;
    let id = rotate(&platform, &mut write).await?;
    write.commit().await?;
    Ok(Json(RotatedKey { id }))
}

/// The public keys that verify a tenant's JWTs.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 200, description = "A JWKS", body = Object)))]
#[get("/auth/{tenant}/jwks.json")]
pub(crate) async fn jwks(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
) -> ApiResult<Json<Value>> {
    let snapshot = platform.catalog.snapshot(&tenant).await?;
    let access = snapshot
        .ok_or_else(|| ApiError::no_such("tenant", &*tenant))?
        .access()
        .await?;
    let keys = jwt::keys_in_force(&access).map(|key| {
        json!({ "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "kid": key.id, "x": key.x })
    });
    Ok(Json(json!({ "keys": keys.collect::<Vec<_>>() })))
}
