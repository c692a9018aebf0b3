//! Versions that this machine has downloaded, one file each. Deleting any of them loses nothing.

use std::io::{self, Write};
use std::path::PathBuf;

use skillyard_api::stream::{Frame, Reader};
use skillyard_skill::{Manifest, Package, VersionId};

use crate::sys;
use crate::verify::CEILING;

/// Each file is a stream: the manifest as a record, then the bytes.
const FORMAT: &str = "versions-v1";

#[derive(Debug, Clone)]
pub struct Cache(PathBuf);

impl Cache {
    /// In the platform's cache folder.
    pub fn of_user() -> Option<Self> {
        Some(Self(dirs::cache_dir()?.join("skillyard").join(FORMAT)))
    }

    /// Whether it has a file for that version, which may still turn out to be damaged.
    pub fn contains(&self, id: VersionId) -> bool {
        self.path(id).is_file()
    }

    /// Checked against the id. A damaged file is deleted, so that it is downloaded again.
    pub fn get(&self, id: VersionId) -> Option<Package> {
        let file = sys::cautious().read(true).open(self.path(id)).ok()?;
        let read = || {
            let mut reader = Reader::new(file).ok()?;
            let manifest: Manifest = reader.record().ok()?;
            (manifest.id() == id && CEILING.check(&manifest).is_ok()).then_some(())?;
            let blobs = manifest.files().iter();
            let blobs = blobs.map(|file| reader.blob(file.sha256, file.size).ok());
            let contents = blobs.collect::<Option<_>>()?;
            Some(Package::new(manifest, contents))
        };
        read().or_else(|| self.forget(id).ok().and(None))
    }

    pub fn put(&self, package: &Package) -> io::Result<()> {
        let mut frame = Frame::default();
        frame.record(package.manifest()).map_err(io::Error::other)?;
        package.iter().for_each(|(_, bytes)| frame.blob(bytes));
        let bytes = frame.compress().map_err(io::Error::other)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.0).or_else(|_| {
            sys::create_private_dir(&self.0)?;
            tempfile::NamedTempFile::new_in(&self.0)
        })?;
        draft.write_all(&bytes)?;
        draft.persist(self.path(package.manifest().id()))?;
        Ok(())
    }

    pub fn forget(&self, id: VersionId) -> io::Result<()> {
        sys::if_present(fs_err::remove_file(self.path(id))).map(drop)
    }

    fn path(&self, id: VersionId) -> PathBuf {
        self.0.join(id.to_string().replace(':', "-"))
    }
}
