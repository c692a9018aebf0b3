//! Builds a skill's folder out of sight, and moves it into place.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillyard_skill::{Digest, Package};

use crate::backup::{back_up, duplicate};
use crate::leftovers::Extras;
use crate::{Event, Target, sys};

/// Starts the name of a folder that is out of its place between two renames.
const PARKED: &str = "parked-";

/// One run's scratch folder for one target. Its owner holds the target's lock.
#[derive(Debug)]
pub(crate) struct Staging {
    dir: PathBuf,
    target: Target,
    data_dir: Option<PathBuf>,
    staged: usize,
}

/// A folder to keep scratch folders in, and how the names of one target's start there.
struct Area {
    root: PathBuf,
    prefix: String,
}

impl Area {
    /// Where even an agent that searches its whole folder finds nothing that a killed run left.
    fn outside(target: &Target, data_dir: &Path) -> Self {
        let key = Digest::of(target.state_dir().as_os_str().as_encoded_bytes());
        Self {
            root: data_dir.join("staging"),
            prefix: format!("{key:.16}-"),
        }
    }

    fn inside(target: &Target) -> Self {
        Self {
            root: target.state_dir(),
            prefix: "staging-".to_owned(),
        }
    }

    fn scratch(&self) -> io::Result<tempfile::TempDir> {
        sys::create_private_dir(&self.root)?;
        tempfile::Builder::new()
            .prefix(&self.prefix)
            .tempdir_in(&self.root)
    }

    /// A scratch folder, if a rename leads from it into the target. Only trying tells: two mounts
    /// of one device refuse too.
    fn scratch_near(&self, target: &Target) -> Option<tempfile::TempDir> {
        if sys::passes_group_on(&target.dir().metadata().ok()?) {
            return None;
        }
        let scratch = self.scratch().ok()?;
        let probe = Self::inside(target).scratch().ok()?;
        fs_err::rename(probe.path(), scratch.path().join("probe")).ok()?;
        Some(scratch)
    }
}

impl Staging {
    pub fn new(target: &Target, data_dir: Option<&Path>) -> io::Result<Self> {
        let scratch = data_dir
            .and_then(|data_dir| Area::outside(target, data_dir).scratch_near(target))
            .map_or_else(|| Area::inside(target).scratch(), Ok)?;
        Ok(Self {
            dir: scratch.keep(),
            target: target.clone(),
            data_dir: data_dir.map(Path::to_owned),
            staged: 0,
        })
    }

    /// Clears up after runs that were killed.
    pub fn recover(
        target: &Target,
        data_dir: Option<&Path>,
        notify: &dyn Fn(Event),
    ) -> io::Result<()> {
        let outside = data_dir.map(|data_dir| Area::outside(target, data_dir));
        for area in outside.into_iter().chain([Area::inside(target)]) {
            // An area that cannot be listed was not staged in.
            let Ok(entries) = fs_err::read_dir(&area.root) else {
                continue;
            };
            for entry in entries {
                let entry = entry?;
                let name = entry.file_name();
                if name.to_string_lossy().starts_with(&area.prefix) && entry.file_type()?.is_dir() {
                    sweep(&entry.path(), target, data_dir, notify)?;
                }
            }
        }
        Ok(())
    }

    /// Writes the package into a new folder.
    pub fn stage(&mut self, package: &Package) -> io::Result<Staged> {
        let staged = self.next_path();
        let dir = &staged.path;
        fs_err::create_dir(dir)?;
        let mut folders = HashSet::new();
        for (file, bytes) in package.iter() {
            let path = file.path.as_str();
            for (end, _) in path.match_indices('/') {
                if folders.insert(&path[..end]) {
                    fs_err::create_dir(dir.join(&path[..end]))?;
                }
            }
            sys::create_new(&dir.join(path), file.executable)?.write_all(bytes)?;
        }
        Ok(staged)
    }

    pub fn stage_file(&mut self, bytes: &[u8]) -> io::Result<Staged> {
        let staged = self.next_path();
        sys::create_new(&staged.path, false)?.write_all(bytes)?;
        Ok(staged)
    }

