//! A copy of OpenAI4S's database. Python, which OpenAI4S needs anyway, makes it with SQLite's own
//! locking, so that the client links no database.

use std::{collections::HashMap, path::Path, process::Command};

use anyhow::{Result, ensure};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;
use skillyard_skill::Digest;
use tempfile::TempDir;

use crate::error::Failure;

const DUMP: &str = include_str!("dump.py");

#[derive(Deserialize)]
pub(super) struct Store {
    pub projects: Vec<String>,
    pub installations: Vec<Installation>,
    /// The path and the hash of each version's files.
    pub versions: HashMap<String, Vec<(String, String)>>,
    #[serde(skip)]
    blobs: Option<TempDir>,
}

#[derive(Deserialize)]
pub(super) struct Installation {
    /// Empty for a personal skill.
    pub project: String,
    pub name: String,
    /// Its folder.
    pub slug: String,
    /// Oldest first.
    pub events: Vec<Event>,
}

#[derive(Deserialize)]
pub(super) struct Event {
    pub kind: String,
    pub to: Option<String>,
    pub at: i64,
    pub metadata: String,
}

impl Event {
    /// By OpenAI4S's own rule for what a member may roll back to.
    pub fn by_person(&self) -> bool {
        let metadata: Value = self.metadata.parse().unwrap_or_default();
        metadata["source"] == "web_customize" || metadata["authorized_admin"] == true
    }
}

impl Store {
    pub fn copy_of(database: &Path) -> Result<Self> {
        let python = which::which("python3").or_else(|_| which::which("python"));
        let python = python.map_err(|_| Failure::new("no_python", "it needs Python 3 on PATH"))?;
        let blobs = tempfile::tempdir()?;
        let output = (Command::new(python).args(["-I", "-c", DUMP]))
            .args([database, blobs.path()])
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let cause = said.lines().last().unwrap_or("Python failed");
        ensure!(output.status.success(), "{cause}");
        Ok(Self {
            blobs: Some(blobs),
            ..serde_json::from_slice(&output.stdout)?
        })
    }

    /// None unless the database held bytes with that hash.
    pub fn blob(&self, hash: &str) -> Option<Bytes> {
        let name = hash.parse::<Digest>().ok()?.to_string();
        let bytes = std::fs::read(self.blobs.as_ref()?.path().join(name));
        bytes.ok().map(Bytes::from)
    }
}
