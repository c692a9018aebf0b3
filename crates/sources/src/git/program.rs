//! The user's own `git`, for the remotes that are not HTTP. It checks nothing out.

use std::{io, path::Path, process::Stdio};

use gix_hash::ObjectId;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
};

use super::commit_id;
use crate::{Error, error::excerpt};

/// Set inside a hook, where they would point at the user's repository.
const INHERITED: [&str; 5] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
];

/// The commit that `reference` stands for, and a pack of it.
pub(super) async fn fetch(
    remote: &str,
    reference: &str,
    limit: u64,
) -> Result<(ObjectId, Vec<u8>), Error> {
    let scratch = tempfile::tempdir().map_err(failed)?;
    let folder = scratch.path();
    run(folder, &["init", "--bare", "--quiet", "--template="]).await?;
    let fetch = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc"];
    run(folder, &[&fetch[..], &["--", remote, reference]].concat()).await?;
    let head = run(folder, &["rev-parse", "--verify", "FETCH_HEAD^{commit}"]).await?;
    let commit = commit_id(head.trim());
    let commit = commit.ok_or_else(|| Error::invalid("the repository", "it does not use SHA-1"))?;

    let mut packer = git(folder, &["pack-objects", "--quiet", "--revs", "--stdout"]);
    let packer = packer.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut packer = packer.stderr(Stdio::null()).spawn().map_err(failed)?;
    let mut pack = Vec::new();
    if let Some((mut input, output)) = packer.stdin.take().zip(packer.stdout.take()) {
        input.write_all(head.as_bytes()).await.map_err(failed)?;
        drop(input);
        let mut output = output.take(limit.saturating_add(1));
        output.read_to_end(&mut pack).await.map_err(failed)?;
    }
    if pack.len() as u64 > limit {
        return Err(Error::too_large("the repository", limit, "bytes"));
    }
    Ok((commit, pack))
}

fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    for name in INHERITED {
        command.env_remove(name);
    }
    command
        .arg("--git-dir")
        .arg(folder)
        .args(arguments)
        // The user's `insteadOf` may lead to HTTP. Nothing may lead to `ext::`.
        .env("GIT_ALLOW_PROTOCOL", "ssh:file:git:https:http")
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command
}

async fn run(folder: &Path, arguments: &[&str]) -> Result<String, Error> {
    let output = git(folder, arguments).output().await.map_err(failed)?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::Git(excerpt(&String::from_utf8_lossy(
            &output.stderr,
        )))),
    }
}

fn failed(cause: io::Error) -> Error {
    Error::Git(format!("it could not be run: {cause}"))
}
