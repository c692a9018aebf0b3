//! A backup's file, a stored format: a line with its version, then one zstd stream of frames. Each
//! frame is a type byte, a 32-bit length, and either a [`Mark`] as JSON or data for the mark before.

use std::{
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use skillyard_domain::{TenantId, Timestamp};
use tempfile::NamedTempFile;

use crate::objects::Object;

const MAGIC: &str = "skillyard-backup ";
const FORMAT: &str = "1";
const MARK: u8 = b'M';
const DATA: u8 = b'D';

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    /// Every write that was acknowledged by then is in the backup.
    pub taken_at: Timestamp,
    /// The steps of its schema.
    pub schema: Vec<String>,
    /// A sealed signing key with its tenant, by which to tell the right secret key.
    pub sealed_key: (TenantId, String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Totals {
    pub rows: u64,
    pub objects: u64,
    /// Of the objects.
    pub bytes: u64,
    /// What the store had lost already.
    pub damage: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Header(Header),
    /// Its data are batches of rows.
    Table {
        name: String,
        columns: Vec<String>,
    },
    /// Its data are its bytes, up to `Kept`, `Damaged` or `Gone`.
    Object(Object),
    Kept,
    /// The bytes are what could be saved of it.
    Damaged,
    /// A job's file that was deleted while it was being copied.
    Gone,
    End(Totals),
}

pub(crate) enum Frame {
    Mark(Mark),
    Data(Vec<u8>),
}

/// Writes under another name, which is removed unless it finishes.
pub(crate) struct Writer {
    frames: zstd::Encoder<'static, NamedTempFile>,
    path: PathBuf,
}

impl Writer {
    pub fn create(path: &Path, header: Header) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        let mut file = NamedTempFile::with_suffix_in(".partial", folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        writeln!(file, "{MAGIC}{FORMAT}")?;
        let mut frames = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        frames.include_checksum(true)?;
        let mut writer = Self { frames, path };
        writer.mark(&Mark::Header(header))?;
        Ok(writer)
    }

    pub fn mark(&mut self, mark: &Mark) -> Result<()> {
        self.frame(MARK, &serde_json::to_vec(mark)?)
    }

    pub fn data(&mut self, bytes: &[u8]) -> Result<()> {
        self.frame(DATA, bytes)
    }

    fn frame(&mut self, kind: u8, bytes: &[u8]) -> Result<()> {
        let length = u32::try_from(bytes.len())?.to_be_bytes();
        for part in [&[kind], &length[..], bytes] {
            self.frames.write_all(part)?;
        }
        Ok(())
    }

    pub fn finish(mut self, totals: Totals) -> Result<()> {
        self.mark(&Mark::End(totals))?;
        let file = self.frames.finish()?;
        file.as_file().sync_all()?;
        let named = file.persist_noclobber(&self.path);
        named.with_context(|| format!("cannot write {}", self.path.display()))?;
        #[cfg(unix)]
        fs_err::File::open(self.path.parent().unwrap_or(&self.path))?.sync_all()?;
        Ok(())
    }
}

pub(crate) struct Reader {
    frames: zstd::Decoder<'static, BufReader<fs_err::File>>,
    damaged: String,
}

impl Reader {
    pub fn open(path: &Path) -> Result<(Self, Header)> {
        let (mut file, mut line) = (BufReader::new(fs_err::File::open(path)?), Vec::new());
        file.by_ref().take(64).read_until(b'\n', &mut line)?;
        let path = path.display();
        match String::from_utf8_lossy(&line)
            .strip_prefix(MAGIC)
            .map(str::trim)
        {
            Some(FORMAT) => {}
            Some(other) => bail!("{path} has format {other:?}, which needs a newer release"),
            None => bail!("{path} is not a backup made by `skillyard admin backup`"),
        }
        let mut reader = Self {
            frames: zstd::Decoder::with_buffer(file)?,
            damaged: format!("{path} is damaged or cut short"),
        };
        match reader.next()? {
            Frame::Mark(Mark::Header(header)) => Ok((reader, header)),
            _ => bail!(reader.damaged),
        }
    }

    /// Gives `Mark::End` only if the whole file was as written.
    pub fn next(&mut self) -> Result<Frame> {
        self.read().with_context(|| self.damaged.clone())
    }

    fn read(&mut self) -> Result<Frame> {
        let (mut start, mut bytes) = ([0; 5], Vec::new());
        self.frames.read_exact(&mut start)?;
        let [kind, length @ ..] = start;
        let length = u32::from_be_bytes(length).into();
        let read = self.frames.by_ref().take(length).read_to_end(&mut bytes)?;
        ensure!(read as u64 == length, "it ends within a frame");
        let mark = match kind {
            DATA => return Ok(Frame::Data(bytes)),
            MARK => serde_json::from_slice(&bytes)?,
            _ => bail!("it has a frame of no known type"),
        };
        if matches!(mark, Mark::End(_)) {
            // Reading on is what checks the checksum.
            ensure!(self.frames.read(&mut [0])? == 0, "it goes on past its end");
        }
        Ok(Frame::Mark(mark))
    }
}

/// Reads all of a backup, and fails unless it is whole.
pub fn inspect(path: &Path) -> Result<(Header, Totals)> {
    let (mut reader, header) = Reader::open(path)?;
    loop {
        if let Frame::Mark(Mark::End(totals)) = reader.next()? {
            return Ok((header, totals));
        }
    }
}