    /// Takes `path` out of the target in one step, and deletes it.
    pub fn discard(&mut self, path: &Path) -> io::Result<()> {
        fs_err::rename(path, &self.next_path().path)
    }

    fn next_path(&mut self) -> Staged {
        self.staged += 1;
        Staged {
            path: self.dir.join(self.staged.to_string()),
            moved: false,
        }
    }

    /// Puts `staged` in the place of the target's `folder`, which is deleted.
    pub fn swap(&self, staged: Staged, folder: &str) -> io::Result<()> {
        let place = self.target.dir().join(folder);
        if sys::exchange(&staged.path, &place) {
            return Ok(());
        }
        // A file needs no parking, so recovery never moves anything below the target's top.
        if staged.path.is_file() {
            if fs_err::symlink_metadata(&place)?.is_dir() {
                fs_err::rename(&place, staged.path.with_extension("old"))?;
            }
            return staged.move_to(&place);
        }
        self.swap_by_renames(staged, folder)
    }

    pub fn swap_by_renames(&self, staged: Staged, folder: &str) -> io::Result<()> {
        let place = self.target.dir().join(folder);
        let parked = self.park(folder)?;
        if let Err(error) = fs_err::rename(&staged.path, &place) {
            fs_err::rename(&parked, &place)?;
            return Err(error);
        }
        // Under this name recovery deletes the old folder. If it stays parked, it is backed up.
        _ = fs_err::rename(&parked, &staged.path);
        Ok(())
    }

    /// Moves `folder` out of the target, to where recovery would bring it back from.
    pub fn park(&self, folder: &str) -> io::Result<PathBuf> {
        let parked = self.dir.join(format!("{PARKED}{folder}"));
        fs_err::rename(self.target.dir().join(folder), &parked)?;
        Ok(parked)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // The next run's recovery tries again, and reports what fails.
        _ = sweep(&self.dir, &self.target, self.data_dir.as_deref(), &|_| ());
    }
}

/// A path in the scratch folder. Whatever is there when this is dropped is deleted, so that a full
/// disk gets its space back at once.
pub(crate) struct Staged {
    path: PathBuf,
    moved: bool,
}

impl Staged {
    /// Takes along `extras`, which are relative to the folder `from`.
    pub fn carry_over(&self, from: &Path, extras: &Extras) -> io::Result<()> {
        for folder in &extras.folders {
            fs_err::create_dir_all(self.path.join(folder))?;
        }
        extras.entries.iter().try_for_each(|extra| {
            let to = self.path.join(extra);
            to.parent().map_or(Ok(()), fs_err::create_dir_all)?;
            duplicate(&from.join(extra), &to)
        })
    }

    /// Fails if anything but an empty folder has appeared at `place`.
    pub fn move_to(mut self, place: &Path) -> io::Result<()> {
        fs_err::rename(&self.path, place)?;
        self.moved = true;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.moved {
            // What stays, such as a file that was swapped out, goes with the scratch folder.
            _ = fs_err::remove_dir_all(&self.path);
        }
    }
}

/// Deletes a scratch folder, once what is parked in it is safe.
fn sweep(
    scratch: &Path,
    target: &Target,
    data_dir: Option<&Path>,
    notify: &dyn Fn(Event),
) -> io::Result<()> {
    for entry in fs_err::read_dir(scratch)? {
        let entry = entry?;
        let name = entry.file_name();
        let Some(folder) = name.to_str().and_then(|name| name.strip_prefix(PARKED)) else {
            continue;
        };
        let place = target.dir().join(folder);
        if sys::if_present(fs_err::symlink_metadata(&place))?.is_none() {
            fs_err::rename(entry.path(), &place)?;
        } else {
            let backup = back_up(&entry.path(), folder, data_dir)?;
            // Unparked first, so that a half-deleted folder is never brought back.
            fs_err::rename(entry.path(), scratch.join(format!("saved-{folder}")))?;
            notify(Event::Rescued {
                folder: &place,
                backup: &backup,
            });
        }
    }
    // What cannot be deleted, such as a read-only folder, must not block every later install.
    _ = fs_err::remove_dir_all(scratch);
    Ok(())
}
