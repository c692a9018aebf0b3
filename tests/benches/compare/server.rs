//! A Skillyard server with one empty project.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::api::Api;
use crate::backend::Backend;
use crate::process::{self, Daemon};

pub const SCOPE: &str = "project:lab";
/// Where the project's skills are in the API.
pub const BASE: &str = "/api/v1/projects/lab/skills";

pub struct Server {
    /// As its first administrator, who is the operator too.
    pub api: Api,
    pub data: PathBuf,
    pub daemon: Daemon,
    command: Command,
    log: PathBuf,
}

impl Server {
    pub fn start(binary: &Path, backend: Backend, scratch: &Path) -> Result<Self> {
        Self::start_with(binary, backend.fresh_storage()?, scratch)
    }

    /// Of two `settings` with one name, the later counts.
    pub fn start_with(
        binary: &Path,
        settings: Vec<(String, String)>,
        scratch: &Path,
    ) -> Result<Self> {
        let home = process::fresh_folder(scratch)?;
        let address = process::free_address()?;
        let api = Api::new(format!("http://{address}"), throwaway_secret())?;
        let (data, log) = (home.join("data"), home.join("server.log"));
        let mut command = Command::new(binary);
        command
            .arg("serve")
            .env_clear()
            .env("HOME", &home)
            .env("SKILLYARD_LISTEN", address.to_string())
            .env("SKILLYARD_DATA_DIR", &data)
            .env("SKILLYARD_BOOTSTRAP_TOKEN", &api.token)
            .envs(settings);
        let daemon = Daemon::start(&mut command, &log, &format!("{}/readyz", api.url))?;
        api.create_project()?;
        Ok(Self {
            api,
            data,
            daemon,
            command,
            log,
        })
    }

    /// A new process on the same storage and address, with nothing in its memory.
    pub fn restart(&mut self) -> Result<()> {
        // An interrupt does not wait for idle connections, as a shutdown does.
        self.daemon.stop("INT");
        let ready = format!("{}/readyz", self.api.url);
        self.daemon = Daemon::start(&mut self.command, &self.log, &ready)?;
        // So that no timed request pays for connecting.
        self.api.fetch("/healthz")
    }

    pub fn restart_with(&mut self, setting: &str, value: impl ToString) -> Result<()> {
        self.command.env(setting, value.to_string());
        self.restart()
    }
}

/// The route of a skill's `SKILL.md`, which nginx serves too.
pub fn document_path(name: &str) -> String {
    format!("{BASE}/{name}/files/SKILL.md")
}

/// 64 hex digits, for a server that lives a few seconds on loopback.
pub fn throwaway_secret() -> String {
    std::iter::repeat_with(|| fastrand::digit(16))
        .take(64)
        .collect()
}
