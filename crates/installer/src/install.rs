//! One run over a set of targets, from taking their locks to writing their receipts.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use skillyard_api::{BundleRequest, Held};
use skillyard_skill::{Manifest, Package, VersionId};

use crate::plan::Action;
use crate::site::Site;
use crate::slot::Slot;
use crate::verify::Selection;
use crate::{
    Contact, Download, Error, Event, Item, Layout, Offer, Owner, Reason, Receipt, Report, Target,
    inspect,
};

#[derive(Debug, Clone)]
pub struct Options {
    /// Every run locks them in this one order, so no two runs deadlock.
    pub targets: BTreeSet<Target>,
    /// For backups and staging; usually [`data_dir`](crate::data_dir).
    pub data_dir: Option<PathBuf>,
    /// Back up and replace what would stop a skill.
    pub force: bool,
    /// Report what would happen, and write nothing.
    pub dry_run: bool,
}

/// Its methods block. A skill that cannot be dealt with goes in the report, and the rest go on.
pub struct Installer {
    options: Options,
    /// A new target is left out until there is something to put in it.
    sites: Vec<Site>,
    /// Intact folders, which can stand in for a download.
    copies: HashMap<VersionId, (PathBuf, Manifest)>,
    notify: Box<dyn Fn(Event) + Send>,
    report: Report,
}

impl Installer {
    /// Locks the targets that are in use, and creates none.
    pub fn open(options: Options, notify: impl Fn(Event) + Send + 'static) -> Result<Self, Error> {
        let in_use = options.targets.iter().filter(|target| target.is_in_use());
        let sites = in_use.map(|target| Site::open(target, &options, &notify));
        Ok(Self {
            sites: sites.collect::<Result<_, _>>()?,
            options,
            copies: HashMap::new(),
            notify: Box::new(notify),
            report: Report::default(),
        })
    }

