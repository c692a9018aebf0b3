//! A log that a kubelet never rotates, since the API serves only a log's newest file.

use std::{collections::VecDeque, io::Write};

/// A kubelet rotates at 10 MiB by default.
const ROOM: usize = 8 << 20;
/// What a container runtime stores with each line.
const LINE_COST: usize = 48;
const TAIL_BYTES: usize = 16 << 10;

/// Passes on the start as it comes, and the end at the end.
pub(super) struct Log<W> {
    out: W,
    cost: usize,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl<W: Write> Log<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            cost: 0,
            tail: VecDeque::new(),
            dropped: 0,
        }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        if self.cost < ROOM {
            let lines = bytes.iter().filter(|byte| **byte == b'\n').count();
            self.cost += bytes.len() + lines * LINE_COST;
            return self.print(bytes);
        }
        self.tail.extend(bytes);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn finish(&mut self) {
        if self.dropped > 0 {
            let notice = format!("\n[{} bytes of the log are left out]\n", self.dropped);
            self.print(notice.as_bytes());
        }
        let tail = Vec::from(std::mem::take(&mut self.tail));
        self.print(&tail);
    }

    /// A log that cannot be written must not stop the command.
    fn print(&mut self, bytes: &[u8]) {
        let _ = self.out.write_all(bytes).and_then(|()| self.out.flush());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_lines_stay_below_rotation_and_the_end_is_kept() {
        let mut log = Log::new(Vec::new());
        (0..100).for_each(|_| log.add(&[b'\n'; 8192]));
        log.add(b"score: 1");
        log.finish();
        assert!(log.out.len() * (1 + LINE_COST) < 10 << 20);
        let text = String::from_utf8(log.out).unwrap();
        assert!(text.contains("left out") && text.ends_with("score: 1"));
    }
}
