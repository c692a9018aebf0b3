//! What this machine keeps about one tenant of one registry. A stored format.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use skillyard_api::{Recalled, ReportedSkill};
use skillyard_domain::TenantId;
use skillyard_installer::{Contact, Layout, Receipt, Target};
use skillyard_skill::Digest;

use crate::store::{Document, Store, StoreError};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    /// Random, and another for each registry and tenant.
    pub machine: Option<String>,
    pub folders: Vec<Folder>,
    pub recalled: Vec<Recalled>,
    /// The last report that the registry took, and when.
    pub reported: Option<(Digest, SystemTime)>,
}

impl Document for State {
    const FORMAT: u32 = 1;
    const PRECIOUS: bool = false;
}

/// A target that holds skills of the tenant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Folder {
    pub dir: PathBuf,
    is_flat: bool,
    /// Of the receipts that `skills` was read from, which spares reading them on every run.
    pub stamp: Option<(SystemTime, u64)>,
    pub skills: Vec<ReportedSkill>,
}

pub(super) fn store(address: &str, tenant: &TenantId) -> Result<Store, StoreError> {
    let id = Digest::of(format!("{address} {tenant}").as_bytes());
    let folder = dirs::state_dir().or_else(dirs::data_local_dir);
    Store::new(
        folder,
        Path::new("inventory").join(format!("{id:.32}.json")),
    )
}

impl State {
    pub fn include(&mut self, target: &Target) {
        let (dir, is_flat) = (target.dir(), target.layout() == Layout::Flat);
        let is_known = |it: &Folder| it.dir == dir && it.is_flat == is_flat;
        if !self.folders.iter().any(is_known) {
            self.folders.push(Folder {
                dir: dir.to_owned(),
                is_flat,
                stamp: None,
                skills: Vec::new(),
            });
        }
    }

    /// Brings every folder up to date, and drops those that hold nothing of the tenant.
    pub fn look(&mut self, contact: &Contact) {
        self.folders.iter_mut().for_each(|it| it.look(contact));
        self.folders.retain(|folder| !folder.skills.is_empty());
    }
}

impl Folder {
    pub fn target(&self) -> Option<Target> {
        let layout = if self.is_flat {
            Layout::Flat
        } else {
            Layout::Folders
        };
        Some(Target::new(&self.dir).ok()?.with_layout(layout))
    }

    pub fn holds(&self, recalled: &Recalled) -> bool {
        let mut skills = self.skills.iter();
        skills.any(|it| it.version_id == recalled.version_id && it.scope == recalled.scope)
    }

    /// Receipts that cannot be read say nothing, so what they last said stands.
    fn look(&mut self, contact: &Contact) {
        let Some(target) = self.target() else {
            return self.skills.clear();
        };
        let stamp = target.receipts_stamp();
        if (stamp.is_none() || stamp != self.stamp)
            && let Ok(receipts) = target.receipts()
        {
            let items = receipts.into_iter().map(|Receipt { item, .. }| item);
            let skills = items.filter(|it| contact.supplied(it)).filter_map(|item| {
                Some(ReportedSkill {
                    scope: item.origin.listing()?.scope.clone(),
                    version_id: item.files.id(),
                    name: item.name,
                })
            });
            (self.stamp, self.skills) = (stamp, skills.collect());
        }
    }
}
