//! Running a skill's script: what was approved, from a copy that nobody has had the chance to edit.

mod process;

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};
#[cfg(unix)]
use std::{fs::Permissions, os::unix::fs::PermissionsExt};

use futures_util::{StreamExt, TryStreamExt, stream};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use skillyard_api::Detail;
use skillyard_mcp::{Effect, Error, Result, Session, Tool};
use skillyard_skill::{FileEntry, KERNEL};
use tempfile::TempDir;
use tokio::process::Command;

pub use self::process::Ended;

const DEFAULT_SECONDS: u64 = 60;
const MAX_SECONDS: u64 = 600;
const FILES_AT_ONCE: usize = 8;
/// Of each stream, so that both fit in one result.
const MODEL_BYTES: usize = 24_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    name: String,
    /// Within the skill, such as scripts/convert.py.
    path: String,
    /// Passed as they are, with no shell.
    #[serde(default)]
    args: Vec<String>,
    /// In seconds, up to 600; 60 by default.
    timeout: Option<u64>,
}

pub(crate) fn tool() -> Tool {
    let answer = |session: Session, asked: Run| async move {
        let ended = run(&session, asked, MODEL_BYTES, None).await?;
        match ended.exit_code {
            Some(0) => Ok(ended.to_string()),
            _ => Err(Error::refused(ended)),
        }
    };
    Tool::new(
        "run_skill_script",
        Effect::Runs,
        answer,
        "Run a script of a skill's live version in the working directory, and get its exit code and output.",
    )
}

/// Keeps `kept_bytes` of each stream. Interpreters are looked for in `programs` first.
pub async fn run(
    session: &Session,
    asked: Run,
    kept_bytes: usize,
    programs: Option<PathBuf>,
) -> Result<Ended> {
    let skill = session
        .skill(&asked.name.parse().map_err(Error::refused)?)
        .await?;
    let path = asked.path.trim_start_matches("./");
    let script = skill.files.get(path);
    let script = script.ok_or_else(|| Error::refused(format_args!("there is no file `{path}`")))?;
    // A skill without code goes live with no administrator's approval.
    if !skill.summary.has_code {
        return Err(not_a_script(script));
    }
    let (copy, folder) = copy(session, &skill).await?;
    let mut command = command(script, &folder)?;
    command.args(&asked.args);
    for (name, _) in env::vars_os() {
        // Windows ignores the case of a name.
        if name
            .to_ascii_uppercase()
            .as_encoded_bytes()
            .starts_with(b"SKILLYARD_")
        {
            command.env_remove(name);
        }
    }
    command.env("SKILL_DIR", &folder);
    let importable = skill.files.get(KERNEL).map(|_| copy.path().to_owned());
    for (variable, first) in [("PATH", programs), ("PYTHONPATH", importable)] {
        if let Some(first) = first {
            let usual = env::var_os(variable).filter(|it| !it.is_empty());
            let all = [first]
                .into_iter()
                .chain(usual.iter().flat_map(env::split_paths));
            command.env(variable, env::join_paths(all).map_err(Error::refused)?);
        }
    }
    let seconds = asked
        .timeout
        .unwrap_or(DEFAULT_SECONDS)
        .clamp(1, MAX_SECONDS);
    let ended = process::run(command, Duration::from_secs(seconds), kept_bytes).await;
    ended.map_err(|cause| Error::refused(format_args!("cannot run `{path}`: {cause}")))
}

/// The skill's folder lies in the temporary one, under the name that Python imports it by.
async fn copy(session: &Session, skill: &Detail) -> Result<(TempDir, PathBuf)> {
    let mut builder = tempfile::Builder::new();
    // On Windows each user has a temporary folder of their own.
    #[cfg(unix)]
    builder.permissions(Permissions::from_mode(0o700));
    let temporary = builder.prefix("skillyard-run-").tempdir()?;
    let folder = temporary.path().join(skill.summary.name.bare().module());
    let files = skill.files.files();
    let contents: Vec<_> = stream::iter(0..files.len())
        .map(|index| session.bytes(skill, &files[index]))
        .buffered(FILES_AT_ONCE)
        .try_collect()
        .await?;
    for (file, bytes) in files.iter().zip(contents) {
        let path = folder.join(file.path.as_str());
        fs_err::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs_err::write(&path, &bytes)?;
        // Most archives lose the exec bit, and a shebang counts as code without it.
        #[cfg(unix)]
        if file.executable || bytes.starts_with(b"#!") {
            fs_err::set_permissions(&path, Permissions::from_mode(0o700))?;
        }
    }
    Ok((temporary, folder))
}

/// By its shebang where the system reads one, else by its extension, else as a binary.
fn command(script: &FileEntry, root: &Path) -> Result<Command> {
    let path = root.join(script.path.as_str());
    if cfg!(unix) && fs_err::read(&path)?.starts_with(b"#!") {
        return Ok(Command::new(path));
    }
    let interpreter = match path.extension().and_then(|extension| extension.to_str()) {
        Some("py") if cfg!(windows) => "python",
        Some("py") => "python3",
        Some("sh" | "bash") => "bash",
        Some("js" | "mjs" | "cjs") => "node",
        Some("R" | "r") => "Rscript",
        _ if script.executable => return Ok(Command::new(path)),
        _ => return Err(not_a_script(script)),
    };
    let mut command = Command::new(interpreter);
    command.arg(path);
    Ok(command)
}

fn not_a_script(file: &FileEntry) -> Error {
    Error::refused(format_args!("`{}` is not a script", file.path))
}
