//! The export format: a zstd-compressed tar file of `index.json`, `seal.json` and `blobs/SHA256`.
//!
//! The seal signs the index, and the index names every blob by its hash, so one key vouches for
//! every byte.

mod index;
mod read;
mod seal;
mod write;

use std::io;

pub use index::{Index, Item, Origin, Recall, Section, Version};
pub use read::{Verified, read};
pub use seal::Seal;
use skillyard_skill::Digest;
pub use write::Piece;

pub const MEDIA_TYPE: &str = "application/vnd.skillyard.export.v1.tar+zstd";
pub const FORMAT: u32 = 1;

const MAX_INDEX_BYTES: u64 = 256 << 20;

const INDEX: &str = "index.json";
const SEAL: &str = "seal.json";
const BLOBS: &str = "blobs/";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the archive is cut short or damaged: {0}")]
    Io(#[from] io::Error),
    #[error("the archive's index or seal is not valid: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the archive has format {0}, and this program reads format {FORMAT}")]
    Format(u32),
    #[error("the archive's {what} is over the limit of {limit} bytes; export one scope at a time")]
    TooLarge { what: &'static str, limit: u64 },
    #[error("the archive lacks `{0}`")]
    Missing(String),
    #[error("the archive holds `{0}`, which does not belong there")]
    Added(String),
    #[error("the archive's blob {0} has been changed")]
    Changed(Digest),
    #[error("the archive's index is not valid: `{name}` {fault}")]
    Index { name: String, fault: &'static str },
    #[error("the archive's signatures do not hold: {0}")]
    Signature(#[from] skillyard_signing::Error),
    #[error("the archive's index has been changed since it was signed")]
    IndexChanged,
}
