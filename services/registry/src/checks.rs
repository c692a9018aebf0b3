//! The server's own reading of a version. It runs on every upload and every activation, and the
//! ledger takes nothing that has not been through it.

use std::sync::Arc;

use rayon::prelude::*;
use skillyard_background as background;
use skillyard_catalog::{Content, find_contents};
use skillyard_domain::{Change, ItemName};
use skillyard_platform::{Authorized, Caller, rights::Right};
use skillyard_skill::{
    FileEntry, Inspection, Manifest, Package, inspect_collection, inspect_skill,
};

use crate::{
    Registry,
    error::{Error, Result, the_only},
    scanning::Waivers,
    storage::in_batches,
};

/// How much is in memory at once while many versions are checked.
pub(crate) const BATCH_BYTES: u64 = 8 << 20;

/// Bytes that were sent, and found fit to store.
pub(crate) struct Checked {
    name: ItemName,
    content: Content,
    is_draft: bool,
}

/// A change whose version, if it would go live, passes the checks of today.
pub(crate) struct Vetted {
    change: Change,
    inspection: Option<Inspection>,
}

impl Checked {
    /// Only a draft may fail the compile gate, and nothing may hold a sure credential.
    /// What is waived passes, and a file that is live already is not `is_new`.
    pub fn new(
        sent_as: &ItemName,
        package: &Package,
        inspection: &Inspection,
        is_draft: bool,
        waivers: &Waivers,
        is_new: impl Fn(&FileEntry) -> bool,
    ) -> Result<Self> {
        let new = package.iter().filter(|(file, _)| is_new(file));
        waivers.screen(new.map(|(file, bytes)| (file.path.as_str(), &bytes[..])))?;
        let declared = inspection.name.clone();
        if declared.portable() != sent_as.bare().portable() {
            return Err(Error::NameMismatch {
                declared,
                sent_as: sent_as.clone(),
            });
        }
        if !is_draft {
            inspection.gate.clone()?;
        }
        let name = match sent_as {
            ItemName::Skill(_) => ItemName::Skill(declared),
            ItemName::Collection(_) => ItemName::Collection(declared),
        };
        Ok(Self {
            name,
            content: content_of(package.manifest(), inspection),
            is_draft,
        })
    }

    /// A stored version on its way to another scope. After a rename its files may declare another name.
    pub fn copy(name: ItemName, files: &Manifest, inspection: &Inspection) -> Result<Self> {
        inspection.gate.clone()?;
        Ok(Self {
            name,
            content: content_of(files, inspection),
            is_draft: false,
        })
    }

    /// As the files spell it.
    pub fn name(&self) -> &ItemName {
        &self.name
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn is_draft(&self) -> bool {
        self.is_draft
    }
}

impl Vetted {
    pub fn change(&self) -> &Change {
        &self.change
    }

    /// Of the version that it names, by rules that may be stricter than when that was stored.
    pub fn inspection(&self) -> Option<&Inspection> {
        self.inspection.as_ref()
    }

    pub fn delete() -> Self {
        Self {
            change: Change::Delete,
            inspection: None,
        }
    }
}

impl Registry {
    /// Checks again the version that each change names, if it names one. The caller has found that
    /// its user may see them.
    pub(crate) async fn vet_all(
        &self,
        caller: &Authorized<impl Right>,
        changes: Vec<(ItemName, Change)>,
    ) -> Result<Vec<Vetted>> {
        let named = || {
            changes
                .iter()
                .filter_map(|(name, change)| Some((name, change.version_id()?)))
        };
        let contents =
            find_contents(caller.reader(), caller.tenant(), named().map(|(_, id)| id)).await?;
        let versions = named()
            .map(|(name, id)| Ok((name.clone(), contents.get(id)?)))
            .collect::<Result<_>>()?;
        let mut inspections = self.inspect_all(caller, versions).await?.into_iter();
        let vet = |(_, change): (ItemName, Change)| {
            let inspection = change
                .version_id()
                .and_then(|_| inspections.next())
                .transpose()?;
            inspection
                .as_ref()
                .map(|inspection| inspection.gate.clone())
                .transpose()?;
            Ok(Vetted { change, inspection })
        };
        changes.into_iter().map(vet).collect()
    }

    pub(crate) async fn vet(
        &self,
        caller: &Authorized<impl Right>,
        name: &ItemName,
        change: Change,
    ) -> Result<Vetted> {
        the_only(self.vet_all(caller, vec![(name.clone(), change)]).await?)
    }

    /// One result for each stored version, in their order.
    pub(crate) async fn inspect_all(
        &self,
        caller: &Caller,
        versions: Vec<(ItemName, Arc<Content>)>,
    ) -> Result<Vec<Result<Inspection>>> {
        let mut inspections = Vec::with_capacity(versions.len());
        for batch in in_batches(versions, BATCH_BYTES, |(_, content)| {
            content.files.total_size()
        }) {
            let fetched = self
                .files(
                    caller,
                    batch.iter().flat_map(|(_, content)| content.files.files()),
                )
                .await?;
            let inspected = background::run(move || {
                let one = |(name, content): (_, Arc<Content>)| {
                    inspect(&name, &fetched.package(&content.files)?)
                };
                batch.into_par_iter().map(one).collect::<Vec<_>>()
            });
            inspections.extend(inspected.await?);
        }
        Ok(inspections)
    }
}

/// Blocks while it parses.
pub(crate) fn inspect(name: &ItemName, package: &Package) -> Result<Inspection> {
    Ok(match name {
        ItemName::Skill(name) => inspect_skill(package, name.as_str())?,
        ItemName::Collection(id) => inspect_collection(package, id.as_str())?,
    })
}

pub(crate) fn content_of(files: &Manifest, inspection: &Inspection) -> Content {
    Content {
        id: files.id(),
        files: files.clone(),
        description: inspection.description.clone(),
        has_code: inspection.has_code(),
        traits: inspection.traits.clone().into(),
        gate_error: inspection.gate.as_ref().err().map(ToString::to_string),
    }
}
