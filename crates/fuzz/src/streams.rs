//! The bulk stream and the export. An input is what lies inside the compression.

use std::collections::HashSet;

use serde_json::json;
use skillyard_api::{
    Push,
    stream::{Frame, Reader},
};
use skillyard_archive::Piece;
use skillyard_skill::{Digest, Manifest, Package, SkillPath};

use crate::{RECIPE, Target};

const MAX_CONTENT_BYTES: u64 = 1000;

pub const STREAM: Target = Target {
    seeds: || {
        let mut frame = Frame::default();
        let push = json!({
            "items": [{ "name": "notes", "files": manifest(), "expected_generation": 0 }],
            "blobs": [{ "sha256": Digest::of(RECIPE.as_bytes()), "size": RECIPE.len() }],
        });
        frame.record(&push).unwrap();
        frame.blob(RECIPE.as_bytes());
        vec![zstd::decode_all(&*frame.compress().unwrap()).unwrap()]
    },
    check: stream,
};

/// `INDEX\0BLOB\0…`
pub const EXPORT: Target = Target {
    seeds: || {
        let (files, id) = (manifest(), manifest().id());
        let version = json!({
            "id": id, "number": 1, "created_at": 1, "author": "admin", "author_kind": "human",
            "draft": false, "rolled_back": false, "files": files,
        });
        let item = json!({
            "name": "notes", "live": id, "generation": 1, "versions": [version],
            "tags": { "stable": id },
        });
        let moved = json!({
            "scope": "project:lab", "name": "notes", "cause": "installed", "to": id, "generation": 1,
            "imported": { "at": 1, "user": "admin", "kind": "human", "channel": "api" },
        });
        let index = json!({
            "format": 1, "origin": { "kind": "openai4s" }, "created_at": 1,
            "scopes": [{ "scope": "project:lab", "items": [item], "moves": [moved], "signatures": [] }],
        });
        vec![format!("{index}\0{RECIPE}").into()]
    },
    check: export,
};

fn manifest() -> Manifest {
    let package = Package::from_files(vec![(SkillPath::document(), RECIPE.into(), false)]);
    package.unwrap().manifest().clone()
}

/// A push that reads whole has the blobs that it promised, and does not read when cut short.
fn stream(input: &[u8]) -> Option<()> {
    let read = |plain: &[u8]| {
        let packed = zstd::bulk::compress(plain, 1).unwrap();
        let mut reader = Reader::new(&*packed).ok()?;
        let push: Push = reader.record().ok()?;
        let mut length = 4 + u32::from_be_bytes(*plain.first_chunk().unwrap()) as usize;
        for blob in &push.blobs {
            let bytes = reader.blob(blob.sha256, blob.size).ok()?;
            assert_eq!(Digest::of(&bytes), blob.sha256);
            assert_eq!(bytes, plain[length..][..blob.size as usize]);
            length += bytes.len();
        }
        Some((push, length))
    };
    let (push, length) = read(input)?;
    assert!(read(&input[..length - 1]).is_none());
    for item in push.items {
        let again = Manifest::new(item.files.files().to_vec()).unwrap();
        assert_eq!(again.id(), item.files.id());
    }
    Some(())
}

/// What verifies has every version's bytes and no others, and points only at its own versions.
fn export(input: &[u8]) -> Option<()> {
    let mut parts = input.split(|byte| *byte == 0);
    let mut piece = Piece::opening(parts.next()?, None).unwrap();
    for blob in parts {
        piece.add_blob(Digest::of(blob), blob).unwrap();
    }
    let archive = [piece, Piece::closing()].map(|piece| piece.compress().unwrap());
    let mut given = HashSet::new();
    let verified =
        skillyard_archive::read(&*archive.concat(), MAX_CONTENT_BYTES, |digest, bytes| {
            assert!(given.insert((digest, bytes.len() as u64)));
            Ok(())
        });
    let verified = verified.ok()?;
    assert!(verified.keys.is_empty(), "nobody signed it");
    assert!(given.iter().map(|(_, size)| size).sum::<u64>() <= MAX_CONTENT_BYTES);

    let mut needed = HashSet::new();
    for item in verified.index.scopes.iter().flat_map(|scope| &scope.items) {
        let is_own = |id| item.versions.iter().any(|version| version.id == id);
        assert!(
            item.live
                .iter()
                .chain(item.tags.values())
                .copied()
                .all(is_own)
        );
        for version in &item.versions {
            assert_eq!(version.files.is_none(), version.recall.is_some());
            if let Some(files) = &version.files {
                assert_eq!(files.id(), version.id);
                needed.extend(files.files().iter().map(|file| (file.sha256, file.size)));
            }
        }
    }
    assert_eq!(given, needed);
    Some(())
}
