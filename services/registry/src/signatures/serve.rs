//! The envelopes of a bundle, from memory while nothing changes.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
};

use moka::sync::Cache;
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_catalog::Skills;
use skillyard_db::find_many;
use skillyard_domain::{ScopeId, TenantId};
use skillyard_platform::{
    ApiError, Authorized,
    rights::{Read, SignedIn},
};
use skillyard_signing::{Envelope, KeyChain, PublicKey, Statement};
use skillyard_skill::VersionId;

use super::{keyring::Keyring, rows_of, tables::signature};
use crate::{Registry, error::Result, lookup::Located};

/// A database may try every pair of a key and a version.
const SLOTS_IN_A_QUERY: usize = 50;
const CACHED_TENANTS: u64 = 10_000;
/// About a kilobyte each.
const CACHED_ENVELOPES: u64 = 50_000;

pub(crate) struct Signer {
    /// With the snapshot that it was read after. Every write to the tenant replaces that.
    keyrings: Cache<TenantId, (Weak<Skills>, Arc<Keyring>)>,
    envelopes: Cache<Slot, Arc<Envelope>>,
}

/// All that an envelope depends on, so that no entry goes stale.
#[derive(PartialEq, Eq, Hash)]
struct Slot {
    signer: PublicKey,
    epoch: i64,
    scope: ScopeId,
    key: String,
    version_id: VersionId,
    /// The name's, which for a pinned version is not that of the envelope.
    generation: u64,
}

type Envelopes = Vec<Option<Arc<Envelope>>>;

impl Default for Signer {
    fn default() -> Self {
        Self {
            keyrings: Cache::new(CACHED_TENANTS),
            envelopes: Cache::new(CACHED_ENVELOPES),
        }
    }
}

impl Registry {
    /// The tenant's keys, and the envelope of each skill's last activation. A draft has none.
    pub(crate) async fn signatures_for(
        &self,
        proof: &Authorized<SignedIn>,
        skills: &[&Located],
    ) -> Result<(KeyChain, Envelopes)> {
        let mut keyring = self.current_keyring(proof).await?;
        loop {
            let envelopes = self.envelopes(proof, &keyring, skills).await?;
            let mut pairs = skills.iter().zip(&envelopes);
            // A rotation since the request arrived leaves nothing under the key that it began with.
            if pairs.any(|(skill, envelope)| envelope.is_none() && !skill.is_draft)
                && let Some(now) = self.find_keyring(proof.reader(), proof.tenant()).await?
                && now.key.public() != keyring.key.public()
            {
                keyring = now;
                continue;
            }
            return Ok((keyring.chain.clone(), envelopes));
        }
    }

    pub(super) async fn current_keyring(
        &self,
        proof: &Authorized<SignedIn>,
    ) -> Result<Arc<Keyring>> {
        let (tenant, snapshot) = (proof.tenant(), Arc::downgrade(&proof.skills().await?));
        let cached = self.signer.keyrings.get(tenant);
        if let Some((_, keyring)) = cached.filter(|(seen, _)| seen.ptr_eq(&snapshot)) {
            return Ok(keyring);
        }
        let keyring = match self.find_keyring(proof.reader(), tenant).await? {
            Some(keyring) => keyring,
            None => self.keyring(proof.db().writer(), tenant).await?,
        };
        (self.signer.keyrings).insert(tenant.clone(), (snapshot, Arc::clone(&keyring)));
        Ok(keyring)
    }

    async fn envelopes(
        &self,
        proof: &Authorized<SignedIn>,
        keyring: &Keyring,
        skills: &[&Located],
    ) -> Result<Envelopes> {
        let (cache, signer) = (&self.signer.envelopes, keyring.key.public());
        let mut envelopes = vec![None; skills.len()];
        let mut missed = BTreeMap::<_, Vec<_>>::new();
        for (at, skill) in skills.iter().enumerate().filter(|(_, it)| !it.is_draft) {
            let slot = Slot {
                signer,
                epoch: keyring.epoch,
                scope: proof.also_in::<Read>(&skill.scope)?.scope().clone(),
                key: skill.live.name.key(),
                version_id: skill.content().id,
                generation: skill.live.generation,
            };
            envelopes[at] = cache.get(&slot);
            if envelopes[at].is_none() {
                missed
                    .entry(slot.scope.clone())
                    .or_default()
                    .push((at, slot));
            }
        }
        let fingerprint = signer.fingerprint();
        for (scope, slots) in missed {
            let mut last = HashMap::new();
            if scope != ScopeId::Builtin {
                for batch in slots.chunks(SLOTS_IN_A_QUERY) {
                    // By version too, since a name may have thousands.
                    let ids = batch.iter().map(|(_, slot)| slot.version_id.to_string());
                    let select = rows_of(proof.tenant(), &scope)
                        .filter(signature::Column::Key.is_in(batch.iter().map(|it| &it.1.key)))
                        .filter(signature::Column::VersionId.is_in(ids));
                    let rows = find_many(proof.reader(), select).await?;
                    let rows = rows.into_iter().filter(|row| *row.signer == fingerprint);
                    last.extend(rows.map(|row| ((row.key, *row.version_id), row.envelope.0)));
                }
            }
            for (at, slot) in slots {
                let envelope = match scope {
                    ScopeId::Builtin => Some(sign_builtin(proof.tenant(), keyring, skills[at])?),
                    _ => last.get(&(slot.key.clone(), slot.version_id)).cloned(),
                };
                if let Some(envelope) = envelope.map(Arc::new) {
                    cache.insert(slot, Arc::clone(&envelope));
                    envelopes[at] = Some(envelope);
                }
            }
        }
        Ok(envelopes)
    }
}

/// The one thing that is signed when it is read, since the program vouches for it and no row does.
fn sign_builtin(tenant: &TenantId, keyring: &Keyring, skill: &Located) -> Result<Envelope> {
    let statement = Statement {
        tenant: tenant.clone(),
        scope: ScopeId::Builtin,
        name: skill.live.name.clone(),
        version_id: skill.content().id,
        epoch: keyring.epoch,
        generation: skill.live.generation,
        approver: None,
        at: None,
    };
    Ok(Envelope::sign(&statement, &keyring.key).map_err(ApiError::internal)?)
}
