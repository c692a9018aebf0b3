//! The one reader. Folders, archives and uploads all become a [`tree::Tree`], and the same rules
//! find the skills in it. It never rewrites a byte.

mod archive;
mod discover;
mod disk;
mod fix;
mod gather;
mod listing;
mod memory;
mod reader;
mod report;
mod tree;

use std::path::{Path, PathBuf};

use bytes::Bytes;
use rayon::prelude::*;

pub use fix::fix;
pub use report::{Found, Report};

use crate::limits::MIB;
use crate::{Limits, Refusal};
use memory::{Memory, Node};
use reader::Reader;

/// The most files and folders that one archive or upload may list.
pub const MAX_ARCHIVE_ENTRIES: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub limits: Limits,
    /// Store a copy of a link's target, if that lies inside the input.
    pub follow_links: bool,
    /// Take a skill that fails the compile gate, as a draft may.
    pub allow_broken_kernel: bool,
    /// Refuse whatever has a warning.
    pub strict: bool,
    /// The most that one archive may hold, packed or unpacked.
    pub max_archive_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            follow_links: false,
            allow_broken_kernel: false,
            strict: false,
            max_archive_bytes: 256 * MIB,
        }
    }
}

/// Reads folders, archives and Markdown files. A path to a `SKILL.md` means its folder.
pub fn read_paths(paths: &[PathBuf], options: &Options) -> Report {
    Report::settle(
        paths
            .par_iter()
            .map(|path| disk::read(path, options))
            .collect(),
    )
}

/// Reads a zip or a gzipped tar. `fallback_name` names a skill at its root that declares no name.
pub fn read_archive(archive: Bytes, fallback_name: &str, options: &Options) -> Report {
    Report::settle(vec![archive::read(
        archive,
        Path::new(fallback_name),
        fallback_name,
        options,
    )])
}

/// What a skill that declares no name is called, if it comes in a file of this name.
pub fn name_in(file: &str) -> &str {
    discover::markdown_stem(file).unwrap_or_else(|| archive::stem(file))
}

/// Reads `(path, bytes, executable)` triples by the rules of a folder named `fallback_name`.
pub fn read_files(
    files: Vec<(String, Bytes, bool)>,
    fallback_name: &str,
    options: &Options,
) -> Report {
    let mut tree = Memory::default();
    let built: Result<(), Refusal> = files.into_iter().try_for_each(|(path, bytes, executable)| {
        tree.insert(path.as_bytes(), Node::loaded(bytes, executable))
    });
    let report = match built {
        Ok(()) => Reader::unnamed(&tree, Path::new(""), fallback_name, options).read(),
        Err(refusal) => refusal.into(),
    };
    Report::settle(vec![report])
}
