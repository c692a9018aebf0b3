//! One target while an install has it open.

use std::collections::HashSet;
use std::fs::TryLockError;
use std::io;
use std::path::PathBuf;

use rayon::prelude::*;
use skillyard_skill::Package;

use crate::backup::back_up;
use crate::plan::{Action, Plan, Removal};
use crate::receipts::{Receipt, Receipts};
use crate::slot::{Slot, sole_file};
use crate::staging::Staging;
use crate::{
    Contact, Error, Event, Item, Layout, Offer, Options, Outcome, Placed, Reason, Target, sys,
};

#[derive(Debug)]
pub(crate) struct Site {
    pub target: Target,
    pub receipts: Receipts,
    force: bool,
    dry_run: bool,
    data_dir: Option<PathBuf>,
    /// The places that were seen to match their receipts.
    verified: HashSet<String>,
    /// The places whose receipts name a recalled version.
    recalled: HashSet<String>,
    staging: Option<Staging>,
    /// Last, so that staging is cleared before the next run comes in.
    _lock: Option<fs_err::File>,
}

impl Site {
    /// Creates the target, locks it and mends what a killed run left. A dry run only reads.
    pub fn open(target: &Target, options: &Options, notify: &dyn Fn(Event)) -> Result<Self, Error> {
        let mut lock = None;
        if !options.dry_run {
            lock = Some(acquire_lock(target, notify)?);
            Staging::recover(target, options.data_dir.as_deref(), notify)?;
        }
        Ok(Self {
            target: target.clone(),
            receipts: Receipts::load(target)?,
            force: options.force,
            dry_run: options.dry_run,
            data_dir: options.data_dir.clone(),
            verified: HashSet::new(),
            recalled: HashSet::new(),
            staging: None,
            _lock: lock,
        })
    }

    /// Hashes the places of the items that `covers` picks, and gives those that are intact.
    pub fn survey(&mut self, covers: &dyn Fn(&Item) -> bool) -> Vec<(Slot, Item)> {
        let items = self.receipts.iter().map(|receipt| &receipt.item);
        let candidates: Vec<_> = items.filter(|item| covers(item)).collect();
        let intact: Vec<_> = (candidates.into_par_iter())
            .filter_map(|item| Some((Slot::of(&self.target, item)?, item.clone())))
            .filter(|(slot, item)| slot.holds(item))
            .collect();
        let places = intact.iter().map(|(slot, _)| slot.relative.clone());
        self.verified.extend(places);
        intact
    }

    /// Notes which places hold what the registry has recalled.
    pub fn heed(&mut self, contact: &Contact) {
        let items = self.receipts.iter().map(|receipt| &receipt.item);
        let recalled = items.filter(|item| contact.recall_of(item).is_some());
        let slots = recalled.filter_map(|item| Slot::of(&self.target, item));
        self.recalled.extend(slots.map(|slot| slot.relative));
    }

    pub fn plan(&self, slot: &Slot, offer: &Offer) -> Result<Action, Reason> {
        let verified = self.verified.contains(&slot.relative);
        self.planner(slot).install(offer, verified)
    }

    /// What stays in the place of a mere dependency, since someone chose its version.
    pub fn keep_chosen(&mut self, slot: &Slot, offer: &Offer) -> Option<Result<Placed, Reason>> {
        let receipt = self
            .predecessor(slot, offer)
            .filter(|_| offer.is_dependency)?;
        let is_pinned = receipt.item.pin.is_some() && !receipt.owners.is_empty();
        let is_chosen = (is_pinned || receipt.is_managed()) && slot.path.exists();
        if !is_chosen || self.recalled.contains(&slot.relative) {
            return None;
        }
        let item = receipt.item.clone();
        if offer.item.pin.is_some() && offer.item.files.id() != item.files.id() {
            return Some(Err(Reason::Held {
                path: slot.path.clone(),
                held: item.version(),
                needed: offer.item.version(),
            }));
        }
        let kept = Offer {
            item,
            ..offer.clone()
        };
        Some(Ok(self.record(slot, &kept, &Action::Keep)))
    }

