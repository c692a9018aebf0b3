//! The generation that each folder was last pushed or installed at.
//!
//! A push sends it as its precondition, so that a colleague's newer version is a conflict. There
//! is one file for each registry, tenant and scope. Trouble with it is only ever a warning.
//! Folders are given by their canonical paths; see [`resolve`].

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Once,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use skillyard_api::{Outcome, State};
use skillyard_domain::{ItemName, Scope, TenantId, UserId};
use skillyard_installer::Placed;
use skillyard_skill::{Digest, VersionId};

use crate::{
    context::Context,
    printer::Printer,
    store::{Document, Store},
};

/// Below this many folders, those that are gone are not worth looking for.
const SWEEP_FROM: usize = 1024;

/// What one folder last saw of one name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub generation: u64,
    /// The version that the folder is based on. An install may have taken one that was not live.
    pub version_id: Option<VersionId>,
    /// What the folder has sent since as drafts and proposals, which others may make live.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<VersionId>,
}

/// The memory of one scope.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// By the name's portable key, then by canonical folder.
    names: BTreeMap<String, BTreeMap<String, Seen>>,
    /// How many folders the last sweep left.
    swept: usize,
}

impl Document for Memory {
    const FORMAT: u32 = 1;
    const PRECIOUS: bool = false;
}

impl Memory {
    pub(crate) fn get(&self, name: &ItemName, folder: &Path) -> Option<&Seen> {
        self.names.get(&name.key())?.get(&*folder.to_string_lossy())
    }

    pub(crate) fn set(&mut self, name: &ItemName, folder: &Path, seen: Seen) {
        self.names
            .entry(name.key())
            .or_default()
            .insert(folder.to_string_lossy().into_owned(), seen);
    }

    /// The folders that have held `name`.
    pub(crate) fn folders(&self, name: &ItemName) -> impl Iterator<Item = (&Path, &Seen)> {
        let folders = self.names.get(&name.key()).into_iter().flatten();
        folders.map(|(folder, seen)| (Path::new(folder), seen))
    }

    /// The names that each folder has held.
    pub(crate) fn names_by_folder(&self) -> HashMap<&Path, Vec<&str>> {
        let mut names = HashMap::<_, Vec<_>>::new();
        for (key, folders) in &self.names {
            for folder in folders.keys() {
                names
                    .entry(Path::new(folder))
                    .or_default()
                    .push(key.as_str());
            }
        }
        names
    }

    /// Takes the folders that held what was live at generation `left` of `name` to where `outcome`
    /// put it. After a rename they are known under both names.
    pub(crate) fn follow(&mut self, name: &ItemName, left: u64, outcome: &Outcome) {
        let held = [outcome.previous_version_id, outcome.version_id];
        let moved: Vec<_> = (self.names.get(&name.key()).into_iter().flatten())
            .filter(|(_, seen)| seen.generation == left && held.contains(&seen.version_id))
            .map(|(folder, seen)| (folder.clone(), seen.clone()))
            .collect();
        let folders = self.names.entry(outcome.name.key()).or_default();
        for (folder, seen) in moved {
            let version_id = outcome
                .version_id
                .filter(|_| outcome.state == State::Active)
                .or(seen.version_id);
            folders.insert(
                folder,
                Seen {
                    generation: outcome.generation,
                    version_id,
                    ..seen
                },
            );
        }
    }

    /// Forgets folders whose parents are gone, each time that their number has doubled. One that
    /// is only gone itself may be about to be pruned.
    fn sweep(&mut self) {
        let size = |memory: &Self| memory.names.values().map(BTreeMap::len).sum::<usize>();
        if size(self) >= SWEEP_FROM.max(2 * self.swept) {
            self.names.retain(|_, folders| {
                folders.retain(|folder, _| !Path::new(folder).parent().is_some_and(is_gone));
                !folders.is_empty()
            });
            self.swept = size(self);
        }
    }
}

