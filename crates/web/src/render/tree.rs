//! A version's files, as a tree.

use skillyard_skill::{DOCUMENT, FileEntry, Manifest};

/// A tree as the steps of a walk through it.
pub(crate) enum Step<'a> {
    Enter { folder: &'a str, is_open: bool },
    File(&'a FileEntry),
    Leave,
}

/// In a larger tree, only the folders above the current file start open.
const MAX_UNFOLDED: usize = 24;

/// The recipe first, and in each folder its files before its folders.
pub(crate) fn walk<'a>(files: &'a Manifest, current: &str) -> Vec<Step<'a>> {
    let folders = |file: &'a FileEntry| {
        let mut segments: Vec<_> = file.path.segments().collect();
        segments.pop();
        segments
    };
    let mut sorted: Vec<_> = files
        .files()
        .iter()
        .map(|file| (folders(file), file))
        .collect();
    sorted.sort_by(|(a, one), (b, other)| {
        let is_later = |file: &FileEntry| file.path.as_str() != DOCUMENT;
        (a, is_later(one)).cmp(&(b, is_later(other)))
    });
    let (mut steps, mut open) = (Vec::new(), Vec::new());
    for (folders, file) in sorted {
        while !folders.starts_with(&open) {
            open.pop();
            steps.push(Step::Leave);
        }
        for &folder in &folders[open.len()..] {
            open.push(folder);
            let is_open = files.files().len() <= MAX_UNFOLDED
                || current.starts_with(&format!("{}/", open.join("/")));
            steps.push(Step::Enter { folder, is_open });
        }
        steps.push(Step::File(file));
    }
    steps.extend(open.iter().map(|_| Step::Leave));
    steps
}

pub(crate) fn is_at(file: &FileEntry, path: &str) -> bool {
    file.path.as_str() == path
}
