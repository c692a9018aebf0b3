//! A version as other people's clients get it: strict YAML under the portable name, so that none
//! of them drops it. It is derived on demand, and never stored.

use std::io::{Cursor, Write};

use bytes::Bytes;
use rayon::prelude::*;
use skillyard_background as background;
use skillyard_platform::{ApiError, Caller};
use skillyard_skill::{DOCUMENT, Digest, Package, VersionId, strict_rendition};
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

use crate::{Registry, checks::BATCH_BYTES, error::Result, lookup::Located, storage::in_batches};

/// In UTF-16 units, as JavaScript clients count.
const MAX_DESCRIPTION_UNITS: usize = 1024;
const ARCHIVE_CACHE_BYTES: u64 = 64 << 20;
const CACHED_DIGESTS: u64 = 200_000;

/// A rendition follows from a version and the name that it is served under.
type Key = (VersionId, String);

/// What a caller asks for has been found in their view, so only a purge invalidates these.
pub(crate) struct Renditions {
    archives: moka::sync::Cache<Key, Bytes>,
    /// They outlive the archives, so that an index need not build them again.
    digests: moka::sync::Cache<Key, Digest>,
}

impl Default for Renditions {
    fn default() -> Self {
        Self {
            archives: moka::sync::Cache::builder()
                .max_capacity(ARCHIVE_CACHE_BYTES)
                .weigher(|_, zip: &Bytes| zip.len().try_into().unwrap_or(u32::MAX))
                .build(),
            digests: moka::sync::Cache::new(CACHED_DIGESTS),
        }
    }
}

impl Located {
    /// The name that its rendition has.
    pub fn portable_name(&self) -> String {
        self.live.name.bare().portable()
    }

    /// The description that its rendition has: never empty, and within the specification's limit.
    pub fn strict_description(&self) -> String {
        let description = self.content().description.trim();
        if description.is_empty() {
            return self.portable_name();
        }
        if description.encode_utf16().count() <= MAX_DESCRIPTION_UNITS {
            return description.to_owned();
        }
        let mut units = 0;
        let fitting = description.chars().take_while(|letter| {
            units += letter.len_utf16();
            units < MAX_DESCRIPTION_UNITS
        });
        fitting.chain(['…']).collect()
    }

    /// The `SKILL.md` of its rendition, unless the stored one serves as it is.
    pub fn strict_document(&self, stored: &[u8]) -> Option<Bytes> {
        let (name, description) = (self.portable_name(), self.strict_description());
        strict_rendition(str::from_utf8(stored).ok()?, &name, &description).map(Bytes::from)
    }

    fn rendition_key(&self) -> Key {
        (self.content().id, self.portable_name())
    }
}

impl Registry {
    /// What `digest` makes of each skill's rendition, in their order. It runs off the async
    /// workers, and only a batch of the files is in memory at once.
    pub(crate) async fn map_renditions<T: Send + 'static>(
        &self,
        caller: &Caller,
        skills: Vec<Located>,
        digest: fn(&Located, Package) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(skills.len());
        let size = |skill: &Located| skill.content().files.total_size();
        for batch in in_batches(skills, BATCH_BYTES, size) {
            let files = batch.iter().flat_map(|skill| skill.content().files.files());
            let fetched = self.files(caller, files).await?;
            let mapped = background::run(move || {
                let one = |skill: &Located| {
                    let stored = fetched.package(&skill.content().files)?;
                    digest(skill, render(skill, stored)?)
                };
                batch.par_iter().map(one).collect::<Result<Vec<_>>>()
            });
            results.extend(mapped.await??);
        }
        Ok(results)
    }

    pub(crate) async fn rendition(&self, caller: &Caller, skill: &Located) -> Result<Package> {
        let whole = self.map_renditions(caller, vec![skill.clone()], |_, package| Ok(package));
        crate::error::the_only(whole.await?)
    }

    /// The rendition as a zip with its files at the root, the same bytes every time.
    pub(crate) async fn archive(&self, caller: &Caller, skill: &Located) -> Result<Bytes> {
        match self.renditions.archives.get(&skill.rendition_key()) {
            Some(zip) => Ok(zip),
            None => Ok(self.build_archive(caller, skill).await?),
        }
    }

    /// The SHA-256 of each skill's [`Self::archive`], in their order.
    pub(crate) async fn archive_digests(
        &self,
        caller: &Caller,
        skills: &[Located],
    ) -> Result<Vec<Digest>> {
        let known = |skill: &Located| self.renditions.digests.get(&skill.rendition_key());
        let mut digests: Vec<_> = skills.iter().map(known).collect();
        let unknown = skills.iter().enumerate();
        let unknown = unknown.filter(|(at, _)| digests[*at].is_none()).collect();
        let size = |(_, skill): &(usize, &Located)| skill.content().files.total_size();
        for batch in in_batches(unknown, BATCH_BYTES, size) {
            let owned = batch.iter().map(|&(_, skill)| skill.clone()).collect();
            let zips = self.map_renditions(caller, owned, zip).await?;
            for ((at, skill), (digest, zip)) in batch.into_iter().zip(zips) {
                self.renditions.keep(skill, digest, zip);
                digests[at] = Some(digest);
            }
        }
        Ok(digests.into_iter().flatten().collect())
    }

    async fn build_archive(&self, caller: &Caller, skill: &Located) -> Result<Bytes> {
        let built = self.map_renditions(caller, vec![skill.clone()], zip);
        let (digest, zip) = crate::error::the_only(built.await?)?;
        self.renditions.keep(skill, digest, zip.clone());
        Ok(zip)
    }
}

impl Renditions {
    /// The keys name no tenant, so every tenant's archives are built again.
    pub fn forget(&self) {
        self.archives.invalidate_all();
        self.archives.run_pending_tasks();
    }

    fn keep(&self, skill: &Located, digest: Digest, zip: Bytes) {
        self.digests.insert(skill.rendition_key(), digest);
        self.archives.insert(skill.rendition_key(), zip);
    }
}

pub(crate) fn render(skill: &Located, stored: Package) -> Result<Package> {
    let document = stored.file(DOCUMENT);
    let Some(strict) = document.and_then(|it| skill.strict_document(it)) else {
        return Ok(stored);
    };
    let files = stored.iter().map(|(file, bytes)| {
        let is_document = file.path.as_str() == DOCUMENT;
        let bytes = if is_document { &strict } else { bytes };
        (file.path.clone(), bytes.clone(), file.executable)
    });
    Ok(Package::from_files(files.collect())?)
}

fn zip(_: &Located, package: Package) -> Result<(Digest, Bytes)> {
    let write = || -> zip::result::ZipResult<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (file, bytes) in package.iter() {
            let options = SimpleFileOptions::default()
                .last_modified_time(DateTime::default())
                .unix_permissions(if file.executable { 0o755 } else { 0o644 });
            archive.start_file(file.path.as_str(), options)?;
            archive.write_all(bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    let zip = write().map_err(ApiError::internal)?;
    Ok((Digest::of(&zip), zip.into()))
}
