//! A job's log on its way to standard output.

use std::io::{IsTerminal, stdout};

use anyhow::Result;
use serde_json::json;
use skillyard_api::Job;
use skillyard_client::Chunks;

use crate::{printer::Printer, text::escape};

pub(super) struct Log<'a> {
    printer: &'a Printer,
    is_terminal: bool,
    offset: u64,
    /// For `--json` all of it; for a terminal, a character that has not arrived whole.
    held: Vec<u8>,
}

impl<'a> Log<'a> {
    pub(super) fn new(printer: &'a Printer) -> Self {
        Self {
            printer,
            is_terminal: stdout().is_terminal(),
            offset: 0,
            held: Vec::new(),
        }
    }

    /// How many bytes it has read.
    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) async fn read(&mut self, stream: &mut Chunks) -> Result<()> {
        while let Some(chunk) = stream.chunk().await? {
            self.offset += chunk.len() as u64;
            if self.printer.is_json() {
                self.held.extend(chunk);
                continue;
            }
            if self.is_terminal {
                self.held.extend(chunk);
                self.printer.bytes(take_safe(&mut self.held).as_bytes());
            } else {
                self.printer.bytes(&chunk);
            }
            // Flushes, so that a line without an end is seen.
            self.printer.finish()?;
        }
        Ok(())
    }

    /// With `--json`, prints the job with its log.
    pub(super) fn close(self, job: &Job) {
        let mut document = json!(job);
        document["log"] = String::from_utf8_lossy(&self.held).into();
        self.printer.json(&document);
    }
}

/// Takes the whole characters out of `bytes`, escaped. Carriage returns stay, for progress bars.
fn take_safe(bytes: &mut Vec<u8>) -> String {
    let last = bytes.utf8_chunks().last().map(|chunk| chunk.invalid());
    let unfinished = last
        .filter(|end| str::from_utf8(end).is_err_and(|error| error.error_len().is_none()))
        .map_or(0, <[u8]>::len);
    let whole: Vec<u8> = bytes.drain(..bytes.len() - unfinished).collect();
    let mut safe = String::new();
    for line in String::from_utf8_lossy(&whole).split_inclusive(['\n', '\r']) {
        let text = line.trim_end_matches(['\n', '\r']);
        safe += &escape(text);
        safe += &line[text.len()..];
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_the_same_safe_text_wherever_the_log_is_cut() {
        let log = ["潮\x1b[2J\u{9b}\r\n".as_bytes(), b"\xff."].concat();
        for cut in 0..log.len() {
            let mut held = log[..cut].to_vec();
            let first = take_safe(&mut held);
            held.extend(&log[cut..]);
            assert_eq!(
                first + &take_safe(&mut held),
                "潮\\u{1b}[2J\\u{9b}\r\n\u{fffd}."
            );
        }
    }
}
