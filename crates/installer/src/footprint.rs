//! Telling that files are as they were, without reading them. It spares work, and never justifies
//! overwriting or removing anything.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skillyard_skill::Digest;

use crate::{Cache, Layout, Placed, sys};

/// How far a file's time may lag behind the clock: a tick of the kernel's, or two seconds on a
/// file system that keeps no fractions.
const FINE_LAG: Duration = Duration::from_millis(20);
const COARSE_LAG: Duration = Duration::from_secs(2);
/// Starting threads costs more than looking at fewer places does.
const PLACES_FOR_THREADS: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
pub struct Footprint(Vec<Place>);

#[derive(Debug, Serialize, Deserialize)]
struct Place {
    path: PathBuf,
    /// The files and folders below it, a line each.
    inside: String,
    stamp: Digest,
}

impl Footprint {
    /// Of what was placed, with its receipts and cached copies, and of `others`. None if any of it
    /// may have changed `since` it was verified.
    pub fn of(
        placed: &[Placed],
        cache: &Cache,
        others: impl IntoIterator<Item = PathBuf>,
        since: SystemTime,
    ) -> Option<Self> {
        let mut files = BTreeSet::from_iter(others);
        files.extend(placed.iter().map(|it| it.target.receipts_path()));
        files.extend(placed.iter().map(|it| cache.path(it.item.files.id())));
        let files = files.into_iter().map(|file| (file, String::new()));
        let places = placed.iter().map(|it| (it.path.clone(), inside(it)));
        let since = since.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let place = |(path, inside): (PathBuf, String)| {
            // As with git's index: a second change in the same tick would leave the same time.
            let stamp = stamp(&path, &inside, |changed| changed + lag(changed) < since)?;
            Some(Place {
                path,
                inside,
                stamp,
            })
        };
        Some(Self(places.chain(files).map(place).collect::<Option<_>>()?))
    }

    pub fn is_untouched(&self) -> bool {
        let is_same = |it: &Place| stamp(&it.path, &it.inside, |_| true) == Some(it.stamp);
        match self.0.len() < PLACES_FOR_THREADS {
            true => self.0.iter().all(is_same),
            false => self.0.par_iter().all(is_same),
        }
    }
}

/// A folder's own time tells of what is added to it.
fn inside(placed: &Placed) -> String {
    if placed.target.layout() == Layout::Flat {
        return String::new();
    }
    let mut paths = BTreeSet::new();
    for path in placed.item.files.files().iter().map(|it| it.path.as_str()) {
        paths.insert(path);
        paths.extend(path.match_indices('/').map(|(at, _)| &path[..at]));
    }
    Vec::from_iter(paths).join("\n")
}

fn stamp(path: &Path, inside: &str, accepts: impl Fn(Duration) -> bool) -> Option<Digest> {
    let (paths, mut seen) = (inside.lines().map(|it| path.join(it)), Vec::new());
    for path in [path.to_owned()].into_iter().chain(paths) {
        let metadata = path.symlink_metadata().ok()?;
        let (inode, changed) = sys::identity(&metadata).filter(|it| accepts(it.1))?;
        seen.extend(inode.to_le_bytes());
        seen.extend(changed.as_nanos().to_le_bytes());
        seen.extend(metadata.len().to_le_bytes());
    }
    Some(Digest::of(&seen))
}

fn lag(changed: Duration) -> Duration {
    match changed.subsec_nanos() {
        0 => COARSE_LAG,
        _ => FINE_LAG,
    }
}
