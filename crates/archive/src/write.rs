//! Writing an archive piece by piece, so that memory follows a piece and not the whole.

use std::io::{self, Write};

use skillyard_skill::Digest;

use crate::{BLOBS, Error, INDEX, MAX_INDEX_BYTES, SEAL, Seal};

pub(crate) const TAR_BLOCK: usize = 512;
const COMPRESSION_LEVEL: i32 = 3;

/// One zstd frame of whole tar entries. An archive is an opening, any blobs, and a closing.
#[derive(Default)]
pub struct Piece(Vec<u8>);

impl Piece {
    /// `index` is the JSON that the seal signs.
    pub fn opening(index: &[u8], seal: Option<&Seal>) -> Result<Self, Error> {
        if index.len() as u64 > MAX_INDEX_BYTES {
            let (what, limit) = ("index", MAX_INDEX_BYTES);
            return Err(Error::TooLarge { what, limit });
        }
        let mut piece = Self::default();
        piece.add(INDEX, index)?;
        piece.add(SEAL, &serde_json::to_vec(&seal)?)?;
        Ok(piece)
    }

    pub fn add_blob(&mut self, digest: Digest, bytes: &[u8]) -> io::Result<()> {
        self.add(&format!("{BLOBS}{digest}"), bytes)
    }

    pub fn closing() -> Self {
        Self(vec![0; 2 * TAR_BLOCK])
    }

    pub fn compress(self) -> io::Result<Vec<u8>> {
        let mut encoder = zstd::Encoder::new(Vec::new(), COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        encoder.write_all(&self.0)?;
        encoder.finish()
    }

    /// Not through `tar::Builder`, which ends the archive when it is dropped.
    fn add(&mut self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let mut header = tar::Header::new_ustar();
        header.set_path(path)?;
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_cksum();
        self.0.extend(header.as_bytes());
        self.0.extend(bytes);
        self.0.resize(self.0.len().next_multiple_of(TAR_BLOCK), 0);
        Ok(())
    }
}
