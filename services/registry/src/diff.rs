//! What differs between two versions.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    time::{Duration, Instant},
};

use bytes::Bytes;
use similar::TextDiff;
use skillyard_api::{Diff, FileDiff, FileStatus};
use skillyard_background as background;
use skillyard_catalog::Content;
use skillyard_platform::{Authorized, rights::Right};
use skillyard_skill::{FileEntry, SkillPath};

use crate::{Registry, error::Result, recall::require_readable};

/// Past this a diff is still right, but may not be the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// Its first line is short, and ends before its first NUL.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

type Sides<T> = [Option<T>; 2];

impl Registry {
    /// No version counts as one with no files.
    pub(crate) async fn diff(
        &self,
        caller: &Authorized<impl Right>,
        from: Option<&Content>,
        to: Option<&Content>,
    ) -> Result<Diff> {
        for content in [from, to].into_iter().flatten() {
            require_readable(caller, content.id).await?;
        }
        let mut pairs: BTreeMap<&SkillPath, Sides<&FileEntry>> = BTreeMap::new();
        for (side, content) in [from, to].into_iter().enumerate() {
            for file in content
                .into_iter()
                .flat_map(|content| content.files.files())
            {
                pairs.entry(&file.path).or_default()[side] = Some(file);
            }
        }
        pairs.retain(|_, [old, new]| old != new);

        let fetched = self
            .files(caller, pairs.values().flatten().flatten().copied())
            .await?;
        let mut changed = Vec::new();
        for (path, [old, new]) in pairs {
            let read = |file: Option<&FileEntry>| {
                file.map(|file| Ok((fetched.get(file)?, file.executable)))
                    .transpose()
            };
            let sides: Result<_> = read(old).and_then(|old| Ok([old, read(new)?]));
            changed.push((path.clone(), sides?));
        }
        let files = background::run(move || {
            let deadline = Instant::now() + SEARCH_TIME;
            changed
                .into_iter()
                .map(|(path, sides)| compare(path, sides, deadline))
                .collect()
        });
        Ok(Diff {
            from: from.map(|from| from.id),
            to: to.map(|to| to.id),
            files: files.await?,
        })
    }
}

fn compare(path: SkillPath, [old, new]: Sides<(Bytes, bool)>, deadline: Instant) -> FileDiff {
    let status = match (&old, &new) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Removed,
        _ => FileStatus::Modified,
    };
    let (old_bytes, was_executable) = old.unwrap_or_default();
    let executable = new
        .as_ref()
        .map(|&(_, is)| is)
        .filter(|&is| is != was_executable);
    let (new_bytes, _) = new.unwrap_or_default();
    let patch = readable(&old_bytes)
        .zip(readable(&new_bytes))
        .map(|(old, new)| unified(&old, &new, deadline));
    FileDiff {
        path,
        status,
        executable,
        patch,
    }
}

/// Only a line feed ends a line, as in git. The library's own patch ends one at a lone carriage
/// return too, and so puts added code inside what reads as an unchanged or a removed line.
fn unified(old: &str, new: &str, deadline: Instant) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::configure()
        .deadline(deadline)
        .diff_slices(&old, &new);
    let mut patch = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        patch += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            patch += &format!("{}{}", change.tag(), change.value());
            if !patch.ends_with('\n') {
                patch += "\n\\ No newline at end of file\n";
            }
        }
    }
    patch
}

/// A shell runs a script that has stray bytes in it, so a reviewer must see that too. Only a file
/// that begins as a binary does is left out.
fn readable(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if bytes
        .iter()
        .take(80)
        .take_while(|&&byte| byte != b'\n')
        .any(|&byte| byte == 0)
        || bytes.starts_with(PNG)
    {
        return None;
    }
    let escaped = |_| {
        bytes
            .utf8_chunks()
            .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
            .collect()
    };
    Some(str::from_utf8(bytes).map_or_else(escaped, Cow::Borrowed))
}