/// Records what was installed, with one write for each scope.
pub(crate) fn remember(printer: &Printer, placed: &[Placed]) {
    let mut scopes = BTreeMap::<_, Vec<_>>::new();
    for placed in placed
        .iter()
        .filter(|it| it.outcome != skillyard_installer::Outcome::Removed)
    {
        // Nothing can be pushed to the built-in scope.
        let listing = placed.item.origin.listing();
        if let Some(it) = listing.filter(|listing| listing.scope != Scope::Builtin) {
            let place = (it.address.as_str(), &it.tenant, &it.user, &it.scope);
            scopes
                .entry(place)
                .or_default()
                .push((placed, it.generation));
        }
    }
    for ((address, tenant, user, scope), folders) in scopes {
        let note = |memory: &mut Memory| {
            for (Placed { item, path, .. }, generation) in folders {
                let seen = Seen {
                    generation,
                    version_id: Some(item.files.id()),
                    pending: Vec::new(),
                };
                memory.set(&item.name, path, seen);
            }
        };
        let store = store_of(address, tenant, user, scope);
        tolerate(printer, store.and_then(|store| write(&store, note)));
    }
}

/// Records that this user moved a pointer from generation `left`: their own move is no conflict,
/// unless it made live something new, which their folders may lack.
pub(crate) async fn follow(
    ctx: &Context,
    scope: &Scope,
    name: &ItemName,
    left: u64,
    outcome: &Outcome,
) {
    if outcome.changed
        && !outcome.never_live_before
        && matches!(outcome.state, State::Active | State::Deleted)
    {
        update(ctx, scope, |memory| memory.follow(name, left, outcome)).await;
    }
}

pub(crate) async fn recall(ctx: &Context, scope: &Scope) -> Memory {
    let read = async { Ok(store(ctx, scope).await?.read()?) };
    tolerate(&ctx.printer, read.await)
}

pub(crate) async fn update(ctx: &Context, scope: &Scope, change: impl FnOnce(&mut Memory)) {
    let written = async { write(&store(ctx, scope).await?, change) };
    tolerate(&ctx.printer, written.await)
}

fn write(store: &Store, change: impl FnOnce(&mut Memory)) -> Result<()> {
    Ok(store.update(|memory: &mut Memory| {
        change(memory);
        memory.sweep();
    })?)
}

async fn store(ctx: &Context, scope: &Scope) -> Result<Store> {
    let (me, address) = (ctx.whoami().await?, ctx.client()?.address());
    store_of(&address.to_string(), &me.tenant, &me.user, scope)
}

fn store_of(address: &str, tenant: &TenantId, user: &UserId, scope: &Scope) -> Result<Store> {
    let owner = if *scope == Scope::Personal {
        user.as_str()
    } else {
        ""
    };
    let key = format!("{address} {tenant} {scope} {owner}");
    let name = format!("folders/{:.32}.json", Digest::of(key.as_bytes()));
    Ok(Store::new(
        dirs::state_dir().or_else(dirs::data_local_dir),
        name,
    )?)
}

fn tolerate<T: Default>(printer: &Printer, result: Result<T>) -> T {
    static WARNING: Once = Once::new();
    result.unwrap_or_else(|error| {
        WARNING.call_once(|| {
            printer.warn(format_args!(
                "cannot remember folders' versions, so a stale push may go unnoticed: {}",
                error.root_cause()
            ));
        });
        T::default()
    })
}

/// The canonical path. A skill inside an archive has none, so the part that exists is resolved.
pub(crate) fn resolve(folder: &Path) -> PathBuf {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    let resolved = folder.ancestors().find_map(|outer| {
        let mut path = dunce::canonicalize(outer).ok()?;
        path.extend(folder.strip_prefix(outer).ok()?);
        Some(path)
    });
    resolved.unwrap_or(folder)
}

/// A path inside an archive fails otherwise, and is kept.
fn is_gone(folder: &Path) -> bool {
    folder
        .metadata()
        .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(generation: u64) -> Seen {
        Seen {
            generation,
            ..Seen::default()
        }
    }

    #[test]
    fn only_folders_at_the_generation_left_follow_a_move() {
        let (mut memory, name) = (Memory::default(), "pdf".parse().unwrap());
        memory.set(&name, Path::new("stale"), at(1));
        memory.set(&name, Path::new("fresh"), at(2));
        let outcome = r#"{"name": "pdf", "state": "active", "changed": true, "generation": 3}"#;
        memory.follow(&name, 2, &serde_json::from_str(outcome).unwrap());
        assert_eq!(memory.get(&name, Path::new("stale")), Some(&at(1)));
        assert_eq!(memory.get(&name, Path::new("fresh")), Some(&at(3)));
    }
}
