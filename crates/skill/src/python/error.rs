//! What the gate reports.

use std::cell::OnceCell;
use std::fmt::Display;

use ruff_text_size::Ranged;

use crate::text::printable_within;

/// Messages quote names from the file, which can be of any length.
const MAX_MESSAGE_CHARS: usize = 200;

/// Why CPython would refuse a file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message} (line {line})")]
pub struct SyntaxError {
    /// The line of the fault, from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

impl SyntaxError {
    pub(super) fn new(line: usize, message: impl Display) -> Self {
        let message = printable_within(&message.to_string(), MAX_MESSAGE_CHARS);
        Self { line, message }
    }

    pub(super) fn whole_file(message: impl Display) -> Self {
        Self::new(1, message)
    }

    /// An error at a byte of `text`, whose lines end in `\n`.
    pub(super) fn at(text: &[u8], offset: usize, message: impl Display) -> Self {
        let breaks = text.iter().take(offset).filter(|&&byte| byte == b'\n');
        Self::new(breaks.count() + 1, message)
    }
}

/// An error whose line has not been counted yet.
pub(super) struct Fault {
    offset: usize,
    message: String,
}

impl Fault {
    pub(super) fn new(node: impl Ranged, message: impl Display) -> Self {
        Self {
            offset: node.start().to_usize(),
            message: message.to_string(),
        }
    }

    pub(super) fn locate(self, text: &[u8]) -> SyntaxError {
        // A fault at the end of the file belongs to its last line, not to one after it.
        let offset = self.offset.min(text.len().saturating_sub(1));
        SyntaxError::at(text, offset, self.message)
    }
}

/// Keeps the first fault of a walk, since Ruff's visitors cannot return one.
#[derive(Default)]
pub(super) struct FirstFault(OnceCell<Fault>);

impl FirstFault {
    pub(super) fn report(&self, node: impl Ranged, message: impl Display) {
        self.0.get_or_init(|| Fault::new(node, message));
    }

    pub(super) fn into_result(self) -> Result<(), Fault> {
        self.0.into_inner().map_or(Ok(()), Err)
    }
}
