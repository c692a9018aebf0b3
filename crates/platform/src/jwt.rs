//! Verifying the JWTs that the auth service signs. A JWT only proves who holds a token: rights and
//! revocation are looked up, as for any other.

use std::sync::Arc;

use jsonwebtoken::{Algorithm, DecodingKey, Validation, get_current_timestamp};
use moka::sync::Cache;
use serde::{Deserialize, Serialize};
use skillyard_catalog::{Access, PublicKey};
use skillyard_db::now;
use skillyard_domain::{TenantId, Timestamp, UserId};
use skillyard_skill::Digest;

pub const ALGORITHM: Algorithm = Algorithm::EdDSA;

/// No JWT lasts longer, so a retired key verifies for this long and signs nobody out.
pub const MAX_LIFETIME_MILLIS: Timestamp = 12 * 60 * 60 * 1000;

const REMEMBERED: u64 = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Audience {
    /// Sent as a bearer token.
    #[serde(rename = "skillyard-api")]
    Api,
    /// Sent as a cookie, to pages alone.
    #[serde(rename = "skillyard-browser")]
    Browser,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claims {
    pub iss: String,
    pub aud: Audience,
    pub sub: UserId,
    /// The id of the token that it stands for.
    pub sid: String,
    pub iat: u64,
    pub exp: u64,
}

/// The same on every replica, whatever its address.
pub fn issuer(tenant: &TenantId) -> String {
    format!("{}{tenant}", TenantId::ISSUER_PREFIX)
}

/// A key id starts with its tenant, which routes a JWT as a prefix routes an API token.
pub fn key_id(tenant: &TenantId, unique: &str) -> String {
    format!("{tenant}.{unique}")
}

/// The tenant's JWKS.
pub fn keys_in_force(access: &Access) -> impl Iterator<Item = &PublicKey> {
    let horizon = now() - MAX_LIFETIME_MILLIS;
    access
        .keys()
        .iter()
        .filter(move |key| key.retired_at.is_none_or(|retired| retired > horizon))
}

/// What the header of a JWT says, which is not yet believed.
pub(crate) struct Presented<'a> {
    pub tenant: TenantId,
    key_id: String,
    text: &'a str,
}

impl<'a> Presented<'a> {
    /// None if `text` is not a JWT of ours.
    pub fn parse(text: &'a str) -> Option<Self> {
        let key_id = jsonwebtoken::decode_header(text.starts_with("eyJ").then_some(text)?)
            .ok()?
            .kid?;
        Some(Self {
            tenant: key_id.split_once('.')?.0.parse().ok()?,
            key_id,
            text,
        })
    }
}

/// Remembers signatures that held, since checking one costs more than serving a read.
pub(crate) struct Verifier(Cache<Digest, Arc<Claims>>);

impl Verifier {
    pub fn new() -> Self {
        Self(Cache::new(REMEMBERED))
    }

    pub fn verify(
        &self,
        jwt: &Presented<'_>,
        access: &Access,
        audience: Audience,
    ) -> Option<Arc<Claims>> {
        let key = keys_in_force(access).find(|key| key.id == jwt.key_id)?;
        let claims = self
            .0
            .optionally_get_with(Digest::of(jwt.text.as_bytes()), || {
                let mut validation = Validation::new(ALGORITHM);
                validation.set_issuer(&[issuer(&jwt.tenant)]);
                validation.set_required_spec_claims(&["exp", "iss", "aud"]);
                validation.validate_nbf = true;
                // Judged below, on every use.
                (validation.validate_aud, validation.validate_exp) = (false, false);
                let key = DecodingKey::from_ed_components(&key.x).ok()?;
                Some(Arc::new(
                    jsonwebtoken::decode::<Claims>(jwt.text, &key, &validation)
                        .ok()?
                        .claims,
                ))
            })?;
        (claims.aud == audience && get_current_timestamp() < claims.exp).then_some(claims)
    }
}
