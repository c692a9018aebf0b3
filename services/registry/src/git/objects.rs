//! Files as git objects, compressed and ready for a pack.

use std::{
    cell::RefCell,
    io::{self, Write},
};

use flate2::{Compression, write::ZlibEncoder};
use gix_hash::ObjectId;
use gix_object::{
    Kind, Tree, WriteTo,
    find::Never,
    tree::{Editor, EntryKind},
};
use gix_pack::data::entry::Header;
use skillyard_skill::{Package, is_invisible};

pub(super) const HASH: gix_hash::Kind = gix_hash::Kind::Sha1;

/// Files that git reads for itself, each with the stem of its hashed short name on NTFS. The first
/// changes the bytes of a checkout, and `git fsck` judges what is in both.
const GITS_OWN: [(&str, &str); 2] = [("gitattributes", "gi7d29"), ("gitmodules", "gi7eba")];

thread_local! {
    /// Making one takes longer than compressing a usual file.
    static ENCODER: RefCell<ZlibEncoder<Vec<u8>>> =
        RefCell::new(ZlibEncoder::new(Vec::new(), Compression::new(3)));
}

pub(super) struct Object {
    pub id: ObjectId,
    /// Its header and compressed bytes.
    pub entry: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct Objects(pub Vec<Object>);

/// One skill's tree, and every object in it.
pub(super) struct Folder {
    pub tree: ObjectId,
    pub objects: Objects,
}

/// A path, and what stands there.
pub(super) type Placed = (String, EntryKind, ObjectId);

impl Folder {
    pub fn of(package: &Package) -> io::Result<Self> {
        let (mut objects, mut files) = (Objects::default(), Vec::new());
        for (file, bytes) in package.iter() {
            if file.path.segments().any(is_gits_own) {
                continue;
            }
            let kind = if file.executable {
                EntryKind::BlobExecutable
            } else {
                EntryKind::Blob
            };
            files.push((file.path.to_string(), kind, objects.blob(bytes)?));
        }
        let tree = objects.tree(files)?;
        Ok(Self { tree, objects })
    }
}

impl Objects {
    pub fn blob(&mut self, bytes: &[u8]) -> io::Result<ObjectId> {
        self.add(Kind::Blob, bytes)
    }

    /// Adds the trees that lead to each path, and gives the top one.
    pub fn tree(&mut self, paths: Vec<Placed>) -> io::Result<ObjectId> {
        let mut editor = Editor::new(Tree::empty(), &Never, HASH);
        for (path, kind, id) in paths {
            editor
                .upsert(path.split('/'), kind, id)
                .map_err(io::Error::other)?;
        }
        editor.write(|tree| self.encoded(tree))
    }

    pub fn encoded(&mut self, object: &impl WriteTo) -> io::Result<ObjectId> {
        let mut bytes = Vec::new();
        object.write_to(&mut bytes)?;
        self.add(object.kind(), &bytes)
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.0.iter().map(|object| object.id)
    }

    /// In memory.
    pub fn size(&self) -> usize {
        let size = |object: &Object| size_of::<Object>() + object.entry.len();
        self.0.iter().map(size).sum()
    }

    fn add(&mut self, kind: Kind, bytes: &[u8]) -> io::Result<ObjectId> {
        let id = gix_object::compute_hash(HASH, kind, bytes).map_err(io::Error::other)?;
        let header = match kind {
            Kind::Blob => Header::Blob,
            Kind::Tree => Header::Tree,
            Kind::Commit => Header::Commit,
            Kind::Tag => Header::Tag,
        };
        let entry = ENCODER.with_borrow_mut(|encoder| {
            header.write_to(bytes.len() as u64, encoder.get_mut())?;
            encoder.write_all(bytes)?;
            encoder.reset(Vec::new()).map(Box::from)
        })?;
        self.0.push(Object { id, entry });
        Ok(id)
    }
}

/// In any spelling that HFS+ or NTFS may take for one, as git checks on every system.
fn is_gits_own(name: &str) -> bool {
    let visible = name.chars().filter(|&letter| !is_invisible(letter));
    let name = visible.collect::<String>().to_ascii_lowercase();
    let short = name.split_once('~').filter(|(_, number)| {
        name.len() == 8 && !number.is_empty() && number.bytes().all(|it| it.is_ascii_digit())
    });
    GITS_OWN.iter().any(|(long, hashed)| {
        name.strip_prefix('.') == Some(long)
            || short.is_some_and(|(stem, _)| stem == &long[..6] || hashed.starts_with(stem))
    })
}
