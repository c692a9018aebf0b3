//! What the client's copy of a version holds, and how to put back what it lacks: it has the
//! rendition, and sends neither exec bits nor the files that it overlooks.

use std::path::Path;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillyard_background as background;
use skillyard_platform::{ApiError, Caller};
use skillyard_skill::{DOCUMENT, Digest, FileEntry, Manifest, Package};

use super::{fingerprint, releases::Release};
use crate::{Registry, error::Result, rendition::render};

const IGNORE_FILES: [&str; 3] = [".gitignore", ".clawhubignore", ".clawdhubignore"];
/// The client hashes this file when it updates, and leaves it out when it publishes.
const CARD: &str = "skill-card.md";
const COPIES_AT_ONCE: usize = 16;

pub(super) struct Installed {
    pub release: Release,
    /// The rendition's.
    pub files: Vec<FileEntry>,
    document: Bytes,
    ignored: Gitignore,
    /// Of the rendition and of the author's own folder, each with and without the card.
    fingerprints: Vec<Digest>,
}

impl Installed {
    pub async fn all(
        registry: &Registry,
        caller: &Caller,
        releases: Vec<Release>,
    ) -> Result<Vec<Self>> {
        let copies = stream::iter(releases).map(|release| Self::of(registry, caller, release));
        copies.buffered(COPIES_AT_ONCE).try_collect().await
    }

    /// Reads only the files that a rendition or a fingerprint depends on.
    pub async fn of(registry: &Registry, caller: &Caller, release: Release) -> Result<Self> {
        let stored = &release.skill.content().files;
        let paths = IGNORE_FILES.into_iter().chain([DOCUMENT]);
        let needed = Manifest::new(paths.filter_map(|it| stored.get(it)).cloned().collect())?;
        let package = registry.files(caller, needed.files()).await?;
        background::run(move || Self::derive(release, package.package(&needed)?)).await?
    }

    fn derive(release: Release, needed: Package) -> Result<Self> {
        let rendered = render(&release.skill, needed)?;
        let stored = release.skill.content().files.clone();
        let served = |file: &FileEntry| {
            let changed = rendered.manifest().get(file.path.as_str());
            changed.unwrap_or(file).clone()
        };
        let mut copy = Self {
            files: stored.files().iter().map(served).collect(),
            document: rendered.file(DOCUMENT).cloned().unwrap_or_default(),
            ignored: ignored_by(&rendered)?,
            fingerprints: Vec::new(),
            release,
        };
        let fingerprints = [&copy.files[..], stored.files()].map(|files| {
            let hashed = files.iter().filter(|file| copy.is_hashed(file));
            let sent = files.iter().filter(|file| copy.is_sent(file));
            [fingerprint::of(hashed), fingerprint::of(sent)]
        });
        copy.fingerprints = fingerprints.concat();
        Ok(copy)
    }

    pub fn has_fingerprint(&self, fingerprint: Digest) -> bool {
        self.fingerprints.contains(&fingerprint)
    }

    /// `sent` as an edit of this version, whose bytes are `stored`.
    pub fn restore(&self, stored: &Package, sent: &Package) -> Result<Package> {
        let edited = sent.iter().map(|(file, bytes)| {
            let path = file.path.as_str();
            let bytes = match stored.file(path) {
                Some(own) if path == DOCUMENT => with_own_head(own, &self.document, bytes),
                _ => bytes.clone(),
            };
            let before = stored.manifest().get(path);
            let executable = before.is_some_and(|file| file.executable);
            (file.path.clone(), bytes, executable)
        });
        let overlooked = stored
            .iter()
            .filter(|(file, _)| !self.is_sent(file) && sent.file(file.path.as_str()).is_none())
            .map(|(file, bytes)| (file.path.clone(), bytes.clone(), file.executable));
        Ok(Package::from_files(edited.chain(overlooked).collect())?)
    }

    fn is_hashed(&self, file: &FileEntry) -> bool {
        let is_hidden = |part: &str| part.starts_with('.');
        let upwards = Path::new(file.path.as_str()).ancestors();
        let is_ignored = upwards
            .filter(|path| !path.as_os_str().is_empty())
            .enumerate()
            .any(|(up, path)| self.ignored.matched(path, up > 0).is_ignore());
        !is_ignored && !file.path.segments().any(is_hidden)
    }

    fn is_sent(&self, file: &FileEntry) -> bool {
        let path = file.path.as_str();
        path == DOCUMENT || (self.is_hashed(file) && !path.eq_ignore_ascii_case(CARD))
    }
}

fn ignored_by(package: &Package) -> Result<Gitignore, ApiError> {
    let mut rules = GitignoreBuilder::new(".");
    rules.case_insensitive(true).map_err(ApiError::internal)?;
    for file in IGNORE_FILES.iter().filter_map(|path| package.file(path)) {
        for line in String::from_utf8_lossy(file).lines() {
            // A pattern that does not parse matches nothing, as in git.
            let _ = rules.add_line(None, line);
        }
    }
    Ok(rules.build().unwrap_or_else(|_| Gitignore::empty()))
}

/// A rendition rewrites the first lines. If the edit left those alone, the author's come back.
fn with_own_head(stored: &[u8], rendered: &[u8], sent: &Bytes) -> Bytes {
    let lines = |text| <[u8]>::split_inclusive(text, |byte| *byte == b'\n').rev();
    let shared = lines(stored).zip(lines(rendered));
    let tail: usize = shared
        .take_while(|(own, strict)| own == strict)
        .map(|(line, _)| line.len())
        .sum();
    let own_head = &stored[..stored.len() - tail];
    let strict_head = &rendered[..rendered.len() - tail];
    // Where one head begins the other, the longer tells which of the two was edited.
    let is_own = sent.starts_with(own_head) && own_head.len() >= strict_head.len();
    match sent.strip_prefix(strict_head) {
        Some(rest) if !is_own => [own_head, rest].concat().into(),
        _ => sent.clone(),
    }
}
