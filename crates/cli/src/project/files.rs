//! Reading and replacing small text files.

use std::{
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context as _, Result, ensure};

const MAX_BYTES: u64 = 16 << 20;

/// None if it does not exist. It waits on no pipe and reads no device.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
    let metadata = match fs_err::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => found?,
    };
    let (shown, limit) = (path.display(), MAX_BYTES >> 20);
    ensure!(metadata.is_file(), "`{shown}` is not a file");
    ensure!(metadata.len() <= MAX_BYTES, "`{shown}` is over {limit} MiB");
    let text = String::from_utf8(fs_err::read(path)?).ok();
    Ok(Some(text.with_context(|| {
        format!("`{shown}` is not UTF-8; save it in that encoding")
    })?))
}

/// By one rename, keeping its permissions. A link is replaced, and not followed.
pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs_err::create_dir_all(folder)?;
        // Made as any file is, so that the umask decides who may read a new one.
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        if let Ok(old) = fs_err::metadata(path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        std::io::Result::Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}

/// For settings, which people often link to from a repository of their own.
pub(crate) fn replace_own(path: &Path, text: &str) -> Result<()> {
    replace(&path.canonicalize().unwrap_or(path.to_owned()), text)
}

/// Whether a file is not another user's, left in a folder that all may write to, such as `/tmp`.
#[cfg(unix)]
pub(super) fn is_not_planted(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let folder = path.parent().and_then(|folder| folder.metadata().ok());
    let is_shared = folder.is_some_and(|folder| folder.mode() & 0o1002 == 0o1002);
    let me = rustix::process::geteuid().as_raw();
    !is_shared || path.symlink_metadata().is_ok_and(|file| file.uid() == me)
}

#[cfg(not(unix))]
pub(super) fn is_not_planted(_: &Path) -> bool {
    true
}
