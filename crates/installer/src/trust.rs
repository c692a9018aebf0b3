//! What this machine knows of one registry: each tenant's pinned key, the envelopes that it has
//! verified, and the newest generation of each name. A stored format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillyard_api::Held;
use skillyard_domain::TenantId;
use skillyard_signing::{
    self as signing, Envelope, Fingerprint, Keys, PublicKey, Statement, Subject,
};
use skillyard_skill::{Digest, VersionId};

use crate::{BundleError, Error, Item, Listing, LockedKey, sys};

const FORMAT: &str = "trust-v1";
/// Such a home, as many containers have, keeps no pin. Signatures and a lockfile's key still hold.
const UNWRITABLE: [ErrorKind; 3] = [
    ErrorKind::NotADirectory,
    ErrorKind::PermissionDenied,
    ErrorKind::ReadOnlyFilesystem,
];

/// Load it before the request is sent, so that what a parallel run sees later does not make an
/// honest answer look replayed.
#[derive(Debug)]
pub struct Trust {
    address: String,
    path: PathBuf,
    tenants: BTreeMap<TenantId, Known>,
    locked: Option<LockedKey>,
    expected: Option<TenantId>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Known {
    key: Fingerprint,
    /// A person chose it, so it stands against a lockfile.
    confirmed: bool,
    /// The epoch and generation, by scope and name.
    newest: BTreeMap<String, (i64, u64)>,
    approvals: BTreeMap<VersionId, Vec<Approval>>,
}

/// An envelope that was verified with the key that was pinned then.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub signer: PublicKey,
    pub statement: Statement,
    pub envelope: Envelope,
}

impl Trust {
    pub fn load(data_dir: Option<&Path>, address: &str) -> Result<Self, Error> {
        let name = format!("{}.json", Digest::of(address.as_bytes()));
        let path = data_dir
            .ok_or(Error::NoPlaceForKeys)?
            .join(FORMAT)
            .join(name);
        Ok(Self {
            address: address.to_owned(),
            tenants: read(&path)?,
            path,
            locked: None,
            expected: None,
        })
    }

    /// A lockfile's key is one more condition. It never takes the place of this machine's pin.
    #[must_use]
    pub fn with_lock(self, locked: Option<LockedKey>) -> Self {
        Self { locked, ..self }
    }

    /// An answer that names another tenant is refused, or it could pass for a first use.
    #[must_use]
    pub fn expecting(self, tenant: TenantId) -> Self {
        let expected = Some(tenant);
        Self { expected, ..self }
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// The file that it is kept in.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn pinned(&self, tenant: &TenantId) -> Option<Fingerprint> {
        Some(self.tenants.get(tenant)?.key)
    }

    /// Of the envelopes that the registry need not send again.
    pub fn marks(&self, held: &[Held]) -> BTreeSet<String> {
        let tenants = self.tenants.values();
        let of = |known| {
            held.iter()
                .flat_map(move |it| Known::of(known, it.version_id))
        };
        tenants.flat_map(of).map(|it| it.envelope.mark()).collect()
    }

    /// Proves, with no network, that the item's version was approved where it says it is from.
    pub fn prove(&self, item: &Item, from: &Listing) -> Result<Approval, signing::Error> {
        let subject = Subject {
            tenant: &from.tenant,
            scope: &from.scope,
            // An offline install does not know who fetched it.
            user: None,
            name: &item.name,
            version_id: item.files.id(),
        };
        self.prove_subject(&subject)
    }

    pub fn prove_subject(&self, subject: &Subject<'_>) -> Result<Approval, signing::Error> {
        let kept = self
            .kept(subject)
            .next_back()
            .ok_or(signing::Error::Missing)?;
        Ok(Approval {
            statement: subject.verify(&kept.envelope, &kept.signer)?,
            ..kept.clone()
        })
    }

    /// Pins the current key whatever was pinned, and forgets the generations that were seen.
    pub fn confirm(&self, tenant: &TenantId, keys: &Keys) -> Result<(), Error> {
        self.update(|tenants| {
            let same = tenants.remove(tenant).filter(|it| keys.continues(it.key));
            let known = Known {
                confirmed: true,
                approvals: same.map(|it| it.approvals).unwrap_or_default(),
                ..Known::new(keys)
            };
            tenants.insert(tenant.clone(), known);
            Ok(())
        })
    }

