//! What differs between operating systems.

use std::fs::{DirBuilder, Metadata};
use std::io;
use std::path::Path;
use std::time::Duration;

use fs_err::{File, OpenOptions};

/// Creates a file that does not exist yet, with the mode that the umask allows.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn create_new(path: &Path, executable: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if executable { 0o777 } else { 0o666 },
    );
    options.write(true).create_new(true).open(path)
}

/// Options that neither follow a link nor wait on a pipe.
pub(crate) fn cautious() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        fs_err::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags);
    }
    options
}

/// Creates a folder and its parents, for their owner alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|error| {
        let message = format!("failed to create directory `{}`: {error}", path.display());
        io::Error::new(error.kind(), message)
    })
}

/// A file's inode and the time of its last change, which unlike its modification time no program
/// can set back. None where files have no such things.
#[cfg(unix)]
pub(crate) fn identity(metadata: &Metadata) -> Option<(u64, Duration)> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) = (metadata.ctime(), metadata.ctime_nsec());
    let changed = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
    Some((metadata.ino(), changed))
}

#[cfg(not(unix))]
pub(crate) fn identity(_: &Metadata) -> Option<(u64, Duration)> {
    None
}

/// None where files have no such bit.
pub(crate) fn is_executable(metadata: &Metadata) -> Option<bool> {
    Some(mode(metadata)? & 0o100 != 0)
}

/// Whether what is created in this folder takes its group, as in a folder that a team shares.
pub(crate) fn passes_group_on(metadata: &Metadata) -> bool {
    mode(metadata).is_some_and(|mode| mode & 0o2000 != 0)
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata))
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> Option<u32> {
    None
}

pub(crate) fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use fs_err::os::unix::fs::symlink;
    #[cfg(windows)]
    let symlink = if from.is_dir() {
        fs_err::os::windows::fs::symlink_dir
    } else {
        fs_err::os::windows::fs::symlink_file
    };
    symlink(fs_err::read_link(from)?, to)
}

/// Swaps two paths in one step, and says whether it could. A failure changes nothing, and any
/// cause but lack of support recurs in the renames that the caller falls back on.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub(crate) fn exchange(a: &Path, b: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub(crate) fn exchange(_: &Path, _: &Path) -> bool {
    false
}

/// Turns "not found" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
