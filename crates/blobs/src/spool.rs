//! Blobs that have arrived and are not stored yet.

use std::{
    collections::HashMap,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Mutex, PoisonError},
};

use bytes::Bytes;
use skillyard_skill::Digest;
use tempfile::SpooledTempFile;

/// A usual skill never touches the disk here.
const IN_MEMORY_BYTES: usize = 1 << 20;

/// Holds a push of any size in bounded memory, so that all of it is checked before any is stored.
/// Its methods block.
pub struct Spool {
    file: Mutex<SpooledTempFile>,
    places: HashMap<Digest, (u64, usize)>,
    end: u64,
}

impl Default for Spool {
    fn default() -> Self {
        let file = Mutex::new(SpooledTempFile::new(IN_MEMORY_BYTES));
        Self {
            file,
            places: HashMap::new(),
            end: 0,
        }
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        // Closing a large file takes milliseconds.
        if file.is_rolled() {
            let file = std::mem::replace(file, SpooledTempFile::new(0));
            drop(skillyard_background::run(|| drop(file)));
        }
    }
}

impl Spool {
    /// Adds bytes that the caller has found to hash to `digest`.
    pub fn add(&mut self, digest: Digest, bytes: &[u8]) -> io::Result<()> {
        if !self.contains(digest) {
            let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(self.end))?;
            file.write_all(bytes)?;
            self.places.insert(digest, (self.end, bytes.len()));
            self.end += bytes.len() as u64;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn contains(&self, digest: Digest) -> bool {
        self.places.contains_key(&digest)
    }

    pub fn size_of(&self, digest: Digest) -> Option<usize> {
        self.places.get(&digest).map(|&(_, size)| size)
    }

    pub fn get(&self, digest: Digest) -> io::Result<Option<Bytes>> {
        self.contains(digest)
            .then(|| self.join(&[digest]))
            .transpose()
    }

    /// Those blobs, end to end.
    pub(crate) fn join(&self, digests: &[Digest]) -> io::Result<Bytes> {
        let places = digests.iter().filter_map(|digest| self.places.get(digest));
        let mut bytes = vec![0; places.clone().map(|(_, size)| size).sum()];
        let mut filled = 0;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        for &(start, size) in places {
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes[filled..filled + size])?;
            filled += size;
        }
        Ok(bytes.into())
    }
}
