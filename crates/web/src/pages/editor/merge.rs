//! Putting two people's changes together, so that neither loses any.

use std::collections::BTreeSet;

use bytes::Bytes;
use similar::TextMerge;
use skillyard_skill::{FileEntry, Package, as_text};

use super::work::File;

const YOURS: &str = "yours";
const THEIRS: &str = "theirs";

type Side<'a> = Option<(&'a FileEntry, &'a Bytes)>;

fn side<'a>(package: Option<&'a Package>, path: &str) -> Side<'a> {
    package?.manifest().get(path).zip(package?.file(path))
}

/// The files of work that starts from `theirs`. Where both changed a line, both stand between
/// markers. Blocks.
pub(super) fn merge(before: Option<&Package>, yours: &Package, theirs: &Package) -> Vec<File> {
    let paths = yours
        .iter()
        .chain(theirs.iter())
        .map(|(file, _)| file.path.as_str());
    let mut files = Vec::new();
    for path in paths.collect::<BTreeSet<_>>() {
        let [before, yours, theirs] = [before, Some(yours), Some(theirs)].map(|it| side(it, path));
        let keep_yours = || yours.map(|(file, bytes)| File::given(path, bytes, file.executable));
        let keep_theirs = || theirs.map(|(file, _)| File::stored(file));
        match (yours, theirs) {
            _ if yours == before || yours == theirs => files.extend(keep_theirs()),
            _ if theirs == before => files.extend(keep_yours()),
            // One removed what the other changed.
            (None, _) | (_, None) => files.extend(keep_yours().or_else(keep_theirs)),
            (Some((own, yours)), Some((other, theirs))) => {
                let old = before
                    .and_then(|(_, bytes)| as_text(bytes))
                    .unwrap_or_default();
                let Some((yours, theirs)) = as_text(yours).zip(as_text(theirs)) else {
                    files.extend(keep_theirs());
                    files.push(File::given(
                        format!("{path}.{YOURS}"),
                        yours,
                        own.executable,
                    ));
                    continue;
                };
                let merged = TextMerge::from_lines(old, yours, theirs)
                    .labels("before", YOURS, THEIRS)
                    .to_string();
                let kept_mode = before.is_some_and(|(file, _)| file.executable == own.executable);
                let executable = if kept_mode {
                    other.executable
                } else {
                    own.executable
                };
                files.push(File::given(path, merged.as_bytes(), executable));
            }
        }
    }
    files
}

/// Says where a marker of a merge is left, if one is.
pub(super) fn unresolved(package: &Package) -> Option<String> {
    let markers = [format!("<<<<<<< {YOURS}"), format!(">>>>>>> {THEIRS}")];
    package.iter().find_map(|(file, bytes)| {
        let line = as_text(bytes)?.lines().position(|line| markers.iter().any(|it| it == line))?;
        Some(format!(
            "`{}` line {} still has both your text and theirs; keep what is right, and remove the markers",
            file.path,
            line + 1
        ))
    })
}
