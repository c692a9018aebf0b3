//! Resolving a manifest to exactly what its lockfile says, or not at all.

use std::collections::{BTreeMap, HashMap, btree_map::Entry};

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use skillyard_api::{Refused, code};
use skillyard_domain::{ItemName, SkillSpec, Upstream};
use skillyard_installer::{Contact, Item, Listing, Locked, Offer, Origin, Provenance};
use skillyard_skill::inspect_skill;

use super::{
    fetch::{Answer, Fetcher, Resolution},
    places::Supplier,
    requests,
};
use crate::{error::Failure, installing::trust_in, inventory, text::some_of};

/// Stands in a receipt for who fetched a version, which only a registry can say.
const UNKNOWN_USER: &str = "offline";

impl Fetcher<'_> {
    pub async fn frozen(&self, offline: bool) -> Result<Resolution> {
        let mut fetched = Answer::default();
        for source in self
            .project
            .manifest
            .sources()
            .into_iter()
            .filter(|_| !offline)
        {
            let answer = self.fetch_locked(source).await?;
            let offered = answer.offers.iter().map(|it| Locked::of(&it.item, source));
            self.check_tenants(offered.collect::<Vec<_>>().iter())?;
            fetched.offers.extend(answer.offers);
            fetched.refused.extend(answer.refused);
        }
        if offline {
            fetched.refused = self.remembered_recalls()?;
        }
        if !fetched.refused.is_empty() {
            let failure = match fetched.refused.iter().any(|it| it.code == code::RECALLED) {
                true => Failure::new(code::RECALLED, "the lockfile names a recalled version"),
                false => Failure::new("lock_unavailable", "nothing was changed"),
            };
            let hint = "Run `skillyard sync` to follow what is live";
            let refused = fetched.refused;
            return Err(Failure { refused, ..failure }.hint(hint).into());
        }
        let (mut offers, mut lacking, mut cached) = (Vec::new(), Vec::new(), Vec::new());
        let items = fetched.offers.iter().map(|offer| &offer.item);
        let items: HashMap<_, _> = items
            .map(|item| ((&item.name, &item.alias, item.files.id()), item))
            .collect();
        for locked in self.locked {
            let item = match items.get(&(&locked.name, &locked.alias, locked.version_id)) {
                Some(&item) => Some(item.clone()),
                None => self
                    .at_hand(locked)?
                    .inspect(|item| cached.push(item.clone())),
            };
            match item {
                Some(item) => offers.push(offer(item, locked)),
                None => lacking.push(locked),
            }
        }
        if !lacking.is_empty() {
            return Err(unavailable(&lacking, offline).into());
        }
        require_signed(&cached)?;
        self.require_asked_for()?;
        Ok(Resolution {
            answer: Answer {
                offers,
                ..Answer::default()
            },
            skills: self.locked.to_vec(),
            withdrawn: self.withdrawn.to_vec(),
            keys: self.locked_keys.to_vec(),
        })
    }

    /// Every locked skill must follow from the manifest, by what the skills themselves declare.
    fn require_asked_for(&self) -> Result<()> {
        let manifest = &self.project.manifest;
        let (mut pending, rest): (Vec<_>, Vec<_>) = self
            .locked
            .iter()
            .partition(|it| it.is_asked_for_by(manifest));
        let mut rest: BTreeMap<_, _> = rest.into_iter().map(|it| (it.key(), it)).collect();
        while let Some(locked) = pending.pop().filter(|_| !rest.is_empty()) {
            let guide = locked
                .collection
                .clone()
                .map(|id| ItemName::Collection(id).key());
            for key in self.declared_needs(locked).into_iter().chain(guide) {
                let is_brought = |it: &&Locked| it.source == locked.source && it.alias.is_none();
                if rest.get(&key).is_some_and(is_brought) {
                    pending.extend(rest.remove(&key));
                }
            }
        }
        rest.values().next().map_or(Ok(()), |extra| {
            let name = extra.local_name();
            let message =
                format!("skillyard.lock lists `{name}`, which the manifest does not ask for");
            let hint = "Run `skillyard sync`, and commit the lockfile";
            Err(Failure::new("stale_lock", message).hint(hint).into())
        })
    }

    /// A dry run has no files to read, and takes the lockfile's word.
    fn declared_needs(&self, locked: &Locked) -> Vec<String> {
        let package = (!locked.depends.is_empty()).then(|| self.cache.get(locked.version_id));
        let Some(package) = package.flatten() else {
            return locked.depends.clone();
        };
        let inspection = inspect_skill(&package, locked.name.bare().as_str());
        let written = inspection.map(|it| it.traits.depends).unwrap_or_default();
        let specs = written.iter().filter_map(|it| it.parse::<SkillSpec>().ok());
        specs.map(|spec| spec.name.key()).collect()
    }

    /// The locked versions that a registry said were recalled when it was last in reach.
    fn remembered_recalls(&self) -> Result<Vec<Refused>> {
        let mut refused = Vec::new();
        for key in self.locked_keys {
            let source = key.source.as_deref();
            let Supplier::Registry(address, _) = self.project.supplier(self.ctx, source)? else {
                continue;
            };
            let address = address.to_string();
            let recalled = inventory::remembered(&address, &key.tenant);
            for locked in self.locked.iter().filter(|it| it.source == key.source) {
                let mut of_scope = recalled
                    .iter()
                    .filter(|it| locked.scope() == Some(&it.scope));
                let recall = of_scope.find(|it| it.version_id == locked.version_id);
                refused.extend(recall.map(|it| Refused {
                    name: locked.name.to_string(),
                    code: code::RECALLED.to_owned(),
                    message: format!("`{}` was recalled: {}", locked.name, it.reason),
                }));
            }
            self.heard.borrow_mut().contacts.push(Contact {
                address,
                tenant: key.tenant.clone(),
                recalled,
                is_partial: false,
            });
        }
        Ok(refused)
    }

    /// A registry is asked even for what is cached, since it may have withdrawn a version.
    async fn fetch_locked(&self, source: Option<&str>) -> Result<Answer> {
        let skills = (self.locked.iter()).filter(|it| it.source.as_deref() == source);
        let Supplier::Other(other) = self.project.supplier(self.ctx, source)? else {
            let mut request = requests::exact(skills);
            if source.is_none() {
                (request.project, request.agent) = self.project.manifest.view();
            }
            return self.fetch(source, request, None).await;
        };
        self.heard.borrow_mut().questions.push(None);
        let mut lacking: Vec<_> = skills
            .filter(|it| !self.cache.contains(it.version_id))
            .collect();
        let mut whole = Answer::default();
        while let Some(&first) = lacking.first() {
            let together = lacking.extract_if(.., |it| it.from == first.from);
            let mut request = requests::exact(together);
            request.with_guides = true;
            let upstream = upstream(&other.to_string(), first);
            let answer = self.fetch(source, request, upstream.as_ref()).await?;
            whole.offers.extend(answer.offers);
            whole.refused.extend(answer.refused);
        }
        Ok(whole)
    }

    /// From the cache, under its receipt if it has one.
    fn at_hand(&self, locked: &Locked) -> Result<Option<Item>> {
        let Some(package) = self.cache.get(locked.version_id) else {
            return Ok(None);
        };
        let supplier = self.project.supplier(self.ctx, locked.source.as_deref())?;
        let origin = match (supplier, locked.from.clone()) {
            (
                Supplier::Registry(address, _),
                Provenance::Registry {
                    tenant,
                    scope,
                    number,
                },
            ) => Some(Origin::Registry(Listing {
                address: address.to_string(),
                tenant,
                user: UNKNOWN_USER.parse()?,
                scope,
                number,
                generation: 0,
            })),
            (Supplier::Other(source), _) => {
                upstream(&source.to_string(), locked).map(Origin::Source)
            }
            (Supplier::Registry(..), Provenance::Fetched { .. }) => None,
        };
        let origin = origin.with_context(|| {
            format!(
                "the lockfile's entry for `{}` does not fit its source",
                locked.name
            )
        })?;
        let mut installed = self.installed.iter().map(|receipt| &receipt.item);
        let known =
            installed.find(|it| is_version(it, locked) && it.origin.is_same_source(&origin));
        Ok(Some(known.cloned().unwrap_or_else(|| Item {
            name: locked.name.clone(),
            alias: locked.alias.clone(),
            origin,
            pin: None,
            collection: None,
            depends: Vec::new(),
            alone: false,
            files: package.manifest().clone(),
        })))
    }
}

