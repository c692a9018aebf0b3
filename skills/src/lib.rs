//! The built-in skills: the folders beside this crate's `src`, embedded in the binary.

use bytes::Bytes;
use skillyard_skill::{
    Refusal,
    intake::{self, Options, Report},
};

macro_rules! embed {
    ($path:literal) => {
        (
            $path,
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path)),
        )
    };
}

const FILES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The skills and collections, read by the same rules as a user's folder. Embedding keeps no exec bits.
pub fn library() -> Result<Report, Refusal> {
    let files = FILES
        .iter()
        .map(|&(path, bytes)| (path.to_owned(), Bytes::from_static(bytes), false));
    let mut report = intake::read_files(files.collect(), "builtin", &Options::default());
    report.refused.pop().map_or(Ok(report), Err)
}
