//! The human form of what several commands print.

use std::fmt::Display;

use serde::Serialize;
use skillyard_api::{Comment, Diff, FileStatus, Issued, Outcome};
use skillyard_domain::{TokenKind, UserId};

use crate::{
    printer::{BOLD, CYAN, GREEN, PLAIN, Printer, RED},
    text::{reveal, when},
};

/// `pdf@3`, or `pdf` where the outcome is about no version.
pub(crate) fn versioned(outcome: &Outcome) -> String {
    match outcome.number {
        Some(number) => format!("{}@{number}", outcome.name),
        None => outcome.name.to_string(),
    }
}

pub(crate) fn author(user: &UserId, kind: TokenKind) -> String {
    match kind {
        TokenKind::Human | TokenKind::Login | TokenKind::Service | TokenKind::Scim => {
            user.to_string()
        }
        TokenKind::Mirror => "a mirror's sync".to_owned(),
        TokenKind::Agent => format!("{user} (agent)"),
    }
}

pub(crate) fn how_to_approve(id: &str) -> String {
    format!("Nothing changes until an administrator runs `skillyard proposal approve {id}`")
}

/// A labelled value on a line of its own.
pub(crate) fn field(printer: &Printer, label: &str, value: impl Display) {
    printer.line(format_args!("{:<13}{value}", format!("{label}:")));
}

/// A new secret, alone on stdout so that `$(…)` captures it.
pub(crate) fn issued(printer: &Printer, issued: &Issued, what: impl Display) {
    printer.json(issued);
    // It is empty if the person confirmed in a browser, which alone gets to see it.
    if issued.token.is_empty() {
        return printer.note(format_args!(
            "created {what}; the token was shown in the browser, and only there"
        ));
    }
    printer.note(format_args!(
        "created {what}; the token is shown only this once"
    ));
    printer.line(&issued.token);
}

/// A list as a table, or `if_empty` as a note.
pub(crate) fn list<const N: usize>(
    printer: &Printer,
    document: &impl Serialize,
    header: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    if_empty: &str,
) {
    printer.json(document);
    if rows.len() == 0 {
        printer.note(if_empty);
    } else {
        printer.table(header, rows);
    }
}

/// The lines of a comment. Its text is marked, so that it cannot pass for other output.
pub(crate) fn comment(comment: &Comment) -> impl Iterator<Item = String> {
    let by = author(&comment.author, comment.author_kind);
    let text = comment
        .text
        .lines()
        .map(|line| format!("  > {}", reveal(line)));
    std::iter::once(format!("{by} wrote on {}:", when(comment.created_at))).chain(text)
}

/// A unified diff, with git's file headers and with hidden characters spelled out.
pub(crate) fn diff(printer: &Printer, diff: &Diff) {
    for file in &diff.files {
        let path = reveal(file.path.as_str());
        let side = |prefix, absent_if| {
            if file.status == absent_if {
                "/dev/null".to_owned()
            } else {
                format!("{prefix}/{path}")
            }
        };
        printer.styled(BOLD, format_args!("diff a/{path} b/{path}"));
        if let Some(executable) = file.executable {
            printer.styled(
                BOLD,
                if executable {
                    "now executable"
                } else {
                    "no longer executable"
                },
            );
        }
        printer.styled(BOLD, format_args!("--- {}", side("a", FileStatus::Added)));
        printer.styled(BOLD, format_args!("+++ {}", side("b", FileStatus::Removed)));
        let Some(patch) = &file.patch else {
            printer.line("(not text, so the change is not shown)");
            continue;
        };
        // A carriage return stays, and is shown: it may be the whole change.
        for line in patch.split_terminator('\n') {
            let style = match line.bytes().next() {
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                Some(b'@') => CYAN,
                _ => PLAIN,
            };
            printer.styled(style, reveal(line));
        }
    }
}
