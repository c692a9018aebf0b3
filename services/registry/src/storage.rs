//! The bytes behind a manifest.

use std::collections::HashMap;

use bytes::Bytes;
use skillyard_blobs::BlobError;
use skillyard_platform::Caller;
use skillyard_skill::{Digest, FileEntry, Manifest, Package};

use crate::{Registry, error::Result};

/// The blobs that were found whole.
#[derive(Default)]
pub(crate) struct Fetched(HashMap<Digest, Bytes>);

impl Fetched {
    pub fn get(&self, file: &FileEntry) -> Result<Bytes> {
        Ok(self
            .0
            .get(&file.sha256)
            .cloned()
            .ok_or(BlobError::Corrupt(file.sha256))?)
    }

    pub fn package(&self, manifest: &Manifest) -> Result<Package> {
        let contents = manifest
            .files()
            .iter()
            .map(|file| self.get(file))
            .collect::<Result<_>>()?;
        Ok(Package::new(manifest.clone(), contents))
    }
}

/// Every `FileEntry` given here comes from a version that the caller may read.
impl Registry {
    pub(crate) async fn file(&self, caller: &Caller, file: &FileEntry) -> Result<Bytes> {
        match self.builtin.blobs.get(&file.sha256) {
            Some(bytes) => Ok(bytes.clone()),
            None => Ok(self.blobs.get(caller.tenant(), file.sha256).await?),
        }
    }

    pub(crate) async fn files(
        &self,
        caller: &Caller,
        files: impl IntoIterator<Item = &FileEntry>,
    ) -> Result<Fetched> {
        let (builtin, stored): (Vec<_>, Vec<_>) = files
            .into_iter()
            .map(|file| file.sha256)
            .partition(|digest| self.builtin.blobs.contains_key(digest));
        let mut found = self.blobs.get_many(caller.tenant(), stored).await?;
        found.extend(
            builtin
                .into_iter()
                .map(|digest| (digest, self.builtin.blobs[&digest].clone())),
        );
        Ok(Fetched(found))
    }
}

/// Splits `items` into runs of about `bytes` each, so that memory follows a run and not the whole.
pub(crate) fn in_batches<T>(items: Vec<T>, bytes: u64, size: impl Fn(&T) -> u64) -> Vec<Vec<T>> {
    let (mut batches, mut filled) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let added = size(&item);
        match batches.last_mut() {
            Some(batch) if filled < bytes => batch.push(item),
            _ => {
                filled = 0;
                batches.push(vec![item]);
            }
        }
        filled += added;
    }
    batches
}
