//! Finding a job's outputs. Each name is opened from its own folder, and never through a link.

use std::{fs::File, io, os::fd::OwnedFd, path::PathBuf};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, statat};
use tokio::sync::mpsc::{self, Sender};
use tokio_util::io::ReaderStream;

use super::{blocking, failure};
use crate::{
    files::{JobFiles, Skipped},
    providers::ProviderError,
};

/// No output's path is deeper.
const MAX_DEPTH: usize = 32;
const CHUNK_BYTES: usize = 1 << 20;
const FLAGS: OFlags = (OFlags::RDONLY.union(OFlags::CLOEXEC))
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NONBLOCK);

type Found = (String, Result<File, Skipped>);

pub(super) async fn collect(work: PathBuf, files: &JobFiles) -> Result<(), ProviderError> {
    let (sender, mut found) = mpsc::channel(1);
    let wanted = files.clone();
    let search = blocking(move || {
        match rustix::fs::open(work, FLAGS | OFlags::DIRECTORY, Mode::empty()) {
            Ok(work) => walk(&work, "", &wanted, &sender),
            // Its globs then match nothing.
            Err(_) => Ok(()),
        }
    });
    let store = async move {
        while let Some((path, file)) = found.recv().await {
            match file {
                Ok(file) => {
                    let file = tokio::fs::File::from_std(file);
                    let bytes = ReaderStream::with_capacity(file, CHUNK_BYTES);
                    files.put_output(&path, bytes).await?;
                }
                Err(why) => files.skip_output(&path, why).await?,
            }
        }
        Ok::<_, ProviderError>(())
    };
    let (searched, stored) = tokio::join!(search, store);
    stored.and(searched.map_err(failure))
}

fn walk(folder: &OwnedFd, prefix: &str, files: &JobFiles, found: &Sender<Found>) -> io::Result<()> {
    // A folder that may be listed and not entered is as one that cannot be opened.
    let Ok(entries) = Dir::read_from(folder) else {
        return Ok(());
    };
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name();
        if matches!(name.to_bytes(), b"." | b"..") {
            continue;
        }
        let path = format!("{prefix}{}", name.to_string_lossy());
        let kind = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)
            .map_or(FileType::Unknown, |stat| {
                FileType::from_raw_mode(stat.st_mode)
            });
        let open = |flags| openat(folder, name, flags, Mode::empty());
        let file = match kind {
            FileType::Directory => {
                if path.split('/').count() < MAX_DEPTH
                    && let Ok(inner) = open(FLAGS | OFlags::DIRECTORY)
                {
                    walk(&inner, &format!("{path}/"), files, found)?;
                }
                continue;
            }
            _ if !files.wants(&path) => continue,
            FileType::Symlink => Err(Skipped::Link),
            _ if name.to_str().is_err() => Err(Skipped::Name),
            FileType::RegularFile => open(FLAGS).map(File::from).or(Err(Skipped::Unreadable)),
            _ => Err(Skipped::Unreadable),
        };
        (found.blocking_send((path, file))).or(Err(io::ErrorKind::BrokenPipe))?;
    }
    Ok(())
}
