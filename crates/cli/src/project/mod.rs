//! `skillyard.toml` and `skillyard.lock`.
//!
//! A sync first resolves every source into the content cache, and only then touches the targets.

mod apply;
pub(crate) mod edit;
mod fetch;
pub(crate) mod files;
mod frozen;
mod live;
mod places;
mod requests;
mod standstill;
mod sync;
mod watch;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use skillyard_installer::{Lockfile, ProjectManifest};
use skillyard_skill::Digest;

pub(crate) use self::{
    sync::{Mode, Syncer},
    watch::watch,
};
use crate::{
    error::Failure,
    store::{Locked, Store},
};

/// `--user`, to be flattened into a command's arguments.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct Which {
    /// Use your own manifest, which `connect` writes, and not the project's
    #[arg(long)]
    pub user: bool,
}

/// The folder of a manifest, which need not exist yet.
#[derive(Debug, Clone)]
pub(crate) struct Location {
    root: PathBuf,
    /// The user's own manifest is trusted. A project's may be a stranger's.
    is_user: bool,
}

pub(crate) struct Project {
    pub location: Location,
    pub manifest: ProjectManifest,
    text: String,
}

impl Which {
    pub fn existing(self) -> Result<Location> {
        let location = self.or_new()?;
        if location.has_manifest() {
            return Ok(location);
        }
        let (place, hint) = match self.user {
            true => ("in", "Make one with `skillyard connect URL`"),
            false => (
                "in or above",
                "Make one with `skillyard add NAME`, or use your own with `--user`",
            ),
        };
        let root = location.root.display();
        let message = format!("there is no {} {place} `{root}`", ProjectManifest::FILE);
        Err(Failure::new("no_manifest", message).hint(hint).into())
    }

    pub fn or_new(self) -> Result<Location> {
        let root = match self.user {
            true => (dirs::config_dir().context("there is no home folder to keep settings in")?)
                .join("skillyard"),
            false => match Location::nearest() {
                Some(found) => return Ok(found),
                None => dunce::canonicalize(".")?,
            },
        };
        let is_user = self.user;
        Ok(Location { root, is_user })
    }
}

impl Location {
    /// From the working directory upwards, to the root of its git repository at most.
    pub fn nearest() -> Option<Self> {
        let here = dunce::canonicalize(".").ok()?;
        let top = here.ancestors().position(|it| it.join(".git").exists());
        let within = here.ancestors().take(top.map_or(usize::MAX, |top| top + 1));
        let mut candidates = within.map(|root| Self {
            root: root.to_owned(),
            is_user: false,
        });
        candidates.find(|it| it.has_manifest() && files::is_not_planted(&it.manifest_path()))
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.root.join(ProjectManifest::FILE)
    }

    pub fn lock_path(&self) -> PathBuf {
        self.root.join(Lockfile::FILE)
    }

    fn has_manifest(&self) -> bool {
        self.manifest_path().exists()
    }

    /// A manifest that does not exist is an empty one.
    pub fn load(&self) -> Result<Project> {
        self.with_text(files::read(&self.manifest_path())?.unwrap_or_default())
    }

    fn with_text(&self, text: String) -> Result<Project> {
        let manifest = ProjectManifest::parse(&text)
            .map_err(|error| invalid("invalid_manifest", &self.manifest_path(), error))?;
        Ok(Project {
            location: self.clone(),
            manifest,
            text,
        })
    }

    /// Keeps other runs off this manifest until it is dropped.
    pub async fn hold(&self) -> Result<Locked> {
        let store = self.in_cache("lock")?;
        Ok(tokio::task::spawn_blocking(move || store.lock()).await??)
    }

    fn in_cache(&self, extension: &str) -> Result<Store> {
        let id = Digest::of(self.root.as_os_str().as_encoded_bytes());
        let name = format!("projects/{id}.{extension}");
        Ok(Store::new(dirs::cache_dir(), name)?)
    }

    /// A link is followed only to the user's own files.
    fn save(&self, path: &Path, text: &str) -> Result<()> {
        match self.is_user {
            true => files::replace_own(path, text),
            false => files::replace(path, text),
        }
    }
}

pub(crate) fn invalid(code: &str, path: &Path, error: impl std::fmt::Display) -> Failure {
    Failure::new(code, format!("`{}`: {error}", path.display()))
}
