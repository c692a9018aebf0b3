//! Load from `wrk -t1`, rotating over many paths.

use std::borrow::Borrow;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use reqwest::StatusCode;
use reqwest::blocking::Client;

use crate::process;
use crate::server::document_path;

/// Reads of every skill's `SKILL.md`.
pub struct Load {
    pub rotation: Rotation,
    /// Each path, with the bytes it must answer.
    documents: Vec<(String, Vec<u8>)>,
}

pub fn require() -> Result<()> {
    // It has no flag that exits with 0, so starting is the test.
    let found = Command::new("wrk").arg("--version").output();
    found
        .map(drop)
        .context("wrk is not installed; on Debian: apt-get install wrk")
}

impl Load {
    pub fn over(tree: &Path, names: &[&str], token: &str, scratch: &Path) -> Result<Self> {
        let documents = names
            .iter()
            .map(|name| {
                Ok((
                    document_path(name),
                    fs::read(tree.join(name).join("SKILL.md"))?,
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        let paths: Vec<&str> = documents.iter().map(|(path, _)| path.as_str()).collect();
        Ok(Self {
            rotation: Rotation::over(&paths, token, scratch)?,
            documents,
        })
    }

    /// Reads each path once. It warms the server, and catches what wrk counts as a success: a
    /// redirect, or the wrong bytes.
    pub fn verify(&self, url: &str) -> Result<()> {
        let http = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        for (path, expected) in &self.documents {
            let answer = http
                .get(format!("{url}{path}"))
                .bearer_auth(&self.rotation.token)
                .send()?;
            ensure!(
                answer.status() == StatusCode::OK,
                "{url}{path} answered {}",
                answer.status()
            );
            ensure!(
                answer.bytes()? == *expected,
                "{url}{path} answered other bytes"
            );
        }
        Ok(())
    }
}

/// Requests that wrk sends in turn.
pub struct Rotation {
    folder: PathBuf,
    token: String,
}

pub struct Outcome {
    pub requests: f64,
    pub per_second: f64,
    pub p99_seconds: f64,
}

impl Rotation {
    pub fn over(paths: &[impl Borrow<str>], token: &str, scratch: &Path) -> Result<Self> {
        let folder = process::fresh_folder(scratch)?;
        fs::write(folder.join("paths"), paths.join("\n"))?;
        fs::write(folder.join("rotate.lua"), include_str!("rotate.lua"))?;
        Ok(Self {
            folder,
            token: token.to_owned(),
        })
    }

    /// Requests a second, on 32 connections.
    pub fn rate(&self, url: &str, seconds: u32) -> Result<f64> {
        Ok(self.run(url, 32, seconds, 0)?.per_second)
    }

    /// Each connection rests for `pause` milliseconds after each answer.
    pub fn run(&self, url: &str, connections: u32, seconds: u32, pause: u32) -> Result<Outcome> {
        let report = process::output(
            Command::new("wrk")
                .current_dir(&self.folder)
                .args(["-t1", &format!("-c{connections}"), &format!("-d{seconds}s")])
                .args(["-s", "rotate.lua", "--timeout", "60s"])
                .args(["-H", &format!("Authorization: Bearer {}", self.token)])
                .args([url, "--", "paths", &pause.to_string()]),
        )?;
        let last_line = report.lines().last().unwrap_or_default();
        let counts: Vec<f64> = last_line
            .split(' ')
            .map_while(|count| count.parse().ok())
            .collect();
        let [requests, microseconds, failed, p99] = counts[..] else {
            bail!("unexpected output of wrk:\n{report}");
        };
        ensure!(
            failed == 0.0 && requests > 0.0,
            "requests to {url} failed:\n{report}"
        );
        Ok(Outcome {
            requests,
            per_second: requests / microseconds * 1e6,
            p99_seconds: p99 / 1e6,
        })
    }
}
