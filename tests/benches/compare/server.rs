//! A Skillyard server with one empty project.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::backend::Backend;
use crate::process::{self, Daemon};

pub const SCOPE: &str = "project:lab";

pub struct Server {
    pub url: String,
    pub token: String,
    pub data: PathBuf,
    pub daemon: Daemon,
}

impl Server {
    pub fn start(binary: &Path, backend: Backend, scratch: &Path) -> Result<Self> {
        let home = process::fresh_folder(scratch)?;
        let address = process::free_address()?;
        let (url, token) = (format!("http://{address}"), throwaway_secret());
        let daemon = Daemon::start(
            Command::new(binary)
                .arg("serve")
                .env_clear()
                .env("HOME", &home)
                .env("SKILLYARD_LISTEN", address.to_string())
                .env("SKILLYARD_DATA_DIR", home.join("data"))
                .env("SKILLYARD_BOOTSTRAP_TOKEN", &token)
                .envs(backend.fresh_storage()?),
            &home.join("server.log"),
            &format!("{url}/readyz"),
        )?;
        process::http()?
            .post(format!("{url}/api/v1/projects"))
            .bearer_auth(&token)
            .json(&serde_json::json!({ "id": "lab" }))
            .send()?
            .error_for_status()
            .context("cannot create the project")?;
        Ok(Self {
            url,
            token,
            data: home.join("data"),
            daemon,
        })
    }
}

/// The route of a skill's `SKILL.md`, which nginx serves too.
pub fn document_path(name: &str) -> String {
    format!("/api/v1/projects/lab/skills/{name}/files/SKILL.md")
}

/// 64 hex digits, for a server that lives a few seconds on loopback.
pub fn throwaway_secret() -> String {
    std::iter::repeat_with(|| fastrand::digit(16))
        .take(64)
        .collect()
}
