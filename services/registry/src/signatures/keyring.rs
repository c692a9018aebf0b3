//! A tenant's key, opened, and what is done with it.

use rayon::prelude::*;
use sea_orm::ConnectionTrait;
use skillyard_background as background;
use skillyard_db::{Json, TenantTable, Text, insert_new, read_head};
use skillyard_domain::TenantId;
use skillyard_platform::ApiError;
use skillyard_signing::{Envelope, KeyChain, SigningKey, Statement};
use std::sync::Arc;

use super::tables::{key, signature};
use crate::{Registry, error::Result};

const PURPOSE: &str = "activation key";

pub(crate) struct Keyring {
    pub key: SigningKey,
    pub chain: KeyChain,
    pub epoch: i64,
}

impl Registry {
    /// None until the tenant first needs a key.
    pub(crate) async fn find_keyring(
        &self,
        db: &impl ConnectionTrait,
        tenant: &TenantId,
    ) -> Result<Option<Arc<Keyring>>> {
        let row = key::Entity::of(tenant).one(db).await?;
        let Some((row, head)) = row.zip(read_head(db, tenant).await?) else {
            return Ok(None);
        };
        let seed = (self.platform.keys.registry).open_stored(tenant, PURPOSE, &row.sealed_seed)?;
        Ok(Some(Arc::new(Keyring {
            key: SigningKey::from_seed(&seed).map_err(ApiError::internal)?,
            chain: row.chain.0,
            epoch: head.epoch,
        })))
    }

    /// Makes the first key if there is none. Of two that race, both get the one that was stored.
    pub(crate) async fn keyring(
        &self,
        db: &impl ConnectionTrait,
        tenant: &TenantId,
    ) -> Result<Arc<Keyring>> {
        if let Some(keyring) = self.find_keyring(db, tenant).await? {
            return Ok(keyring);
        }
        let (key, seed) = SigningKey::generate().map_err(ApiError::internal)?;
        let chain = KeyChain {
            first: key.public(),
            handovers: Vec::new(),
        };
        insert_new(db, [self.key_row(tenant, &seed, chain)?]).await?;
        let stored = self.find_keyring(db, tenant).await?;
        Ok(stored.ok_or_else(|| ApiError::no_such("tenant", tenant))?)
    }

    pub(super) fn key_row(
        &self,
        tenant: &TenantId,
        seed: &[u8],
        chain: KeyChain,
    ) -> Result<key::Model> {
        Ok(key::Model {
            tenant: Text(tenant.clone()),
            sealed_seed: self.platform.keys.registry.seal(tenant, PURPOSE, seed)?,
            chain: Json(chain),
        })
    }
}

impl Keyring {
    /// On every core.
    pub async fn sign(self: &Arc<Self>, all: Vec<Statement>) -> Result<Vec<signature::Model>> {
        let (keyring, signer) = (Arc::clone(self), self.key.public().fingerprint());
        let row = move |statement: Statement| {
            Envelope::sign(&statement, &keyring.key).map(|envelope| signature::Model {
                tenant: Text(statement.tenant),
                scope: Text(statement.scope),
                key: statement.name.key(),
                version_id: Text(statement.version_id),
                generation: statement.generation as i64,
                signer: Text(signer),
                envelope: Json(envelope),
            })
        };
        let rows = background::run(move || all.into_par_iter().map(row).collect::<Result<_, _>>());
        Ok(rows.await?.map_err(ApiError::internal)?)
    }

    /// What this key really said in `rows`. Nothing else of the database is ever signed again.
    pub async fn vouched(&self, rows: Vec<signature::Model>) -> Result<Vec<Statement>> {
        let key = self.key.public();
        let said = move |row: signature::Model| {
            let statement = row.envelope.verify::<Statement>(&key).ok();
            let statement =
                statement.filter(|it| it.scope == *row.scope && it.name.key() == row.key);
            if statement.is_none() {
                tracing::warn!(scope = %*row.scope, key = row.key, "a stored signature is not valid");
            }
            statement
        };
        Ok(background::run(move || rows.into_par_iter().filter_map(said).collect()).await?)
    }
}
