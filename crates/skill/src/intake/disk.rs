//! Paths on the user's machine.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::discover::markdown_stem;
use super::reader::Reader;
use super::tree::{Entry, Flaw, Kind, Tree, join, read_exactly, unreadable};
use super::{Options, Report, archive};
use crate::DOCUMENT;

/// Reads one path that the user named, which may itself be a link.
pub(super) fn read(path: &Path, options: &Options) -> Report {
    read_path(path, options)
        .unwrap_or_else(|error| unreadable(&path.to_string_lossy(), error).into())
}

fn read_path(path: &Path, options: &Options) -> io::Result<Report> {
    let shown = path.to_string_lossy();
    let name = path
        .file_name()
        .map(OsStr::to_string_lossy)
        .unwrap_or_default();
    let kind = kind_of(&fs::metadata(path)?);
    let size = match kind {
        Kind::Folder => return read_folder(path, options),
        Kind::File { size, .. } => size,
        _ => return Ok(Flaw::Special.refusal(&shown).into()),
    };
    if name.eq_ignore_ascii_case(DOCUMENT) {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        return read_folder(folder.unwrap_or(Path::new(".")), options);
    }
    if let Some(stem) = markdown_stem(&name) {
        let tree = Disk {
            root: fs::canonicalize(path)?,
        };
        let file = Entry {
            name: name.to_string(),
            place: String::new(),
            kind,
        };
        return Ok(Reader::unnamed(&tree, path, stem, options).read_document(file));
    }
    if size > options.max_archive_bytes {
        return Ok(archive::too_large(&shown, options).into());
    }
    let bytes = read_exactly(File::open(path)?, size)?;
    Ok(archive::read(bytes, path, archive::stem(&name), options))
}

fn read_folder(path: &Path, options: &Options) -> io::Result<Report> {
    let tree = Disk {
        root: fs::canonicalize(path)?,
    };
    // `.` and `..` have no name of their own.
    let name = path
        .file_name()
        .or(tree.root.file_name())
        .unwrap_or_default();
    Ok(match name.to_str() {
        Some(name) => Reader::folder(&tree, path, name, options).read(),
        None => Flaw::NameNotUtf8.refusal(&path.to_string_lossy()).into(),
    })
}

struct Disk {
    /// Canonical, so that a link's target can be compared with it.
    root: PathBuf,
}

impl Disk {
    fn path(&self, place: &str) -> PathBuf {
        // Joining an empty path would add a slash, and the root may be a file.
        if place.is_empty() {
            self.root.clone()
        } else {
            self.root.join(place)
        }
    }
}

impl Tree for Disk {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.path(folder))? {
            let entry = entry?;
            let (name, kind) = match entry.file_name().into_string() {
                Ok(name) => (name, kind_of(&entry.metadata()?)),
                Err(name) => (
                    name.to_string_lossy().into_owned(),
                    Kind::Unusable(Flaw::NameNotUtf8),
                ),
            };
            entries.push(Entry {
                place: join(folder, &name),
                name,
                kind,
            });
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, file: &str, size: u64) -> io::Result<Bytes> {
        read_exactly(File::open(self.path(file))?, size)
    }

    fn resolve(&self, link: &str) -> Option<(String, Kind)> {
        let target = fs::canonicalize(self.path(link)).ok()?;
        let segments: Option<Vec<_>> = target
            .strip_prefix(&self.root)
            .ok()?
            .iter()
            .map(OsStr::to_str)
            .collect();
        Some((segments?.join("/"), kind_of(&fs::metadata(&target).ok()?)))
    }

    fn leads_to_outside_skill(&self, link: &str) -> bool {
        self.resolve(link).is_none() && self.path(link).join(DOCUMENT).exists()
    }
}

fn kind_of(metadata: &Metadata) -> Kind {
    if metadata.is_file() {
        Kind::File {
            size: metadata.len(),
            executable: is_executable(metadata),
        }
    } else if metadata.is_dir() {
        Kind::Folder
    } else if metadata.is_symlink() {
        Kind::Link
    } else {
        Kind::Unusable(Flaw::Special)
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