    pub fn receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.sites.iter().flat_map(|site| site.receipts.iter())
    }

    /// Hashes the installed items that `covers` picks, on every core, which spares [`Self::place`]
    /// doing so one by one. Gives the versions of which some target has a whole, intact copy.
    pub fn survey(&mut self, covers: impl Fn(&Item) -> bool) -> Vec<Held> {
        let mut held = Vec::new();
        for site in &mut self.sites {
            for (slot, item) in site.survey(&covers) {
                let version_id = item.files.id();
                if slot.layout == Layout::Folders
                    && (self.copies.insert(version_id, (slot.path, item.files))).is_none()
                {
                    let name = item.name;
                    held.push(Held { name, version_id });
                }
            }
        }
        held
    }

    /// Fits a request for the registry at `address` to what the targets hold and need.
    pub fn prepare(&mut self, address: &str, mut request: BundleRequest) -> BundleRequest {
        let mut targets = self.options.targets.iter();
        request.with_guides |= targets.any(|target| target.layout() == Layout::Flat);
        request.list_only = self.options.dry_run;
        let selection = Selection::new(&request);
        let needed: BTreeSet<_> = (self.receipts().map(|receipt| &receipt.item))
            .filter(|item| !item.depends.is_empty())
            .flat_map(|item| item.depends.clone())
            .collect();
        request.have = self.survey(|item| {
            item.origin
                .listing()
                .is_some_and(|from| from.address == address)
                && (selection.may_cover(item) || needed.contains(&item.local_name().key()))
        });
        request
    }

    /// From here on, a copy of what that registry has recalled gives way even if it was edited,
    /// and is then backed up.
    pub fn heed(&mut self, contact: Contact) {
        self.sites.iter_mut().for_each(|site| site.heed(&contact));
        self.report.contacts.push(contact);
    }

    /// Uninstalls what that registry has recalled, whoever owns it.
    pub fn remove_recalled(&mut self, contact: &Contact) -> Result<(), Error> {
        self.sites.iter_mut().for_each(|site| site.heed(contact));
        self.remove(|receipt| contact.recall_of(&receipt.item).is_some())
    }

    /// Installs the answer to a request that [`Self::prepare`] gave.
    pub fn receive(&mut self, mut download: Download) -> Result<(), Error> {
        self.heed(download.contact().clone());
        let (offers, copies) = (download.offers().to_vec(), self.copies.clone());
        download
            .refused()
            .iter()
            .for_each(|it| self.report.refuse(it.clone()));
        self.place(&offers, |index| {
            download.take(index, |id| {
                let (dir, manifest) = copies.get(&id)?;
                inspect::read_back(dir, manifest)
            })
        })
    }

    /// Installs every offer in every target. `files` is asked once for each offer that has to be
    /// written, by its index and in their order.
    pub fn place(
        &mut self,
        offers: &[Offer],
        mut files: impl FnMut(usize) -> Result<Package, Reason>,
    ) -> Result<(), Error> {
        if offers.is_empty() {
            return Ok(());
        }
        self.open_all()?;
        let mut due = Vec::with_capacity(self.sites.len());
        for site in &mut self.sites {
            due.push(plan(site, offers, self.options.dry_run, &mut self.report)?);
        }
        let indices: BTreeSet<_> = due.iter().flat_map(HashMap::keys).copied().collect();
        let size = |index: &usize| offers[*index].item.files.total_size();
        let (mut done, total) = (0, indices.iter().map(size).sum());
        for index in indices {
            let offer = &offers[index];
            let package = files(index).and_then(|package| {
                let is_right = package.manifest().id() == offer.item.files.id();
                is_right.then_some(package).ok_or(Reason::WrongVersion)
            });
            for (site, due) in self.sites.iter_mut().zip(&due) {
                if let Some(slot) = due.get(&index) {
                    let package = package.as_ref().map_err(Clone::clone);
                    let written = package.and_then(|package| site.write(slot, offer, package));
                    self.report.note(&offer.item, slot, written);
                }
            }
            done += size(&index);
            (self.notify)(Event::Progress { done, total });
        }
        self.sites.iter_mut().try_for_each(Site::save)
    }

    /// Uninstalls what `picks` says.
    pub fn remove(&mut self, picks: impl Fn(&Receipt) -> bool) -> Result<(), Error> {
        self.revise(|receipt| (!picks(receipt)).then(|| receipt.clone()))
    }

    /// Takes `owner` off the items that `picks` says, and uninstalls those that leaves with none.
    pub fn release(&mut self, owner: &Owner, picks: impl Fn(&Item) -> bool) -> Result<(), Error> {
        self.revise(|receipt| {
            let mut kept = receipt.clone();
            let released = picks(&receipt.item) && kept.owners.remove(owner);
            (!released || !kept.owners.is_empty()).then_some(kept)
        })
    }

    /// Releases the locks.
    pub fn finish(mut self) -> Report {
        self.report.placed.sort_by(|a, b| a.path.cmp(&b.path));
        self.report
    }

    /// An item is uninstalled if `revised` gives it no receipt.
    fn revise(&mut self, revised: impl Fn(&Receipt) -> Option<Receipt>) -> Result<(), Error> {
        for site in &mut self.sites {
            for receipt in site.receipts.iter().cloned().collect::<Vec<_>>() {
                let Some(slot) = Slot::of(&site.target, &receipt.item) else {
                    continue;
                };
                match revised(&receipt) {
                    Some(kept) => site.receipts.insert(&slot, kept),
                    None => {
                        let removed = site.remove(&slot, &receipt.item);
                        self.report.note(&receipt.item, &slot, removed);
                    }
                }
            }
            site.save()?;
        }
        Ok(())
    }

    fn open_all(&mut self) -> Result<(), Error> {
        if self.sites.len() < self.options.targets.len() {
            // Let go first, to keep to the order of locks.
            self.sites.clear();
            for target in &self.options.targets {
                let mut site = Site::open(target, &self.options, &self.notify)?;
                self.report.contacts.iter().for_each(|it| site.heed(it));
                self.sites.push(site);
            }
        }
        Ok(())
    }
}

/// Deals with the offers that need no files, and returns the places of the others, by index,
/// which it records as pending.
fn plan(
    site: &mut Site,
    offers: &[Offer],
    dry_run: bool,
    report: &mut Report,
) -> Result<HashMap<usize, Slot>, Error> {
    let (mut due, mut pending) = (HashMap::new(), Vec::new());
    for (index, offer) in offers.iter().enumerate() {
        let Some(slot) = Slot::of(&site.target, &offer.item) else {
            continue;
        };
        if let Some(kept) = site.keep_chosen(&slot, offer) {
            report.note(&offer.item, &slot, kept);
            continue;
        }
        match site.plan(&slot, offer) {
            Ok(action) if action != Action::Keep && !dry_run => {
                pending.push(site.receipt(&slot, offer));
                due.insert(index, slot);
            }
            planned => {
                let result = planned.map(|action| site.record(&slot, offer, &action));
                report.note(&offer.item, &slot, result);
            }
        }
    }
    site.receipts.announce(&pending)?;
    Ok(due)
}
