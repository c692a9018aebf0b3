//! The `skillyard` command line, apart from the caller's own settings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::api::Api;
use crate::process;
use crate::server::SCOPE;

/// A user with a home folder of their own.
pub struct Cli {
    binary: PathBuf,
    pub home: PathBuf,
}

impl Cli {
    /// The home folder starts empty, so no cache or receipt of an earlier run helps.
    pub fn new(binary: &Path, scratch: &Path) -> Result<Self> {
        Ok(Self {
            binary: binary.to_owned(),
            home: process::fresh_folder(scratch)?,
        })
    }

    pub fn check(&self, folder: &Path) -> Command {
        let mut command = self.command();
        command.args(["check", "--json"]).arg(folder);
        command
    }

    pub fn push(&self, api: &Api, folder: &Path) -> Command {
        let mut command = self.in_scope(api, "push");
        command.arg(folder);
        command
    }

    pub fn install(&self, api: &Api, selection: &[&str], folder: &Path) -> Command {
        let mut command = self.in_scope(api, "install");
        command.args(selection).arg("--dir").arg(folder);
        command
    }

    /// Makes the home folder a project, whose skills go in `folder`.
    pub fn add(&self, api: &Api, selection: &[&str], folder: &str) -> Command {
        let mut command = self.in_scope(api, "add");
        command.args(selection).args(["--dir", folder]);
        command
    }

    pub fn sync(&self, api: &Api) -> Command {
        self.against(api, "sync")
    }

    pub fn update(&self, api: &Api, folder: &Path) -> Command {
        let mut command = self.against(api, "update");
        command.args(["--all", "--dir"]).arg(folder);
        command
    }

    pub fn recall(&self, api: &Api, version: &str) -> Command {
        let mut command = self.in_scope(api, "recall");
        command.args([version, "--reason", "a benchmark"]);
        command
    }

    pub fn in_scope(&self, api: &Api, subcommand: &str) -> Command {
        let mut command = self.against(api, subcommand);
        command.args(["--scope", SCOPE]);
        command
    }

    pub fn against(&self, api: &Api, subcommand: &str) -> Command {
        let mut command = self.command();
        command
            .arg(subcommand)
            .env("SKILLYARD_URL", &api.url)
            .env("SKILLYARD_TOKEN", &api.token);
        command
    }

    fn command(&self) -> Command {
        process::at_home(&self.binary, &self.home)
    }
}