/// The cache holds bytes from any source, so a lockfile's word for where they are from is not enough.
fn require_signed(items: &[Item]) -> Result<()> {
    let mut trusts = BTreeMap::new();
    for from in items.iter().filter_map(|item| item.origin.listing()) {
        if let Entry::Vacant(free) = trusts.entry(&from.address) {
            free.insert(trust_in(&from.address)?);
        }
    }
    let unsigned = items.par_iter().find_map_first(|item| {
        let from = item.origin.listing()?;
        Some((
            &item.name,
            trusts.get(&from.address)?.prove(item, from).err()?,
        ))
    });
    unsigned.map_or(Ok(()), |(name, cause)| {
        let message = format!("the cached `{name}` cannot be verified: {cause}");
        let hint = "Run `skillyard sync --frozen` once while online";
        Err(Failure::new("bad_signature", message).hint(hint).into())
    })
}

fn is_version(item: &Item, locked: &Locked) -> bool {
    (&item.name, &item.alias) == (&locked.name, &locked.alias)
        && item.files.id() == locked.version_id
}

/// On the terms of the sync that locked it, so that both leave the same receipt.
fn offer(item: Item, locked: &Locked) -> Offer {
    Offer {
        item: Item {
            pin: locked.pin.clone(),
            collection: locked.collection.clone(),
            depends: locked.depends.clone(),
            ..item
        },
        explicit: true,
        is_dependency: false,
        owner: None,
    }
}

/// Under the manifest's source, which refuses a URL that is not its own.
fn upstream(source: &str, locked: &Locked) -> Option<Upstream> {
    let Provenance::Fetched {
        url,
        reference,
        digest,
    } = locked.from.clone()
    else {
        return None;
    };
    Some(Upstream {
        source: source.to_owned(),
        url: url.unwrap_or_else(|| source.to_owned()),
        reference,
        digest,
    })
}

fn unavailable(lacking: &[&Locked], offline: bool) -> Failure {
    let names = some_of(lacking.iter().map(|it| format!("`{}`", it.local_name())));
    match offline {
        true => Failure::new("not_cached", format!("the cache lacks {names}"))
            .hint("Run `skillyard sync --frozen` once while online"),
        false => {
            let message = format!("the locked version of {names} is no longer at its source");
            Failure::new("lock_unavailable", message)
                .hint("Run `skillyard sync` to take what is there now")
        }
    }
}
