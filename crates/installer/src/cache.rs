//! Versions that this machine has downloaded, one file each. Deleting any of them loses nothing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillyard_api::stream::{Frame, Reader};
use skillyard_skill::{Manifest, Package, SkillName, VersionId};

use crate::verify::CEILING;
use crate::{inspect, sys};

/// Each file is a stream: the manifest as a record, then the bytes.
const FORMAT: &str = "versions-v1";
/// Beside it, `ID/NAME/` for each version that was imported.
const UNPACKED: &str = "folders-v1";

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

    /// A folder with the version's files. Other processes may be unpacking it, or running from it.
    ///
    /// A Python file that differs stays, so that whoever edited it hears from the import gate why
    /// that has no effect.
    pub fn unpack(&self, name: &SkillName, package: &Package) -> io::Result<PathBuf> {
        let folder = self.unpacked(package.manifest().id()).join(name.folder());
        for (file, bytes) in package.iter() {
            let path = folder.join(file.path.as_str());
            let is_kept = path.is_file()
                && (file.path.is_python()
                    || matches!(inspect::compare(&path, &path.metadata()?, file), Ok(None)));
            if !is_kept {
                let parent = path.parent().unwrap_or(&folder);
                sys::create_private_dir(parent)?;
                let create = |path: &Path| sys::create_new(path, file.executable);
                let mut draft = tempfile::Builder::new().make_in(parent, create)?;
                draft.as_file_mut().write_all(bytes)?;
                draft.into_temp_path().persist(&path)?;
            }
        }
        dunce::canonicalize(folder)
    }

    pub fn forget(&self, id: VersionId) -> io::Result<()> {
        sys::if_present(fs_err::remove_file(self.path(id)))?;
        sys::if_present(fs_err::remove_dir_all(self.unpacked(id))).map(drop)
    }

    fn unpacked(&self, id: VersionId) -> PathBuf {
        Self(self.0.with_file_name(UNPACKED)).path(id)
    }

    /// Of that version's file.
    pub(crate) fn path(&self, id: VersionId) -> PathBuf {
        self.0.join(id.to_string().replace(':', "-"))
    }
}
