//! Other people's clients, each run by a new user with its telemetry off.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;
use serde_json::{Value, json};

use crate::api::{self, Api};
use crate::corpus::SKILLS;
use crate::nginx::Nginx;
use crate::server::{SCOPE, Server};
use crate::{process, setting};

const INDEX: &str = ".well-known/agent-skills/index.json";

/// npm's `skills`, and a static copy of a server's well-known index for it to install from.
pub struct SkillsCli {
    programs: PathBuf,
    nginx: Nginx,
}

impl SkillsCli {
    pub fn mirroring(server: &Server, scratch: &Path) -> Result<Self> {
        let http = process::http()?;
        let url = Url::parse(&format!("{}{}", server.api.url, new_index(&server.api)?))?;
        let mut index: Value = http.get(url.clone()).send()?.error_for_status()?.json()?;

        let www = process::fresh_folder(scratch)?;
        let entries = index["skills"].as_array_mut().context("no `skills`")?;
        for (number, entry) in entries.iter_mut().enumerate() {
            let artifact = url.join(entry["url"].as_str().context("an entry has no `url`")?)?;
            let extension = if entry["type"] == "archive" {
                "zip"
            } else {
                "md"
            };
            let copy = format!("{number}.{extension}");
            let bytes = http.get(artifact).send()?.error_for_status()?.bytes()?;
            fs::write(www.join(&copy), bytes)?;
            entry["url"] = format!("../../{copy}").into();
        }
        let copy = www.join(INDEX);
        fs::create_dir_all(copy.parent().context("the index has a folder")?)?;
        fs::write(copy, index.to_string())?;
        Ok(Self {
            programs: setting("SKILLYARD_TEST_AGENT_CLIENTS")?.into(),
            nginx: Nginx::serve(&www, scratch)?,
        })
    }

    /// The seconds that it takes to install the `expected` skills that `pattern` names.
    pub fn add(&self, pattern: &str, expected: usize, scratch: &Path) -> Result<f64> {
        let home = process::fresh_folder(scratch)?;
        let path = format!("{}:{}", self.programs.display(), setting("PATH")?);
        let seconds = process::seconds(
            process::at_home(self.programs.join("skills"), &home)
                .args(["add", &self.nginx.url, "-y", "-a", "claude-code", "--copy"])
                .args(["--skill", pattern])
                .envs([("DO_NOT_TRACK", "1"), ("DISABLE_TELEMETRY", "1")])
                .env("PATH", path),
        )?;
        // It exits with 0 whatever it skipped.
        let arrived = fs::read_dir(home.join(".claude/skills"))?
            .flatten()
            .filter(|folder| folder.path().join("SKILL.md").is_file())
            .count();
        ensure!(
            arrived == expected,
            "`skills` installed {arrived} of {expected}"
        );
        Ok(seconds)
    }
}

/// Makes a link to the project, and gives the path of its well-known index.
pub fn new_index(api: &Api) -> Result<String> {
    let link = api.post("/api/v1/links", json!({ "scope": SCOPE }))?;
    let link = Url::parse(api::text(&link, "url")?)?;
    Ok(format!("{}/{INDEX}", link.path()))
}

/// A git `subcommand` on the project's repository.
pub fn git(api: &Api, home: &Path, subcommand: &[&str]) -> Command {
    let basic = BASE64_STANDARD.encode(format!("token:{}", api.token));
    let mut git = process::at_home("git", home);
    git.arg("-c")
        .arg(format!("http.extraHeader=Authorization: Basic {basic}"))
        .args(subcommand)
        .arg(format!("{}/git/project-lab.git", api.url));
    git
}

pub const SHALLOW_CLONE: &[&str] = &["clone", "--quiet", "--depth", "1"];

/// The seconds that a shallow clone of the corpus takes.
pub fn git_clone(server: &Server, scratch: &Path) -> Result<f64> {
    let home = process::fresh_folder(scratch)?;
    let seconds = process::seconds(git(&server.api, &home, SHALLOW_CLONE).arg("clone"))?;
    let list = ["-C", "clone", "ls-files", "*/SKILL.md"];
    let documents = process::output(process::at_home("git", &home).args(list))?;
    let arrived = documents.lines().count();
    ensure!(arrived >= SKILLS, "git cloned {arrived} of {SKILLS}");
    Ok(seconds)
}
