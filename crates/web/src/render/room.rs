//! How much of users' text one page takes. A line becomes a row and a hidden character a mark, so
//! bytes alone would not bound the page.

use skillyard_page::is_hidden;

const MAX_LINES: usize = 20_000;
const MARK_BYTES: usize = 32;
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 10;

pub(crate) struct Room {
    lines: usize,
    bytes: usize,
}

impl Room {
    pub fn of(bytes: usize) -> Self {
        Self {
            lines: MAX_LINES,
            bytes,
        }
    }

    /// None if the line does not fit.
    pub fn take(&mut self, line: &str) -> Option<()> {
        let marks = line.chars().filter(|&c| c != '\t' && is_hidden(c)).count();
        self.bytes = self.bytes.checked_sub(line.len() + marks * MARK_BYTES)?;
        self.lines = self.lines.checked_sub(1)?;
        Some(())
    }
}

/// Whether one file is small enough to show.
pub(crate) fn fits(text: &str) -> bool {
    let mut room = Room::of(MAX_FILE_BYTES as usize);
    // Markdown ends a line at a lone carriage return too, and that counts as a mark.
    text.lines().all(|line| room.take(line).is_some())
}
