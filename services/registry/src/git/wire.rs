//! The lines of git's protocol 0, which every git falls back to. The fuzzers build this file alone.

use std::{
    fmt::Display,
    io::{self, Read},
};

use flate2::read::GzDecoder;
use gix_hash::ObjectId;
use gix_packetline::{
    Channel, PacketLineRef,
    blocking_io::encode::{band_to_write, error_to_write, flush_to_write, text_to_write},
    decode::{self, Stream},
};

/// As sent, and again unpacked. Room for 40,000 `have` lines in one round.
pub(super) const MAX_REQUEST_BYTES: usize = 2 << 20;
const MAX_BAND_BYTES: usize = 65515;
const BRANCH: &str = "refs/heads/main";
const MOVED: &str = "the skills have changed, and that commit is no longer served; fetch again";

#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("the request is over the limit of {MAX_REQUEST_BYTES} bytes")]
    TooLarge,
    #[error("the body is not a fetch in git's protocol 0")]
    Malformed,
}

/// One round of a fetch.
#[derive(Default)]
pub(super) struct Fetch {
    wants: Vec<ObjectId>,
    framing: Framing,
    deepens: bool,
    has_commits: bool,
    is_done: bool,
}

/// How the client takes a pack.
#[derive(Default, Clone, Copy)]
pub(super) enum Framing {
    #[default]
    Bare,
    SideBand,
}

pub(super) fn advertisement(commit: ObjectId) -> io::Result<Vec<u8>> {
    // Without `no-progress` on offer, git ignores its own `--quiet`.
    let offers =
        format!("side-band-64k shallow no-progress symref=HEAD:{BRANCH} object-format=sha1");
    let mut out = Vec::new();
    text_to_write(b"# service=git-upload-pack", &mut out)?;
    flush_to_write(&mut out)?;
    text_to_write(format!("{commit} HEAD\0{offers}").as_bytes(), &mut out)?;
    text_to_write(format!("{commit} {BRANCH}").as_bytes(), &mut out)?;
    flush_to_write(&mut out)?;
    Ok(out)
}

impl Fetch {
    pub fn read(body: &[u8], is_gzip: bool) -> Result<Self, RequestError> {
        if !is_gzip {
            return Self::parse(body).ok_or(RequestError::Malformed);
        }
        let mut plain = Vec::new();
        let mut bounded = GzDecoder::new(body).take(MAX_REQUEST_BYTES as u64 + 1);
        let length = bounded.read_to_end(&mut plain);
        if length.map_err(|_| RequestError::Malformed)? > MAX_REQUEST_BYTES {
            return Err(RequestError::TooLarge);
        }
        Self::read(&plain, false)
    }

    fn parse(mut rest: &[u8]) -> Option<Self> {
        let mut fetch = Self::default();
        while !rest.is_empty() {
            let Stream::Complete {
                line,
                bytes_consumed,
            } = decode::streaming(rest).ok()?
            else {
                return None;
            };
            rest = rest.get(bytes_consumed..)?;
            match line {
                PacketLineRef::Data(line) => fetch.take(str::from_utf8(line).ok()?)?,
                PacketLineRef::Flush => {}
                _ => return None,
            }
        }
        Some(fetch)
    }

    fn take(&mut self, line: &str) -> Option<()> {
        let mut words = line.split_ascii_whitespace();
        match words.next()? {
            "want" => {
                self.wants.push(words.next()?.parse().ok()?);
                if words.any(|word| word == "side-band-64k") {
                    self.framing = Framing::SideBand;
                }
            }
            "deepen" => self.deepens = true,
            "have" => self.has_commits = true,
            "done" => self.is_done = true,
            "shallow" => {}
            _ => return None,
        }
        Some(())
    }

    /// The lines to send, and how to frame the pack if it follows them.
    pub fn answer(&self, commit: ObjectId) -> io::Result<(Vec<u8>, Option<Framing>)> {
        let mut out = Vec::new();
        if self.wants.is_empty() {
            return Ok((out, None));
        }
        if self.wants.iter().any(|wanted| *wanted != commit) {
            error_to_write(MOVED.as_bytes(), &mut out)?;
            return Ok((out, None));
        }
        // No depth cuts off a commit that has no parent, and none shares history with it.
        if self.deepens {
            flush_to_write(&mut out)?;
        }
        if self.has_commits || self.is_done {
            text_to_write(b"NAK", &mut out)?;
        }
        Ok((out, self.is_done.then_some(self.framing)))
    }
}

impl Framing {
    pub fn data(self, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Bare => out.extend_from_slice(bytes),
            Self::SideBand => {
                for chunk in bytes.chunks(MAX_BAND_BYTES) {
                    band_to_write(Channel::Data, chunk, &mut *out)?;
                }
            }
        }
        Ok(())
    }

    pub fn end(self, out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Bare => Ok(()),
            Self::SideBand => flush_to_write(out).map(drop),
        }
    }

    /// The error as a line that git prints. A bare pack has no place for one, and is cut off.
    pub fn failure<E: Display>(self, error: E) -> Result<Vec<u8>, E> {
        if matches!(self, Self::Bare) {
            return Err(error);
        }
        let (mut out, message) = (Vec::new(), format!("{error}\n"));
        band_to_write(Channel::Error, message.as_bytes(), &mut out).map_err(|_| error)?;
        Ok(out)
    }
}
