//! This host: where it keeps jobs, as whom it runs them, and its GPUs.

use std::{
    fs::Permissions,
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::ensure;
use rustix::process::geteuid;
use skillyard_db::new_id;

use super::{folder::Folder, sandbox};
use crate::providers::local::Settings;

pub(crate) struct Machine {
    pub(super) settings: Settings,
    /// Whom jobs run as, if not the server's own user.
    pub(super) user: Option<u32>,
    shared: skillyard_platform::Settings,
    home: OnceLock<Home>,
}

/// Made at first use, so that a server with no local jobs needs neither a folder nor a sandbox.
pub(super) struct Home {
    pub root: PathBuf,
    /// Brokers that agree on it see the same folders and processes.
    pub host: String,
    pub boot: String,
}

impl Machine {
    pub fn new(shared: &skillyard_platform::Settings, settings: &Settings) -> anyhow::Result<Self> {
        let machine = Self {
            settings: settings.clone(),
            user: geteuid().is_root().then_some(settings.local_uid),
            shared: shared.clone(),
            home: OnceLock::new(),
        };
        for folder in &settings.local_folders {
            ensure!(
                folder.is_absolute(),
                "SKILLYARD_LOCAL_FOLDERS takes absolute paths"
            );
            machine.check_shown(folder)?;
        }
        Ok(machine)
    }

    pub(super) fn root(&self) -> anyhow::Result<PathBuf> {
        Ok(match (&self.settings.local_dir, self.user) {
            (Some(folder), _) => std::path::absolute(folder)?,
            // The jobs' user cannot enter the data folder.
            (None, Some(_)) => "/var/tmp/skillyard-jobs".into(),
            (None, None) => self.shared.create_data_dir()?.join("jobs"),
        })
    }

    /// Refuses a folder that would show jobs what is not theirs.
    fn check_shown(&self, folder: &Path) -> anyhow::Result<()> {
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let shown = fs_err::canonicalize(folder)?;
        let own = [self.shared.create_data_dir()?, self.root()?].map(real);
        let system = ["/proc", "/sys", "/dev", "/run"].map(PathBuf::from);
        let whole = [std::env::home_dir(), Some("/etc".into())];
        let mut closed = own.iter().chain(&system);
        let exposed = closed
            .find(|path| path.starts_with(&shown) || shown.starts_with(path))
            .cloned()
            .or_else(|| (whole.into_iter().flatten().map(real)).find(|p| p.starts_with(&shown)));
        match exposed {
            Some(path) => anyhow::bail!(
                "local jobs may not read {}, since that would show them {}",
                folder.display(),
                path.display()
            ),
            None => Ok(()),
        }
    }

    /// Once a sandbox has been seen to work.
    pub(super) fn home(&self) -> Result<&Home, String> {
        if let Some(home) = self.home.get() {
            return Ok(home);
        }
        let home = self.prepare();
        let home =
            home.map_err(|cause| format!("this server has no working sandbox: {cause:#}"))?;
        Ok(self.home.get_or_init(|| home))
    }

    fn prepare(&self) -> anyhow::Result<Home> {
        let root = self.root()?;
        let mut builder = std::fs::DirBuilder::new();
        builder.recursive(true).mode(0o711).create(&root)?;
        let made = fs_err::symlink_metadata(&root)?;
        ensure!(
            made.is_dir() && made.uid() == geteuid().as_raw() && made.mode() & 0o022 == 0,
            "{} must be a folder that only the server's user can write",
            root.display()
        );
        fs_err::set_permissions(&root, Permissions::from_mode(0o711))?;
        let data = fs_err::canonicalize(self.shared.create_data_dir()?)?;
        ensure!(
            !data.starts_with("/usr") && !fs_err::canonicalize(&root)?.starts_with("/usr"),
            "jobs can read /usr, so neither the data folder nor theirs may be in it"
        );
        sandbox::try_out(self, &root)?;

        let id = root.join("host-id");
        if !id.exists() {
            let mut new = tempfile::NamedTempFile::new_in(&root)?;
            new.write_all(new_id().as_bytes())?;
            new.as_file().sync_all()?;
            // Another broker's may have come first.
            let _ = new.persist_noclobber(&id);
        }
        let line = |path: &Path| fs_err::read_to_string(path).map(|text| text.trim().to_owned());
        let name = line("/proc/sys/kernel/hostname".as_ref())?;
        Ok(Home {
            host: format!("{name}/{}", line(&id)?),
            boot: line("/proc/sys/kernel/random/boot_id".as_ref())?,
            root,
        })
    }

    /// Gives the job, whose report is locked, GPUs that no living job has. None if too few are free.
    pub(super) fn take_gpus(
        &self,
        root: &Path,
        folder: &Folder,
        count: usize,
    ) -> io::Result<Option<Vec<u16>>> {
        if count == 0 {
            return Ok(Some(Vec::new()));
        }
        let turn = std::fs::File::create(root.join("gpus-lock"))?;
        turn.lock()?;
        let mut free = self.settings.local_gpus.clone();
        free.sort_unstable();
        free.dedup();
        for entry in fs_err::read_dir(root)? {
            let other = Folder(entry?.path());
            if let Ok(taken) = fs_err::read_to_string(other.gpus())
                && other.0 != folder.0
                && other.is_alive()?
            {
                free.retain(|gpu| taken.lines().all(|line| line != gpu.to_string()));
            }
        }
        let Some(taken) = free.get(..count) else {
            return Ok(None);
        };
        let lines: Vec<String> = taken.iter().map(u16::to_string).collect();
        fs_err::write(folder.gpus(), lines.join("\n"))?;
        Ok(Some(taken.to_vec()))
    }
}
