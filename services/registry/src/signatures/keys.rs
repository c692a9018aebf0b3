//! Showing and rotating a tenant's key.

use std::sync::Arc;

use actix_web::{
    get, post,
    web::{Data, Json},
};
use skillyard_api::TenantKeys;
use skillyard_db::{TenantTable, upsert};
use skillyard_domain::Event;
use skillyard_platform::{
    ApiError, Authorized,
    rights::{AdministerTenant, SignedIn},
};
use skillyard_signing::{Envelope, Error, Handover, KeyChain, SigningKey};

use super::{keyring::Keyring, tables::signature};
use crate::{Registry, error::Result};

/// The public keys that have signed the tenant's activations.
#[utoipa::path(tag = "signatures", responses((status = 200, body = TenantKeys)))]
#[get("/api/v1/signing-key")]
pub(super) async fn show_signing_key(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
) -> Result<Json<TenantKeys>> {
    Ok(Json(TenantKeys {
        tenant: proof.tenant().clone(),
        keys: registry.current_keyring(&proof).await?.chain.clone(),
    }))
}

/// Hand over to a new key, which signs every activation again.
#[utoipa::path(tag = "signatures", responses((status = 200, body = TenantKeys)))]
#[post("/api/v1/signing-key/rotate")]
pub(super) async fn rotate_signing_key(
    proof: Authorized<AdministerTenant>,
    registry: Data<Registry>,
) -> Result<Json<TenantKeys>> {
    let mut write = proof.write().await?;
    let (db, tenant) = (write.connection(), proof.tenant());
    let old = registry.keyring(db, tenant).await?;
    if old.chain.handovers.len() >= KeyChain::MAX_HANDOVERS {
        return Err(ApiError::bad_request(Error::LongChain).into());
    }
    let (key, seed) = SigningKey::generate().map_err(ApiError::internal)?;
    let handover = Handover {
        tenant: tenant.clone(),
        to: key.public(),
        by: proof.user().clone(),
        at: write.at(),
    };
    let (mut chain, epoch) = (old.chain.clone(), old.epoch);
    (chain.handovers).push(Envelope::sign(&handover, &old.key).map_err(ApiError::internal)?);
    upsert(db, [registry.key_row(tenant, &seed, chain.clone())?]).await?;
    let new = Arc::new(Keyring { key, chain, epoch });

    let rows = signature::Entity::of(tenant).all(db).await?;
    let mut statements = old.vouched(rows).await?;
    // What a restore kept thus becomes newer than what clients saw of the history that was lost.
    statements.iter_mut().for_each(|it| it.epoch = epoch);
    upsert(db, new.sign(statements).await?).await?;

    write.append(Event::SettingChanged {
        setting: "signing_key".to_owned(),
        id: None,
        value: Some(handover.to.fingerprint().to_string()),
    });
    write.commit().await?;
    Ok(Json(TenantKeys {
        tenant: handover.tenant,
        keys: new.chain.clone(),
    }))
}
