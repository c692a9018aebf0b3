//! `seal.json`: the registry's signature over the index.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use skillyard_domain::TenantId;
use skillyard_signing::{
    Envelope, Fingerprint, KeyChain, Payload, PublicKey, SigningKey, Statement,
};
use skillyard_skill::Digest;

use crate::{Error, Index, Origin, Section};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seal {
    keys: KeyChain,
    envelope: Envelope,
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    index_sha256: Digest,
}

impl Payload for Sealed {
    const TYPE: &'static str = "application/vnd.skillyard.export.v1+json";
}

impl Seal {
    /// `key` is the last of `keys`.
    pub fn new(index: &[u8], keys: KeyChain, key: &SigningKey) -> Result<Self, Error> {
        let index_sha256 = Digest::of(index);
        let envelope = Envelope::sign(&Sealed { index_sha256 }, key)?;
        Ok(Self { keys, envelope })
    }
}

/// Gives the keys of the chain, oldest first.
pub(crate) fn verify(
    seal: Option<Seal>,
    index: &Index,
    index_sha256: Digest,
) -> Result<Vec<Fingerprint>, Error> {
    let Origin::Skillyard { tenant } = &index.origin else {
        return Ok(Vec::new());
    };
    let seal = seal.ok_or(skillyard_signing::Error::Missing)?;
    let keys = seal.keys.verify(tenant)?;
    if seal.envelope.verify::<Sealed>(&keys.current)?.index_sha256 != index_sha256 {
        return Err(Error::IndexChanged);
    }
    for section in &index.scopes {
        verify_activations(section, tenant, &keys.current)?;
    }
    let all = keys.retired.iter().chain([&keys.current]);
    Ok(all.map(PublicKey::fingerprint).collect())
}

fn verify_activations(section: &Section, tenant: &TenantId, key: &PublicKey) -> Result<(), Error> {
    let mut signed = HashSet::new();
    for envelope in &section.signatures {
        let statement: Statement = envelope.verify(key)?;
        if statement.tenant != *tenant || statement.scope != section.scope {
            return Err(skillyard_signing::Error::OtherSubject.into());
        }
        signed.insert((statement.name.key(), statement.version_id));
    }
    let mut live = (section.items.iter()).filter_map(|item| Some((&item.name, item.live?)));
    match live.find(|(name, id)| !signed.contains(&(name.key(), *id))) {
        Some((name, _)) => Err(Error::Index {
            name: name.to_string(),
            fault: "is live without a signature",
        }),
        None => Ok(()),
    }
}
