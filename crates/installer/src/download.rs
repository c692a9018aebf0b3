//! A registry's answer. Its files are decoded and hashed on one thread, while the caller writes
//! them on another.

use std::io::Read;
use std::iter::{Flatten, Peekable};
use std::sync::{Arc, mpsc};
use std::{mem, thread};

use bytes::Bytes;
use skillyard_api::stream::{Reader, StreamError};
use skillyard_api::{Bundle, BundlePart, BundleRequest, Bundled, Delta, Refused};
use skillyard_domain::TenantId;
use skillyard_signing::Keys;
use skillyard_skill::{Digest, Package, VersionId};

use crate::verify::Selection;
use crate::{
    BundleError, Contact, Error, Item, Listing, Offer, Origin, Owner, Reason, Trust, signatures,
};

/// Skills cross between the threads in batches of about this size, which spares wake-ups.
const BATCH_BYTES: u64 = 256 << 10;
/// How far decoding may run ahead of writing.
const QUEUED_BATCHES: usize = 4;

/// The index of a skill, and the bytes of each of its files that was sent.
type Part = (usize, Result<Vec<Option<Bytes>>, Reason>);

pub struct Download {
    keys: Keys,
    fingerprint: Option<Digest>,
    listed: Arc<[Bundled]>,
    offers: Vec<Offer>,
    refused: Vec<Refused>,
    contact: Contact,
    parts: Peekable<Flatten<mpsc::IntoIter<Vec<Part>>>>,
}

impl Download {
    /// Reads the list that opens the stream from `address`, and holds it to the request. It blocks.
    ///
    /// `owner` gets what the request itself selects, and not what came along as a dependency.
    ///
    /// Signatures are checked with the key that the stream itself names, so the caller must hold
    /// [`Self::keys`] to a pin of its own.
    pub fn open(
        address: &str,
        request: &BundleRequest,
        owner: Option<&Owner>,
        stream: impl Read + Send + 'static,
    ) -> Result<Self, Error> {
        Self::read(address, None, request, owner, stream)
    }

    /// As [`Self::open`], and held to this machine's pin and to the generations that it has seen.
    /// Both then advance, unless the request is only for the list.
    pub fn open_trusting(
        trust: &Trust,
        request: &BundleRequest,
        owner: Option<&Owner>,
        stream: impl Read + Send + 'static,
    ) -> Result<Self, Error> {
        Self::read(trust.address(), Some(trust), request, owner, stream)
    }

    fn read(
        address: &str,
        trust: Option<&Trust>,
        request: &BundleRequest,
        owner: Option<&Owner>,
        stream: impl Read + Send + 'static,
    ) -> Result<Self, Error> {
        let mut reader = Reader::new(stream).map_err(BundleError::from)?;
        let bundle: Bundle = reader.record().map_err(BundleError::from)?;
        let selection = Selection::new(request);
        selection.verify(&bundle)?;
        let (keys, new) = signatures::verify(&bundle, &selection, trust)?;
        if let Some(trust) = trust.filter(|_| !request.list_only) {
            trust.record(&bundle.tenant, &keys, new)?;
        }
        let offer = |skill: &Bundled| Offer {
            explicit: selection.is_explicit(skill),
            is_dependency: !selection.selects(skill),
            owner: owner.filter(|_| selection.selects(skill)).cloned(),
            item: Item {
                name: skill.name.clone(),
                alias: skill.alias.clone(),
                origin: Origin::Registry(Listing {
                    address: address.to_owned(),
                    tenant: bundle.tenant.clone(),
                    user: bundle.user.clone(),
                    scope: skill.scope.clone(),
                    number: skill.number,
                    generation: skill.generation,
                }),
                pin: skill.pin.clone(),
                collection: skill.collection.clone(),
                depends: skill.depends.clone(),
                alone: request.without_dependencies,
                files: skill.files.clone(),
            },
        };
        let offers = bundle.skills.iter().map(offer).collect();
        let listed: Arc<[_]> = bundle.skills.into();
        let (sender, batches) = mpsc::sync_channel(QUEUED_BATCHES);
        if listed.iter().any(|skill| skill.sent) {
            let skills = Arc::clone(&listed);
            thread::Builder::new().spawn(move || decode(reader, &skills, &sender))?;
        }
        Ok(Self {
            keys,
            fingerprint: bundle.fingerprint,
            listed,
            offers,
            contact: Contact {
                address: address.to_owned(),
                tenant: bundle.tenant,
                recalled: bundle.recalled,
                is_partial: bundle.refused.iter().any(Contact::may_hide_a_scope),
            },
            refused: bundle.refused,
            parts: batches.into_iter().flatten().peekable(),
        })
    }

