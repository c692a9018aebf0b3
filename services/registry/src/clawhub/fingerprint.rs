//! The hash by which the client names a folder.

use feruca::{Collator, Tailoring};
use skillyard_skill::{Digest, FileEntry};

/// The paths are in the order of JavaScript's `localeCompare`: Unicode's root collation, in which
/// punctuation counts.
pub(super) fn of<'a>(files: impl IntoIterator<Item = &'a FileEntry>) -> Digest {
    let mut files: Vec<_> = files.into_iter().collect();
    let (skips_punctuation, breaks_ties) = (false, true);
    let mut collator = Collator::new(Tailoring::default(), skips_punctuation, breaks_ties);
    files.sort_by(|a, b| collator.collate(a.path.as_str(), b.path.as_str()));
    let line = |file: &FileEntry| format!("{}:{}", file.path.as_str(), file.sha256);
    let lines: Vec<_> = files.into_iter().map(line).collect();
    Digest::of(lines.join("\n").as_bytes())
}