    /// Puts the package in place.
    pub fn write(
        &mut self,
        slot: &Slot,
        offer: &Offer,
        package: &Package,
    ) -> Result<Placed, Reason> {
        let recipe = sole_file(&offer.item).filter(|_| slot.layout == Layout::Flat);
        let staged = match recipe.and_then(|file| package.file(file.path.as_str())) {
            Some(bytes) => self.staging()?.stage_file(bytes)?,
            None => self.staging()?.stage(package)?,
        };
        // Planned again, since the user may have been at work during the download.
        let action = self.planner(slot).install(offer, false)?;
        let mut backup = None;
        match &action {
            Action::Keep => {}
            Action::Create => {
                if let Some(parent) = slot.path.parent().filter(|_| recipe.is_some()) {
                    fs_err::create_dir_all(parent)?;
                }
                staged.move_to(&slot.path)?;
            }
            Action::Replace { extras } => {
                staged.carry_over(&slot.path, extras)?;
                self.staging()?.swap(staged, &slot.relative)?;
            }
            Action::Displace => {
                backup = Some(self.back_up(slot)?);
                self.staging()?.swap(staged, &slot.relative)?;
            }
        }
        let placed = self.record(slot, offer, &action);
        Ok(Placed { backup, ..placed })
    }

    /// Takes an installed item out, by one rename.
    pub fn remove(&mut self, slot: &Slot, item: &Item) -> Result<Placed, Reason> {
        let removal = self.planner(slot).remove()?;
        let mut backup = None;
        if !self.dry_run && removal != Removal::Forget {
            if removal == Removal::SetAside {
                backup = Some(self.back_up(slot)?);
            }
            self.staging()?.discard(&slot.path)?;
        }
        self.receipts.remove(slot);
        self.verified.remove(&slot.relative);
        self.recalled.remove(&slot.relative);
        Ok(Placed {
            item: item.clone(),
            target: self.target.clone(),
            path: slot.path.clone(),
            outcome: Outcome::Removed,
            previous: None,
            backup,
        })
    }

    /// What the receipt will say once the offer is in place.
    pub fn receipt(&self, slot: &Slot, offer: &Offer) -> Receipt {
        let earlier = self.predecessor(slot, offer).map(|it| it.owners.clone());
        let mut owners = earlier.unwrap_or_default();
        owners.extend(offer.owner.clone());
        let item = offer.item.clone();
        Receipt { item, owners }
    }

    /// Notes in the receipts, in memory, that `action` was carried out.
    pub fn record(&mut self, slot: &Slot, offer: &Offer, action: &Action) -> Placed {
        let previous = self.predecessor(slot, offer).map(|it| it.item.clone());
        let previous = previous.filter(|_| *action != Action::Create);
        let is_other = |item: &Item| item.files.id() != offer.item.files.id();
        let outcome = match action {
            Action::Keep => Outcome::Unchanged,
            Action::Create => Outcome::Installed,
            Action::Replace { .. } if previous.as_ref().is_some_and(is_other) => Outcome::Updated,
            Action::Replace { .. } => Outcome::Restored,
            Action::Displace => Outcome::Replaced,
        };
        self.receipts.insert(slot, self.receipt(slot, offer));
        self.recalled.remove(&slot.relative);
        Placed {
            item: offer.item.clone(),
            target: self.target.clone(),
            path: slot.path.clone(),
            outcome,
            previous,
            backup: None,
        }
    }

    pub fn save(&mut self) -> Result<(), Error> {
        if self.dry_run {
            return Ok(());
        }
        self.receipts.save()
    }

    fn predecessor(&self, slot: &Slot, offer: &Offer) -> Option<&Receipt> {
        let receipt = self.receipts.get(slot)?;
        Some(receipt).filter(|it| it.item.origin.is_same_source(&offer.item.origin))
    }

    fn planner<'a>(&'a self, slot: &'a Slot) -> Plan<'a> {
        Plan {
            slot,
            installed: self.receipts.get(slot).map(|receipt| &receipt.item),
            force: self.force,
            is_recalled: self.recalled.contains(&slot.relative),
        }
    }

    fn back_up(&self, slot: &Slot) -> io::Result<PathBuf> {
        back_up(&slot.path, &slot.relative, self.data_dir.as_deref())
    }

    fn staging(&mut self) -> io::Result<&mut Staging> {
        Ok(match &mut self.staging {
            Some(staging) => staging,
            none => none.insert(Staging::new(&self.target, self.data_dir.as_deref())?),
        })
    }
}

/// The operating system releases the lock however the process ends.
fn acquire_lock(target: &Target, notify: &dyn Fn(Event)) -> Result<fs_err::File, Error> {
    let state = target.state_dir();
    fs_err::create_dir_all(&state)?;
    // A cloned project could hold a link here, to have us write and sweep elsewhere.
    if !fs_err::symlink_metadata(&state)?.is_dir() {
        return Err(Error::NotAFolder(state));
    }
    let lock = (sys::cautious().write(true).create(true)).open(state.join("lock"))?;
    if let Err(error) = lock.file().try_lock() {
        if matches!(error, TryLockError::WouldBlock) {
            notify(Event::Waiting(target.dir()));
        }
        lock.lock()?;
    }
    Ok(lock)
}