    /// Oldest first.
    pub(crate) fn kept<'a>(
        &'a self,
        subject: &'a Subject<'_>,
    ) -> impl DoubleEndedIterator<Item = &'a Approval> {
        let known = self.tenants.get(subject.tenant);
        let all = known.map_or(&[][..], |it| it.of(subject.version_id));
        all.iter().filter(|it| subject.fits(&it.statement))
    }

    /// The generation that was seen of that name, if the statement is from before it.
    pub(crate) fn newer_than(&self, statement: &Statement) -> Option<u64> {
        let known = self.tenants.get(&statement.tenant)?;
        let seen = *known.newest.get(&place_of(statement))?;
        (seen > (statement.epoch, statement.generation)).then_some(seen.1)
    }

    pub(crate) fn check(&self, tenant: &TenantId, keys: &Keys) -> Result<(), Error> {
        if self.expected.as_ref().is_some_and(|own| own != tenant) {
            return Err(BundleError::OtherTenant(tenant.clone()).into());
        }
        let known = self.tenants.get(tenant);
        self.require(tenant, keys, known.map(|it| it.key), "this machine")?;
        let is_settled = known.is_some_and(|it| it.confirmed);
        let locked = self.locked.as_ref().filter(|it| it.tenant == *tenant);
        let locked = locked.filter(|_| !is_settled).map(|it| it.fingerprint);
        self.require(tenant, keys, locked, crate::Lockfile::FILE)
    }

    /// Writes only if there is news.
    pub(crate) fn record(
        &self,
        tenant: &TenantId,
        keys: &Keys,
        new: Vec<Approval>,
    ) -> Result<(), Error> {
        let key = keys.current.fingerprint();
        if new.is_empty() && self.pinned(tenant) == Some(key) {
            return Ok(());
        }
        let written = self.update(|tenants| {
            let known = (tenants.entry(tenant.clone())).or_insert_with(|| Known::new(keys));
            // A parallel run may have pinned another.
            self.require(tenant, keys, Some(known.key), "this machine")?;
            known.key = key;
            new.into_iter().for_each(|approval| known.add(approval));
            Ok(())
        });
        match written {
            Err(Error::Io(error)) if UNWRITABLE.contains(&error.kind()) => Ok(()),
            written => written,
        }
    }

    fn require(
        &self,
        tenant: &TenantId,
        keys: &Keys,
        pin: Option<Fingerprint>,
        pinned_by: &'static str,
    ) -> Result<(), Error> {
        let Some(pinned) = pin.filter(|pin| !keys.continues(*pin)) else {
            return Ok(());
        };
        Err(Error::KeyChanged(Box::new(crate::KeyChange {
            address: self.address.clone(),
            tenant: tenant.clone(),
            pinned_by,
            pinned,
            offered: keys.current.fingerprint(),
        })))
    }

    fn update(
        &self,
        change: impl FnOnce(&mut BTreeMap<TenantId, Known>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.path.parent().map_or(Ok(()), sys::create_private_dir)?;
        let lock =
            (sys::cautious().write(true).create(true)).open(self.path.with_extension("lock"))?;
        lock.lock()?;
        let mut tenants = read(&self.path)?;
        change(&mut tenants)?;
        let draft = self.path.with_extension("new");
        let mut file = fs_err::File::create(&draft)?;
        file.write_all(&serde_json::to_vec(&tenants).map_err(std::io::Error::other)?)?;
        Ok(fs_err::rename(&draft, &self.path)?)
    }
}

impl Known {
    fn new(keys: &Keys) -> Self {
        Self {
            key: keys.current.fingerprint(),
            confirmed: false,
            newest: BTreeMap::new(),
            approvals: BTreeMap::new(),
        }
    }

    fn of(&self, id: VersionId) -> &[Approval] {
        self.approvals.get(&id).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, approval: Approval) {
        let (statement, place) = (&approval.statement, place_of(&approval.statement));
        let alike = self.approvals.entry(statement.version_id).or_default();
        alike.retain(|it| place_of(&it.statement) != place);
        let newest = self.newest.entry(place).or_default();
        *newest = (statement.epoch, statement.generation).max(*newest);
        alike.push(approval);
    }
}

fn place_of(statement: &Statement) -> String {
    format!("{}/{}", statement.scope, statement.name.key())
}

/// A damaged file is an error, since starting over would trust any key.
fn read(path: &Path) -> Result<BTreeMap<TenantId, Known>, Error> {
    let json = match fs_err::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(BTreeMap::new());
        }
        found => found?,
    };
    serde_json::from_slice(&json).map_err(|cause| Error::DamagedTrust {
        path: path.to_owned(),
        cause,
    })
}
