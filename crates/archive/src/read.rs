//! Reading an archive in one pass, trusting none of it.

use std::io::{self, Read};

use serde::Deserialize;
use skillyard_signing::Fingerprint;
use skillyard_skill::Digest;

use crate::{BLOBS, Error, FORMAT, INDEX, Index, MAX_INDEX_BYTES, SEAL, Seal, write::TAR_BLOCK};

const MAX_SEAL_BYTES: u64 = 4 << 20;
const MAX_BLOB_BYTES: u64 = 1 << 30;
/// `tar` pads its output to a multiple of 10 KiB.
const MAX_PADDING_BYTES: u64 = 64 << 10;

/// An archive that is whole, and that agrees with its seal.
pub struct Verified {
    pub index: Index,
    /// The fingerprints of the keys that vouch for it, oldest first. Empty for a data folder.
    pub keys: Vec<Fingerprint>,
}

/// Gives each blob to `on_blob` once its hash is checked. They may hold `max_bytes` in all.
pub fn read(
    source: impl Read,
    max_bytes: u64,
    mut on_blob: impl FnMut(Digest, &[u8]) -> io::Result<()>,
) -> Result<Verified, Error> {
    let mut archive = tar::Archive::new(zstd::Decoder::new(source)?);
    // Raw, or the library would buffer an extended header of any size.
    let mut entries = archive.entries()?.raw(true);
    let mut next = |name: &'static str, limit| {
        let entry = entries.next().transpose()?;
        let entry = entry.filter(|entry| path_of(entry) == name);
        bytes_of(entry.ok_or(Error::Missing(name.to_owned()))?, name, limit)
    };
    let json = next(INDEX, MAX_INDEX_BYTES)?;
    let index = parse(&json)?;
    let seal: Option<Seal> = serde_json::from_slice(&next(SEAL, MAX_SEAL_BYTES)?)?;
    let keys = crate::seal::verify(seal, &index, Digest::of(&json))?;
    drop(json);

    let mut awaited = index.check()?;
    let total = (awaited.values()).fold(0_u64, |sum, size| sum.saturating_add(*size));
    if total > max_bytes {
        let (what, limit) = ("content", max_bytes);
        return Err(Error::TooLarge { what, limit });
    }
    for entry in entries {
        let entry = entry?;
        let path = path_of(&entry);
        let digest = path.strip_prefix(BLOBS).and_then(|hex| hex.parse().ok());
        let found = digest.and_then(|digest: Digest| awaited.remove_entry(&digest));
        let (digest, size) = found.ok_or(Error::Added(path))?;
        if entry.size() != size {
            return Err(Error::Changed(digest));
        }
        let bytes = bytes_of(entry, "largest file", MAX_BLOB_BYTES)?;
        if Digest::of(&bytes) != digest {
            return Err(Error::Changed(digest));
        }
        on_blob(digest, &bytes)?;
    }
    if let Some(digest) = awaited.keys().next() {
        return Err(Error::Missing(format!("{BLOBS}{digest}")));
    }
    require_end(archive.into_inner())?;
    Ok(Verified { index, keys })
}

fn parse(json: &[u8]) -> Result<Index, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    match serde_json::from_slice::<Versioned>(json)?.format {
        FORMAT => Ok(serde_json::from_slice(json)?),
        other => Err(Error::Format(other)),
    }
}

fn path_of(entry: &tar::Entry<'_, impl Read>) -> String {
    String::from_utf8_lossy(&entry.path_bytes()).into_owned()
}

/// Memory grows with the bytes that arrive, not with the size that is claimed.
fn bytes_of(
    mut entry: tar::Entry<'_, impl Read>,
    what: &'static str,
    limit: u64,
) -> Result<Vec<u8>, Error> {
    if !entry.header().entry_type().is_file() {
        return Err(Error::Added(path_of(&entry)));
    }
    if entry.size() > limit {
        return Err(Error::TooLarge { what, limit });
    }
    let mut bytes = Vec::new();
    if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
        return Err(cut());
    }
    Ok(bytes)
}

/// A tar file ends with two empty blocks, of which the library has read one.
fn require_end(rest: impl Read) -> Result<(), Error> {
    let mut padding = Vec::new();
    let length = rest.take(MAX_PADDING_BYTES).read_to_end(&mut padding)?;
    if length as u64 == MAX_PADDING_BYTES || padding.iter().any(|byte| *byte != 0) {
        return Err(Error::Added("data after its end".to_owned()));
    }
    (length >= TAR_BLOCK).then_some(()).ok_or_else(cut)
}

fn cut() -> Error {
    io::Error::from(io::ErrorKind::UnexpectedEof).into()
}
