//! The record of what was installed into one target. A stored format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::mem;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::slot::Slot;
use crate::{Error, Item, Owner, Target, sys};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub item: Item,
    /// Empty for what is only there as a dependency.
    pub owners: BTreeSet<Owner>,
}

impl Receipt {
    /// Whether only a manifest wants it, so that `sync` updates it and `update` does not.
    pub fn is_managed(&self) -> bool {
        !self.owners.is_empty() && !self.owners.contains(&Owner::User)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    format: u32,
    installed: Vec<R>,
    /// Written before any folder is swapped, so that a killed run's work is still known as ours.
    pending: Vec<R>,
}

/// The one field that every format has.
#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Debug)]
pub(crate) struct Receipts {
    path: PathBuf,
    by_place: BTreeMap<String, Receipt>,
    /// The file says something else.
    stale: bool,
}

impl Receipts {
    /// Reads the receipts, and settles those that an interrupted run left pending.
    pub fn load(target: &Target) -> Result<Self, Error> {
        let mut receipts = Self {
            path: target.receipts_path(),
            by_place: BTreeMap::new(),
            stale: false,
        };
        let Some(stored) = receipts.read()? else {
            return Ok(receipts);
        };
        receipts.stale = !stored.pending.is_empty();
        let settled = stored.installed.into_iter().map(|receipt| (receipt, true));
        let pending = stored.pending.into_iter().map(|receipt| (receipt, false));
        for (receipt, is_settled) in settled.chain(pending) {
            let slot = Slot::of(target, &receipt.item);
            if let Some(slot) = slot.filter(|slot| is_settled || slot.holds(&receipt.item)) {
                receipts.by_place.insert(slot.relative, receipt);
            }
        }
        Ok(receipts)
    }

    fn read(&self) -> Result<Option<Stored<Receipt>>, Error> {
        let Some(mut file) = sys::if_present(sys::cautious().read(true).open(&self.path))? else {
            return Ok(None);
        };
        let mut json = Vec::new();
        file.read_to_end(&mut json)?;
        let stored = serde_json::from_slice::<Stored<Receipt>>(&json);
        let format = match &stored {
            Ok(stored) => stored.format,
            Err(_) => serde_json::from_slice(&json).map_or(FORMAT, |Header { format }| format),
        };
        let path = self.path.clone();
        if format > FORMAT {
            return Err(Error::NewerReceipts { path, format });
        }
        let damaged = |cause| Error::DamagedReceipts { path, cause };
        stored.map(Some).map_err(damaged)
    }

    pub fn get(&self, slot: &Slot) -> Option<&Receipt> {
        self.by_place.get(&slot.relative)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Receipt> {
        self.by_place.values()
    }

    pub fn insert(&mut self, slot: &Slot, receipt: Receipt) {
        if self.get(slot) != Some(&receipt) {
            self.by_place.insert(slot.relative.clone(), receipt);
            self.stale = true;
        }
    }

    pub fn remove(&mut self, slot: &Slot) {
        self.stale |= self.by_place.remove(&slot.relative).is_some();
    }

    /// Records what is about to be swapped in.
    pub fn announce(&mut self, pending: &[Receipt]) -> Result<(), Error> {
        if !pending.is_empty() {
            self.stale = true;
            self.write(pending)?;
        }
        Ok(())
    }

    /// Records what is in place, with nothing pending.
    pub fn save(&mut self) -> Result<(), Error> {
        if mem::take(&mut self.stale) {
            self.write(&[])?;
        }
        Ok(())
    }

    fn write(&self, pending: &[Receipt]) -> std::io::Result<()> {
        let json = serde_json::to_vec(&Stored {
            format: FORMAT,
            installed: self.iter().collect(),
            pending: pending.iter().collect(),
        })?;
        // The lock makes a fixed name safe, and with one, killed runs leave no growing litter.
        let draft = self.path.with_extension("new");
        sys::if_present(fs_err::remove_file(&draft))?;
        sys::create_new(&draft, false)?.write_all(&json)?;
        fs_err::rename(&draft, &self.path)
    }
}
