//! Asking one source, and keeping what it sends in the content cache.

use std::{cell::RefCell, collections::HashSet};

use anyhow::Result;
use skillyard_api::{BundleRequest, Held, Refused};
use skillyard_domain::Upstream;
use skillyard_installer::{Cache, Contact, Download, Locked, LockedKey, Offer, Receipt, Withdrawn};

use super::{Project, places::Supplier, standstill::Question};
use crate::{
    context::Context,
    error::Failure,
    installing::{blocking, trust_in},
    sources::{self, Obtained},
};

/// What one sync knows before it asks anything.
pub(super) struct Fetcher<'a> {
    pub ctx: &'a Context,
    pub project: &'a Project,
    pub cache: &'a Cache,
    pub locked: &'a [Locked],
    pub withdrawn: &'a [Withdrawn],
    pub locked_keys: &'a [LockedKey],
    pub installed: Vec<Receipt>,
    pub dry_run: bool,
    pub heard: &'a RefCell<Heard>,
}

/// Grows as sources answer, since a registry's recalls count even if the sync then fails.
#[derive(Default)]
pub(super) struct Heard {
    pub contacts: Vec<Contact>,
    /// None for a request whose answer cannot be confirmed cheaply.
    pub questions: Vec<Option<Question>>,
}

/// The files of every offer are in the cache, but after a dry run.
#[derive(Default)]
pub(super) struct Answer {
    pub offers: Vec<Offer>,
    pub refused: Vec<Refused>,
    /// That of the registry, if one answered.
    pub key: Option<LockedKey>,
}

/// What the targets are to hold.
#[derive(Default)]
pub(super) struct Resolution {
    pub answer: Answer,
    /// Each offer, and what stays as it is since its source could not answer for it.
    pub skills: Vec<Locked>,
    pub withdrawn: Vec<Withdrawn>,
    pub keys: Vec<LockedKey>,
}

impl Fetcher<'_> {
    pub async fn fetch(
        &self,
        source: Option<&str>,
        mut request: BundleRequest,
        locked: Option<&Upstream>,
    ) -> Result<Answer> {
        request.list_only |= self.dry_run;
        let (cache, keeps) = (self.cache.clone(), !request.list_only);
        let (address, scope) = match self.project.supplier(self.ctx, source)? {
            Supplier::Registry(address, scope) => (address, scope),
            Supplier::Other(source) => {
                self.heard.borrow_mut().questions.push(None);
                let Obtained {
                    offers,
                    packages,
                    refused,
                } = sources::obtain(self.ctx, &source, &request, locked, None).await?;
                return blocking(move || {
                    let mut new = packages
                        .iter()
                        .filter(|it| keeps && !cache.contains(it.manifest().id()));
                    new.try_for_each(|package| cache.put(package))?;
                    Ok(Answer {
                        offers,
                        refused,
                        key: None,
                    })
                })
                .await;
            }
        };
        let client = self.ctx.client_for(address.clone()).map_err(|error| {
            Failure::of(&error).hint(format!(
                "If you trust it, run `skillyard login {address}`; \
                 SKILLYARD_TOKEN goes only to the registry that SKILLYARD_URL names"
            ))
        })?;
        let address = address.to_string();
        request.scope = request.scope.or(scope);
        let asked = request.clone();
        request.have = self.held(source, &address);
        let trust = trust_in(&address)?.expecting(client.tenant().await?);
        let trust = trust.with_lock(self.locked_key(source).cloned());
        request.have_envelopes = trust.marks(&request.have);
        let source = source.map(str::to_owned);
        let stream = client.bundle(&request).await.inspect_err(|error| {
            if Failure::of_client(error).status == Some(404) {
                let held = Contact::held_from(&address, &self.installed);
                self.heard.borrow_mut().contacts.extend(held);
            }
            self.heard.borrow_mut().questions.push(None);
        })?;
        let (answer, contact, question) = blocking(move || {
            let mut download = Download::open_trusting(&trust, &request, None, stream)?;
            let question = download.fingerprint().map(|fingerprint| Question {
                source: source.clone(),
                address,
                request: asked,
                fingerprint,
                trust: trust.path().to_owned(),
            });
            let (mut offers, mut refused) = (Vec::new(), download.refused().to_vec());
            for (index, offer) in download.offers().to_vec().into_iter().enumerate() {
                if keeps && !cache.contains(offer.item.files.id()) {
                    match download.take(index, |id| cache.get(id)) {
                        Ok(package) => cache.put(&package)?,
                        Err(reason) => {
                            refused.push(Refused {
                                name: offer.item.name.to_string(),
                                code: reason.code().to_owned(),
                                message: reason.to_string(),
                            });
                            continue;
                        }
                    }
                }
                offers.push(offer);
            }
            let key = Some(LockedKey {
                source,
                tenant: download.tenant().clone(),
                fingerprint: download.keys().current.fingerprint(),
            });
            let answer = Answer {
                offers,
                refused,
                key,
            };
            Ok((answer, download.contact().clone(), question))
        })
        .await?;
        let mut heard = self.heard.borrow_mut();
        heard.contacts.push(contact);
        heard.questions.push(question);
        Ok(answer)
    }

    pub fn locked_key(&self, source: Option<&str>) -> Option<&LockedKey> {
        (self.locked_keys.iter()).find(|it| it.source.as_deref() == source)
    }

    /// A registry is told only of what came from it.
    fn held(&self, source: Option<&str>, address: &str) -> Vec<Held> {
        let items = self.installed.iter().map(|receipt| &receipt.item);
        let installed = (items.filter(|item| item.origin.source() == address))
            .map(|item| (&item.name, item.files.id()));
        let locked = (self.locked.iter())
            .filter(|it| it.source.as_deref() == source)
            .map(|it| (&it.name, it.version_id));
        let mut seen = HashSet::new();
        (installed.chain(locked))
            .filter(|held| seen.insert(*held) && self.cache.contains(held.1))
            .map(|(name, version_id)| Held {
                name: name.clone(),
                version_id,
            })
            .collect()
    }
}
