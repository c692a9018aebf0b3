//! Asking git's credential helpers, as `git clone` would.

use std::{
    io::{IsTerminal, stderr, stdin},
    process::Stdio,
};

use secrecy::{ExposeSecret, SecretString};
use skillyard_sources::Credential;
use tokio::{io::AsyncWriteExt, process::Command};
use url::Url;

pub(super) struct Filled {
    pub credential: Credential,
    record: SecretString,
}

impl Filled {
    /// None without git, or if it has no credential for the URL.
    pub async fn ask(url: &Url) -> Option<Self> {
        let record = run("fill", &format!("url={url}\n")).await?;
        let field = |key| record.lines().find_map(|line| line.strip_prefix(key));
        Some(Self {
            credential: Credential::Basic {
                user: field("username=")?.to_owned(),
                password: field("password=")?.into(),
            },
            record: record.into(),
        })
    }

    /// Lets a helper keep what the person typed.
    pub async fn approve(self) {
        run("approve", self.record.expose_secret()).await;
    }
}

async fn run(action: &str, input: &str) -> Option<String> {
    let mut git = Command::new("git");
    if !(stdin().is_terminal() && stderr().is_terminal()) {
        git.args(["-c", "credential.interactive=false"])
            .env("GIT_TERMINAL_PROMPT", "0")
            .env_remove("SSH_ASKPASS")
            .stderr(Stdio::null());
    }
    git.args(["credential", action]).kill_on_drop(true);
    let git = git.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut git = git.spawn().ok()?;
    git.stdin.take()?.write_all(input.as_bytes()).await.ok()?;
    let output = git.wait_with_output().await.ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then_some(text)
}
