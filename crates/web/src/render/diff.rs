//! A diff for a reviewer: code first, and nothing hidden.

use skillyard_api::{Diff, FileDiff, FileStatus};
use skillyard_skill::CodeReason;

use super::{Highlighter, highlight::extension, room::Room};
use crate::words::{Badge, badge};

const MAX_BYTES: usize = 2 << 20;

pub(crate) struct File {
    pub path: String,
    pub badges: Vec<Badge>,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<Line>,
    pub is_binary: bool,
    /// The page had no room for all its lines.
    pub is_cut: bool,
}

pub(crate) struct Line {
    pub class: &'static str,
    pub old: Option<u64>,
    pub new: Option<u64>,
    pub sign: &'static str,
    pub html: String,
    pub ends_in_return: bool,
}

/// Renders the diffs of one page, within that page's limits. Blocks.
pub(crate) struct Renderer {
    highlighter: Highlighter,
    room: Room,
}

impl Renderer {
    pub fn new() -> Self {
        Self {
            highlighter: Highlighter::new(),
            room: Room::of(MAX_BYTES),
        }
    }

    pub fn files(&mut self, diff: &Diff, code: &[CodeReason]) -> Vec<File> {
        let is_code = |file: &FileDiff| code.iter().any(|it| it.path == file.path.as_str());
        let mut files: Vec<_> = diff
            .files
            .iter()
            .map(|file| (is_code(file), file))
            .collect();
        files.sort_by_key(|(is_code, _)| !is_code);
        files
            .into_iter()
            .map(|(is_code, file)| self.file(file, is_code))
            .collect()
    }

    fn file(&mut self, diff: &FileDiff, is_code: bool) -> File {
        let status = match diff.status {
            FileStatus::Added => Some(badge("good", "added")),
            FileStatus::Removed => Some(badge("bad", "removed")),
            FileStatus::Modified => None,
        };
        let mode = diff.executable.map(|is| {
            badge(
                "warn",
                if is {
                    "executable"
                } else {
                    "no longer executable"
                },
            )
        });
        // A hunk may begin inside a string, and code must never be coloured as if it were one.
        let is_whole = diff.status == FileStatus::Added;
        self.highlighter.start(if is_whole {
            extension(diff.path.as_str())
        } else {
            ""
        });

        // Not `lines`, which would swallow a carriage return.
        let patch = || {
            diff.patch
                .iter()
                .flat_map(|patch| patch.split_terminator('\n'))
        };
        let mut numbers = (0, 0);
        let lines: Vec<_> = patch()
            .map_while(|text| self.line(text, &mut numbers))
            .collect();
        let badges = [is_code.then(|| badge("info", "code")), status, mode];
        File {
            path: diff.path.to_string(),
            badges: badges.into_iter().flatten().collect(),
            added: patch().filter(|line| line.starts_with('+')).count(),
            removed: patch().filter(|line| line.starts_with('-')).count(),
            is_binary: diff.patch.is_none(),
            is_cut: lines.len() < patch().count(),
            lines,
        }
    }

    /// None once the page is full. `numbers` are those of the next old and new line.
    fn line(&mut self, text: &str, numbers: &mut (u64, u64)) -> Option<Line> {
        let bare = text.strip_suffix('\r').unwrap_or(text);
        self.room.take(bare)?;
        let (class, sign, in_old, in_new) = match text.as_bytes().first() {
            Some(b'+') => ("added", "+", false, true),
            Some(b'-') => ("removed", "−", true, false),
            Some(b' ') => ("same", "", true, true),
            _ => ("hunk", "", false, false),
        };
        let take = |number: &mut u64| std::mem::replace(number, *number + 1);
        let (old, new) = (
            in_old.then(|| take(&mut numbers.0)),
            in_new.then(|| take(&mut numbers.1)),
        );
        let html = if class == "hunk" {
            *numbers = starts(text).unwrap_or(*numbers);
            crate::words::Prose::revealed(bare)
        } else {
            self.highlighter.line(&bare[1..])
        };
        Some(Line {
            class,
            old,
            new,
            sign,
            html,
            ends_in_return: bare.len() < text.len(),
        })
    }
}

/// From `@@ -3,4 +3,5 @@`.
fn starts(header: &str) -> Option<(u64, u64)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    start(old).zip(start(new))
}
