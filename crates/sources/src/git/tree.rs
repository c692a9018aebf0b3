//! Hands a commit's folder to intake, as a tar, which is the form that can say "link".

use std::{io, path::Path};

use flate2::{Compression, write::GzEncoder};
use gix_hash::{Kind::Sha1, ObjectId};
use gix_object::{
    CommitRefIter, Kind, TreeRef,
    tree::{EntryKind, EntryRef},
};
use skillyard_skill::{
    Refusal,
    intake::{self, MAX_ARCHIVE_ENTRIES, Options, Report},
};
use tar::{EntryType, Header};

use super::pack::{Objects, damaged};
use crate::{Error, error::excerpt, fetched::is_licence_file};

const MAX_PATH_BYTES: usize = 1024;

pub(super) struct Tree {
    pub id: ObjectId,
    pub report: Report,
    /// The name of the licence file at the repository's root.
    pub licence: Option<String>,
}

pub(super) fn read(
    objects: &Objects,
    commit: ObjectId,
    path: &str,
    name: &str,
    options: &Options,
) -> Result<Tree, Error> {
    let mut commit = CommitRefIter::from_bytes(object(objects, commit, Kind::Commit)?, Sha1);
    let mut id = commit.tree_id().map_err(damaged)?;
    let files = entries(objects, id)?.into_iter();
    let files = files.filter(|it| it.mode.is_blob());
    let mut files = files.map(|it| it.filename.to_string());
    let licence = files.find(|it| is_licence_file(it)).map(|it| excerpt(&it));
    for folder in path.split('/').filter(|it| !it.is_empty()) {
        let mut inside = entries(objects, id)?.into_iter();
        let found = inside.find(|it| it.filename == folder && it.mode.is_tree());
        let found = found.ok_or_else(|| Error::NotInRepository(format!("folder `{path}`")))?;
        id = found.oid.to_owned();
    }
    let archive = archive(objects, id, options.max_archive_bytes)?;
    let mut report = intake::read_archive(archive.into(), name, options);
    // Nothing else that git stores is neither a file, a folder nor a link.
    let submodules = report.refused.iter_mut();
    for refusal in submodules.filter(|it| it.code == "not_a_file") {
        let cause = "is a submodule, whose files are not in this repository";
        *refusal = Refusal::new(&refusal.path, &refusal.code, cause);
    }
    Ok(Tree {
        id,
        report,
        licence,
    })
}

/// A small pack can name one folder a billion times, so the walk has bounds of its own.
fn archive(objects: &Objects, root: ObjectId, limit: u64) -> Result<Vec<u8>, Error> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    let (mut pending, mut count, mut total) = (vec![(String::new(), root)], 0, 0);
    while let Some((folder, id)) = pending.pop() {
        for entry in entries(objects, id)? {
            let (name, id) = (name_of(entry.filename), entry.oid.to_owned());
            let path = format!("{folder}{name}");
            if matches!(&*name, "" | "." | "..")
                || name.contains('/')
                || path.len() > MAX_PATH_BYTES
            {
                return Err(damaged(format_args!("it holds the path `{path}`")));
            }
            let kind = entry.mode.kind();
            let bytes = match kind {
                EntryKind::Tree | EntryKind::Commit => &[],
                _ => object(objects, id, Kind::Blob)?,
            };
            (count, total) = (count + 1, total + bytes.len() as u64);
            if count > MAX_ARCHIVE_ENTRIES {
                let limit = MAX_ARCHIVE_ENTRIES as u64;
                return Err(Error::too_large("the folder", limit, "entries"));
            } else if total > limit {
                return Err(Error::too_large("the folder", limit, "bytes"));
            } else if kind == EntryKind::Tree {
                pending.push((path + "/", id));
            } else {
                append(&mut tar, Path::new(&path), kind, bytes).map_err(damaged)?;
            }
        }
    }
    let stream = tar.into_inner().map_err(damaged)?;
    stream.finish().map_err(damaged)
}

/// A name that is not UTF-8 must stop its skill, and not be installed under another.
fn name_of(raw: &[u8]) -> String {
    match str::from_utf8(raw) {
        Ok(name) => name.to_owned(),
        Err(_) => String::from_utf8_lossy(raw).replace(char::REPLACEMENT_CHARACTER, "\u{1a}"),
    }
}

fn append(
    tar: &mut tar::Builder<impl io::Write>,
    path: &Path,
    kind: EntryKind,
    bytes: &[u8],
) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_mode(if kind == EntryKind::BlobExecutable {
        0o755
    } else {
        0o644
    });
    header.set_size(0);
    match kind {
        EntryKind::Link => {
            header.set_entry_type(EntryType::Symlink);
            return tar.append_link(&mut header, path, &*String::from_utf8_lossy(bytes));
        }
        EntryKind::Commit => header.set_entry_type(EntryType::Fifo),
        _ => header.set_size(bytes.len() as u64),
    }
    tar.append_data(&mut header, path, bytes)
}

fn entries(objects: &Objects, id: ObjectId) -> Result<Vec<EntryRef<'_>>, Error> {
    let tree = TreeRef::from_bytes(object(objects, id, Kind::Tree)?, Sha1);
    Ok(tree.map_err(damaged)?.entries)
}

fn object(objects: &Objects, id: ObjectId, kind: Kind) -> Result<&[u8], Error> {
    let found = objects.get(&id).filter(|(own, _)| *own == kind);
    let (_, bytes) = found.ok_or_else(|| damaged(format_args!("it lacks the {kind} {id}")))?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(objects: &mut Objects, kind: Kind, bytes: Vec<u8>) -> ObjectId {
        let id = gix_object::compute_hash(Sha1, kind, &bytes).expect("a hash");
        objects.insert(id, (kind, bytes.into()));
        id
    }

    fn entry(mode_and_name: &[u8], id: ObjectId) -> Vec<u8> {
        [mode_and_name, &[0][..], id.as_slice()].concat()
    }

    #[test]
    fn a_folder_whose_name_is_not_utf8_stops_its_skill() {
        let mut objects = Objects::new();
        let text = add(&mut objects, Kind::Blob, b"A recipe.\n".to_vec());
        let folder = add(&mut objects, Kind::Tree, entry(b"100644 notes.md", text));
        let root = [
            entry(b"100644 SKILL.md", text),
            entry(b"40000 caf\xe9", folder),
        ];
        let root = add(&mut objects, Kind::Tree, root.concat());

        let packed = archive(&objects, root, 1 << 20).expect("an archive");
        let report = intake::read_archive(packed.into(), "a", &Options::default());
        assert!(report.skills.is_empty());
        assert_eq!(report.refused[0].code, "path_invalid");
    }
}