    pub fn tenant(&self) -> &TenantId {
        &self.contact.tenant
    }

    /// The current one has signed every offer.
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn fingerprint(&self) -> Option<Digest> {
        self.fingerprint
    }

    /// As the registry listed them, in the order of the offers.
    pub fn listed(&self) -> &[Bundled] {
        &self.listed
    }

    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    /// What was asked for and cannot be had.
    pub fn refused(&self) -> &[Refused] {
        &self.refused
    }

    pub fn contact(&self) -> &Contact {
        &self.contact
    }

    /// The files of an offer. Indices must rise from call to call. `held` gives the versions that
    /// the request said the client has.
    pub fn take(
        &mut self,
        index: usize,
        held: impl Fn(VersionId) -> Option<Package>,
    ) -> Result<Package, Reason> {
        let skill = self.listed.get(index).ok_or(Reason::NotSent)?;
        if !skill.sent {
            return held(skill.version_id).ok_or(Reason::NotSent);
        }
        while self.parts.next_if(|(at, _)| *at < index).is_some() {}
        let part = self.parts.next_if(|(at, _)| *at == index);
        let sent = part.ok_or(Reason::NotSent)?.1?;
        let base = skill.delta.as_ref().and_then(|delta| held(delta.base));
        let contents = skill.files.files().iter().zip(sent).map(|(file, sent)| {
            let same = |(old, _): &(&skillyard_skill::FileEntry, _)| {
                (old.sha256, old.size) == (file.sha256, file.size)
            };
            sent.or_else(|| Some(base.as_ref()?.iter().find(same)?.1.clone()))
        });
        let contents = contents.collect::<Option<_>>().ok_or(Reason::NotSent)?;
        Ok(Package::new(skill.files.clone(), contents))
    }
}

fn decode<R: Read>(
    mut reader: Reader<R>,
    skills: &[Bundled],
    sender: &mpsc::SyncSender<Vec<Part>>,
) -> Result<(), mpsc::SendError<Vec<Part>>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let mut broken = None;
    for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| skill.sent) {
        let files = match broken.clone() {
            Some(reason) => Err(reason),
            None => read_part(&mut reader, skill).unwrap_or_else(|error| {
                Err(broken.insert(Reason::Stream(Arc::new(error))).clone())
            }),
        };
        batch.push((index, files));
        bytes += skill.files.total_size();
        if bytes >= BATCH_BYTES {
            sender.send(mem::take(&mut batch))?;
            bytes = 0;
        }
    }
    sender.send(batch)
}

/// After the outer error nothing more can be read. The inner one concerns this skill alone.
fn read_part<R: Read>(
    reader: &mut Reader<R>,
    skill: &Bundled,
) -> Result<Result<Vec<Option<Bytes>>, Reason>, StreamError> {
    if let BundlePart::Failed(refused) = reader.record()? {
        return Ok(Err(refused.into()));
    }
    let mut contents = Vec::with_capacity(skill.files.files().len());
    let mut wrong = None;
    for (position, file) in skill.files.files().iter().enumerate() {
        let is_sent = !Delta::omits(skill.delta.as_ref(), position);
        match is_sent
            .then(|| reader.blob(file.sha256, file.size))
            .transpose()
        {
            Ok(bytes) => contents.push(bytes),
            // Reading on keeps the stream in step for the next skill.
            Err(StreamError::WrongHash(_)) => wrong = wrong.or(Some(&file.path)),
            Err(error) => return Err(error),
        }
    }
    Ok(wrong.map_or(Ok(contents), |path| Err(Reason::WrongHash(path.clone()))))
}
