//! Second copies of what is the user's. The original stays until its folder is swapped out, so
//! there is no moment at which being killed loses it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::sys;

/// Duplicates `path` as `folder` in a new backup, and says where that is.
pub(crate) fn back_up(path: &Path, folder: &str, data_dir: Option<&Path>) -> io::Result<PathBuf> {
    let backups = data_dir
        .ok_or_else(|| io::Error::other("there is no home folder to keep a backup in"))?
        .join("backups");
    sys::create_private_dir(&backups)?;
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let backup = tempfile::Builder::new()
        .prefix(&format!("{now}-"))
        .tempdir_in(backups)?;
    let copy = backup.path().join(folder);
    copy.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    duplicate(path, &copy)?;
    Ok(backup.keep().join(folder))
}

/// Makes `to` hold what `from` does: by hard links, or by copies where those fail. It follows no
/// link and overwrites nothing.
pub(crate) fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = fs_err::symlink_metadata(from)?;
    if metadata.is_dir() {
        fs_err::create_dir(to)?;
        for entry in fs_err::read_dir(from)? {
            let entry = entry?;
            duplicate(&entry.path(), &to.join(entry.file_name()))?;
        }
        fs_err::set_permissions(to, metadata.permissions())
    } else if metadata.is_symlink() {
        sys::copy_link(from, to)
    } else if fs_err::hard_link(from, to).is_ok() || !metadata.is_file() {
        // A pipe or a socket holds no bytes to copy.
        Ok(())
    } else {
        let mut copy = sys::create_new(to, false)?;
        copy.set_permissions(metadata.permissions())?;
        io::copy(&mut sys::cautious().read(true).open(from)?, &mut copy)?;
        // This is about to be the only copy.
        copy.sync_all()
    }
}
