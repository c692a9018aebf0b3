//! Checking each version of an archive from its bytes, as a push's would be.

use std::ops::Range;

use rayon::prelude::*;
use skillyard_api::Terms;
use skillyard_archive::{Item, Section, Version};
use skillyard_blobs::{BlobError, Spool};
use skillyard_catalog::Recalls;
use skillyard_domain::{ItemName, ScopeId};
use skillyard_platform::ApiError;
use skillyard_skill::{FileEntry, Limits, Manifest, Package};

use crate::{
    checks::{self, Checked, Vetted},
    error::{Error, Result},
    ledger::{Arrival, Intent, Membership, Provenance, Request},
    recall,
    scanning::Waivers,
};

/// A section that is ready for the ledger of `scope`.
pub(super) struct Inbound {
    pub scope: ScopeId,
    /// A version that was refused has lost its files, and one that may not go live is a draft.
    pub section: Section,
    pub requests: Vec<Request>,
    /// For each item, its requests: one for the pointer, then one for each version.
    places: Vec<Range<usize>>,
    pub refused: Vec<(String, ApiError)>,
}

pub(super) struct Checker<'a> {
    pub spool: &'a Spool,
    pub limits: Limits,
    pub recalls: &'a Recalls,
    pub waivers: &'a Waivers,
}

impl Inbound {
    pub fn arrivals(&self) -> Vec<Arrival<'_>> {
        let items = self.section.items.iter().zip(&self.places);
        let arrivals = items.map(|(item, place)| Arrival {
            item,
            request: &self.requests[place.start],
            drafts: &self.requests[place.start + 1..place.end],
        });
        arrivals.collect()
    }

    pub fn files(&self) -> impl Iterator<Item = &FileEntry> {
        let versions = self.section.items.iter().flat_map(|item| &item.versions);
        (versions.filter_map(|version| version.files.as_ref())).flat_map(Manifest::files)
    }
}

impl Checker<'_> {
    /// Blocks while it parses.
    pub fn section(&self, scope: ScopeId, mut section: Section) -> Inbound {
        let items = section.items.par_iter_mut();
        let checked: Vec<_> = items.map(|item| self.item(&scope, item)).collect();
        let (mut requests, mut places, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for (own_requests, own_refused) in checked {
            places.push(requests.len()..requests.len() + own_requests.len());
            requests.extend(own_requests);
            refused.extend(own_refused);
        }
        Inbound {
            scope,
            section,
            requests,
            places,
            refused,
        }
    }

    fn item(&self, scope: &ScopeId, item: &mut Item) -> (Vec<Request>, Vec<(String, ApiError)>) {
        let request = |intent| Request {
            name: item.name.clone(),
            intent,
            terms: Terms::default(),
        };
        let (mut requests, mut refused) = (vec![request(Intent::Change(Vetted::delete()))], vec![]);
        for version in &mut item.versions {
            let Some(files) = version.files.clone() else {
                continue;
            };
            let is_live = item.live == Some(version.id);
            match self.version(scope, &item.name, version, files, is_live) {
                Ok(checked) => {
                    version.draft |= checked.content().gate_error.is_some();
                    requests.push(request(Intent::Store {
                        checked,
                        membership: Membership::Keep,
                        provenance: Provenance::Sent(version.git.clone()),
                    }));
                }
                Err(error) => {
                    version.files = None;
                    let name = format!("{scope}/{}@{}", item.name, version.number);
                    refused.push((name, error.into()));
                }
            }
        }
        (requests, refused)
    }

    fn version(
        &self,
        scope: &ScopeId,
        name: &ItemName,
        version: &Version,
        files: Manifest,
        is_live: bool,
    ) -> Result<Checked> {
        // The ledger refuses it too, but only after its bytes have been uploaded.
        if let Some(recall) = self.recalls.get(scope, version.id) {
            return Err(recall::refusal(name, recall));
        }
        self.limits.check(&files)?;
        let bytes = |file: &FileEntry| {
            let sent = self.spool.get(file.sha256).map_err(BlobError::from)?;
            sent.ok_or_else(|| Error::NotSent(file.path.clone()))
        };
        let contents = files.files().iter().map(bytes).collect::<Result<_>>()?;
        let package = Package::new(files, contents);
        let inspection = checks::inspect(name, &package)?;
        if is_live {
            inspection.gate.clone()?;
        }
        // After a rename, a skill's files may declare a former name.
        let declared = match name {
            ItemName::Skill(_) => ItemName::Skill(inspection.name.clone()),
            ItemName::Collection(_) => name.clone(),
        };
        Checked::new(&declared, &package, &inspection, true, self.waivers, |_| {
            true
        })
    }
}
