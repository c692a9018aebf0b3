//! Decides what may be done to one skill's place. Nothing here writes.

use std::path::Path;

use crate::inspect::Found;
use crate::leftovers::Extras;
use crate::slot::{Slot, noun};
use crate::{Edit, Item, Offer, Origin, Reason};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// The place holds this version already.
    Keep,
    Create,
    /// Replace our own unedited folder, and take `extras` along.
    Replace {
        extras: Extras,
    },
    /// Replace whatever is there, after backing it up.
    Displace,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Removal {
    /// Nothing is there.
    Forget,
    Delete,
    /// After backing it up.
    SetAside,
}

/// A place, and what its receipt says is in it.
pub(crate) struct Plan<'a> {
    pub slot: &'a Slot,
    pub installed: Option<&'a Item>,
    pub force: bool,
    /// What is installed was recalled, so no edit keeps it in place.
    pub is_recalled: bool,
}

impl Plan<'_> {
    /// `verified` says that the place has just been seen to match its receipt.
    pub fn install(&self, offer: &Offer, verified: bool) -> Result<Action, Reason> {
        self.check_parent()?;
        self.check_apart(&offer.item)?;
        match self.install_gently(offer, verified) {
            Err(reason) if self.force && reason.yields_to_force() => {
                // A change of source alone leaves nothing to back up.
                let same = self.installed.is_some() && self.slot.holds(&offer.item);
                Ok(if same { Action::Keep } else { Action::Displace })
            }
            Err(Reason::Edited { .. } | Reason::InTheWay { .. }) if self.is_recalled => {
                Ok(Action::Displace)
            }
            // A recalled version may have written them itself.
            Ok(Action::Replace { extras }) if self.is_recalled && !extras.entries.is_empty() => {
                Ok(Action::Displace)
            }
            planned => planned,
        }
    }

    pub fn remove(&self) -> Result<Removal, Reason> {
        self.check_parent()?;
        match self.remove_gently() {
            Err(reason) if self.force && reason.yields_to_force() => Ok(Removal::SetAside),
            Err(Reason::Edited { .. }) if self.is_recalled => Ok(Removal::SetAside),
            // The user has put something of their own in its place.
            Err(Reason::Foreign { .. }) if self.is_recalled => Ok(Removal::Forget),
            planned => planned,
        }
    }

    fn install_gently(&self, offer: &Offer, verified: bool) -> Result<Action, Reason> {
        let Some(installed) = self.occupant()? else {
            return Ok(Action::Create);
        };
        self.check_source(installed, offer)?;

        let same_version = installed.files.id() == offer.item.files.id();
        if same_version && verified {
            return Ok(Action::Keep);
        }
        let next = (!same_version).then_some(&offer.item);
        let found = self.slot.inspect(installed, next)?;
        let holds_offer = match (same_version, found.is_exact()) {
            (true, exact) => exact,
            // The user edited the folder and pushed it: the edits are the new version.
            (false, exact) => !exact && self.slot.holds(&offer.item),
        };
        match found {
            _ if holds_offer => Ok(Action::Keep),
            Found::Edited { path, edit } => Err(Reason::Edited { path, edit }),
            Found::Unedited { extras, .. } => {
                self.check_room(&offer.item, &extras)?;
                Ok(Action::Replace { extras })
            }
        }
    }

    fn remove_gently(&self) -> Result<Removal, Reason> {
        let Some(installed) = self.occupant()? else {
            return Ok(Removal::Forget);
        };
        match self.slot.inspect(installed, None)? {
            Found::Edited { path, edit } => Err(Reason::Edited { path, edit }),
            // An update would take these along, but here they have nowhere to go.
            Found::Unedited { extras, .. } => match extras.entries.first() {
                Some(extra) => Err(Reason::Edited {
                    path: self.slot.path.join(extra),
                    edit: Edit::Added,
                }),
                None => Ok(Removal::Delete),
            },
        }
    }

    /// None if the place is free.
    fn occupant(&self) -> Result<Option<&Item>, Reason> {
        let Some(kind) = self.slot.occupant()? else {
            return Ok(None);
        };
        let ours = self.installed.filter(|_| self.slot.suits(kind));
        ours.map(Some).ok_or_else(|| Reason::Foreign {
            path: self.slot.path.clone(),
            kind: noun(kind),
        })
    }

    fn check_parent(&self) -> Result<(), Reason> {
        let linked = self.slot.linked_parent();
        linked.map_or(Ok(()), |path| Err(Reason::LinkedParent(path)))
    }

    /// A source that overlaps its own copy would be updated from itself, and removed with it.
    fn check_apart(&self, item: &Item) -> Result<(), Reason> {
        let source = Path::new(item.origin.source());
        let source = source
            .is_absolute()
            .then(|| dunce::canonicalize(source).ok());
        let path = &self.slot.path;
        match source.flatten() {
            Some(folder) if folder.starts_with(path) || path.starts_with(&folder) => {
                let path = path.clone();
                Err(Reason::OwnSource { path, folder })
            }
            _ => Ok(()),
        }
    }

    fn check_source(&self, installed: &Item, offer: &Offer) -> Result<(), Reason> {
        let path = || self.slot.path.clone();
        let (was, offered) = (&installed.origin, &offer.item.origin);
        if !was.is_same_source(offered) {
            let source = match was {
                Origin::Registry(it) => format!("tenant `{}` at {}", it.tenant, it.address),
                Origin::Source(it) => it.source.clone(),
            };
            return Err(Reason::OtherSource {
                path: path(),
                origin: source,
            });
        }
        if installed.name.key() != offer.item.name.key() {
            let name = installed.name.clone();
            return Err(Reason::OtherSkill { path: path(), name });
        }
        match was.listing().zip(offered.listing()) {
            Some((was, offered)) if was.scope != offered.scope && !offer.explicit => {
                Err(Reason::OtherScope {
                    path: path(),
                    installed: was.scope.clone(),
                    offered: offered.scope.clone(),
                })
            }
            _ => Ok(()),
        }
    }

    /// Whether the new version leaves each extra its place.
    fn check_room(&self, next: &Item, extras: &Extras) -> Result<(), Reason> {
        let entries = extras.entries.iter().map(|entry| (entry, true));
        let folders = extras.folders.iter().map(|folder| (folder, false));
        for (extra, is_whole) in entries.chain(folders) {
            let clash = next.files.files().iter().find(|file| {
                let file = Path::new(file.path.as_str());
                extra.starts_with(file) || (is_whole && file.starts_with(extra))
            });
            if let Some(file) = clash {
                return Err(Reason::InTheWay {
                    path: self.slot.path.join(extra),
                    file: file.path.clone(),
                });
            }
        }
        Ok(())
    }
}
