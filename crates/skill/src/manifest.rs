//! A version: the sorted list of its files, and the id that follows from it.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::fold;
use crate::{Digest, Refusal, SkillPath, VersionId};

/// The first line of the canonical encoding. A new layout needs a new line.
const FORMAT: &str = "skillyard-manifest-v1\n";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileEntry {
    pub path: SkillPath,
    pub sha256: Digest,
    pub size: u64,
    pub executable: bool,
}

/// Files that can all exist together on any file system, sorted by path. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    id: VersionId,
    files: Arc<[FileEntry]>,
}

impl Manifest {
    pub fn new(mut files: Vec<FileEntry>) -> Result<Self, Refusal> {
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        refuse_clashes(&files)?;
        let id = VersionId::from_digest(Digest::of(encode(&files).as_bytes()));
        Ok(Self {
            id,
            files: files.into(),
        })
    }

    pub fn id(&self) -> VersionId {
        self.id
    }

    pub fn files(&self) -> &[FileEntry] {
        &self.files
    }

    pub fn python_files(&self) -> impl Iterator<Item = &FileEntry> {
        self.files().iter().filter(|file| file.path.is_python())
    }

    pub fn get(&self, path: &str) -> Option<&FileEntry> {
        self.files.get(self.position(path)?)
    }

    /// Saturates, since sizes may be a client's claim.
    pub fn total_size(&self) -> u64 {
        self.files
            .iter()
            .fold(0, |total, file| total.saturating_add(file.size))
    }

    /// The index of `path` in [`Self::files`].
    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
    }
}

/// One line a file. It is unambiguous because a path comes last and holds no line break.
fn encode(files: &[FileEntry]) -> String {
    let mut text = String::with_capacity(FORMAT.len() + files.len() * 112);
    text.push_str(FORMAT);
    for file in files {
        let mode = if file.executable { 755 } else { 644 };
        // Writing to a `String` cannot fail.
        let _ = writeln!(text, "{} {} {mode} {}", file.sha256, file.size, file.path);
    }
    text
}

fn refuse_clashes(files: &[FileEntry]) -> Result<(), Refusal> {
    let mut seen = HashMap::with_capacity(files.len());
    for file in files {
        let path = file.path.as_str();
        let folders = path.match_indices('/').map(|(at, _)| (&path[..at], false));
        for (spelling, is_file) in folders.chain([(path, true)]) {
            let Some((other, other_is_file)) = seen.insert(fold(spelling), (spelling, is_file))
            else {
                continue;
            };
            let cause = if other != spelling {
                format!("differs from `{other}` only by letter case or Unicode form")
            } else if is_file && other_is_file {
                "appears twice".to_owned()
            } else if is_file || other_is_file {
                "is both a file and a folder".to_owned()
            } else {
                continue;
            };
            return Err(Refusal::new(spelling, "path_clash", cause));
        }
    }
    Ok(())
}

impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.files().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Manifest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
