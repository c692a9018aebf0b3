//! Compares a folder with a manifest, without following a link or opening a pipe.

use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use skillyard_skill::{Digest, FileEntry, Manifest, Package};

use crate::leftovers::{self, BYTECODE_CACHE, Extras};
use crate::sys;

/// How a file differs from what was installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Edit {
    #[error("was edited")]
    Changed,
    #[error("was added")]
    Added,
    #[error("had its exec bit changed")]
    ExecBit,
    #[error("is no longer a plain file")]
    Kind,
}

#[derive(Debug)]
pub(crate) enum Found {
    /// Nothing would be lost by replacing the folder, provided that `extras` go along.
    Unedited {
        /// It holds every file of the manifest, and no other.
        complete: bool,
        extras: Extras,
    },
    Edited {
        path: PathBuf,
        edit: Edit,
    },
}

impl Found {
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Unedited { complete: true, .. })
    }
}

/// For a recipe that stands alone, whose mode is the umask's.
pub(crate) fn inspect_file(path: &Path, file: &FileEntry) -> io::Result<Found> {
    let executable = false;
    let plain = FileEntry {
        executable,
        ..file.clone()
    };
    let path = path.to_owned();
    Ok(
        match compare(&path, &fs_err::symlink_metadata(&path)?, &plain)? {
            Some(edit) => Found::Edited { path, edit },
            None => Found::Unedited {
                complete: true,
                extras: Extras::default(),
            },
        },
    )
}

/// The files of an installed version, if they are still as it has them.
pub(crate) fn read_back(dir: &Path, manifest: &Manifest) -> Option<Package> {
    let read = |file: &FileEntry| read_if_same(&dir.join(file.path.as_str()), file).ok()?;
    let contents = manifest.files().iter().map(read).collect::<Option<_>>()?;
    Some(Package::new(manifest.clone(), contents))
}

/// Stops at the first edit. `dir` must be a folder, not a link to one.
///
/// A file that is as `next` has it is no edit, since replacing the folder by `next` keeps it.
pub(crate) fn inspect(
    dir: &Path,
    manifest: &Manifest,
    next: Option<&Manifest>,
) -> io::Result<Found> {
    let (mut matched, mut ahead) = (0, false);
    let mut extras = Extras::default();
    let mut prefixes = vec![(dir.to_owned(), String::new())];
    while let Some((folder, prefix)) = prefixes.pop() {
        for entry in fs_err::read_dir(&folder)? {
            let entry = entry?;
            let name = entry.file_name();
            let kind = entry.file_type()?;
            let edited = |edit| {
                let path = entry.path();
                Ok(Found::Edited { path, edit })
            };
            let Some(name) = name.to_str() else {
                return edited(Edit::Added);
            };
            let relative = format!("{prefix}{name}");
            let against = |manifest: Option<&Manifest>| {
                let file = manifest.and_then(|manifest| manifest.get(&relative));
                file.map(|file| compare(&entry.path(), &entry.metadata()?, file))
                    .transpose()
            };
            let difference = against(Some(manifest))?;
            if difference == Some(None) {
                matched += 1;
            } else if against(next)? == Some(None) {
                ahead = true;
            } else if let Some(Some(edit)) = difference {
                return edited(edit);
            } else if kind.is_file() && leftovers::is_regenerated(&folder, name) {
                continue;
            } else if kind.is_dir() && has_folder(manifest, &relative) {
                prefixes.push((entry.path(), relative + "/"));
            } else if leftovers::is_left_out(dir, Path::new(&relative), kind.is_dir()) {
                extras.entries.push(relative.into());
            } else if kind.is_dir() {
                if name != BYTECODE_CACHE {
                    extras.folders.push(PathBuf::from(&relative));
                }
                prefixes.push((entry.path(), relative + "/"));
            } else {
                return edited(Edit::Added);
            }
        }
    }
    let complete = matched == manifest.files().len() && !ahead;
    Ok(Found::Unedited { complete, extras })
}

pub(crate) fn compare(
    path: &Path,
    metadata: &Metadata,
    file: &FileEntry,
) -> io::Result<Option<Edit>> {
    if !metadata.is_file() {
        return Ok(Some(Edit::Kind));
    }
    if metadata.len() != file.size {
        return Ok(Some(Edit::Changed));
    }
    if sys::is_executable(metadata).is_some_and(|bit| bit != file.executable) {
        return Ok(Some(Edit::ExecBit));
    }
    Ok(read_if_same(path, file)?.is_none().then_some(Edit::Changed))
}

fn read_if_same(path: &Path, file: &FileEntry) -> io::Result<Option<Bytes>> {
    let mut bytes = Vec::with_capacity(file.size as usize);
    let opened = sys::cautious().read(true).open(path)?;
    opened.take(file.size).read_to_end(&mut bytes)?;
    Ok((Digest::of(&bytes) == file.sha256).then(|| bytes.into()))
}

fn has_folder(manifest: &Manifest, folder: &str) -> bool {
    let mut paths = manifest.files().iter().map(|file| file.path.as_str());
    paths.any(|path| Path::new(path).starts_with(folder))
}
