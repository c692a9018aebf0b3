//! The `skillyard` command line, apart from the caller's own settings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process;
use crate::server::{SCOPE, Server};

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

    pub fn push(&self, server: &Server, folder: &Path) -> Command {
        let mut command = self.in_scope(server, "push");
        command.arg(folder);
        command
    }

    pub fn install(&self, server: &Server, selection: &[&str], folder: &Path) -> Command {
        let mut command = self.in_scope(server, "install");
        command.args(selection).arg("--dir").arg(folder);
        command
    }

    /// Makes the home folder a project, whose skills go in `folder`.
    pub fn add(&self, server: &Server, selection: &[&str], folder: &str) -> Command {
        let mut command = self.in_scope(server, "add");
        command.args(selection).args(["--dir", folder]);
        command
    }

    pub fn sync(&self, server: &Server) -> Command {
        self.against(server, "sync")
    }

    pub fn update(&self, server: &Server, folder: &Path) -> Command {
        let mut command = self.against(server, "update");
        command.args(["--all", "--dir"]).arg(folder);
        command
    }

    pub fn recall(&self, server: &Server, version: &str) -> Command {
        let mut command = self.in_scope(server, "recall");
        command.args([version, "--reason", "a benchmark"]);
        command
    }

    fn in_scope(&self, server: &Server, subcommand: &str) -> Command {
        let mut command = self.against(server, subcommand);
        command.args(["--scope", SCOPE]);
        command
    }

    fn against(&self, server: &Server, subcommand: &str) -> Command {
        let mut command = self.command();
        command
            .arg(subcommand)
            .env("SKILLYARD_URL", &server.url)
            .env("SKILLYARD_TOKEN", &server.token);
        command
    }

    fn command(&self) -> Command {
        process::at_home(&self.binary, &self.home)
    }
}
