//! The text that a host's `sh` is given. Every value in it goes through [`quoted`].

use secrecy::ExposeSecret;

use crate::providers::{ProviderError, Task};

const SHARED: &str = include_str!("shell/job.sh");

/// The shell functions, set up for one job.
pub(super) struct Library(String);

impl Library {
    pub fn new(
        kind: &str,
        folder: &str,
        id: &str,
        options: &[String],
    ) -> Result<Self, ProviderError> {
        let (folder, id) = (quoted([folder])?, quoted([id])?);
        let options = quoted([quoted(options)?])?;
        // The host reads them a byte at a time, so comments and indentation stay here.
        let lines = SHARED.lines().chain(kind.lines()).map(str::trim_start);
        let code: Vec<_> = lines.filter(|line| !line.starts_with('#')).collect();
        let code = code.join("\n");
        Ok(Self(format!(
            "folder={folder} id={id} options={options}\n{code}\n"
        )))
    }

    /// A function's name, then its arguments.
    pub fn calling(&self, words: &[&str]) -> Result<String, ProviderError> {
        Ok(format!("{}{}", self.0, quoted(words)?))
    }
}

/// Sets the job's environment, and its command as the arguments, with built-in commands alone.
pub(super) fn launch(task: &Task) -> Result<String, ProviderError> {
    let mut lines = Vec::new();
    if let Some(folder) = &task.skill_folder {
        let folder = quoted([folder])?;
        lines.push(format!(
            r#"export SKILLYARD_SKILL_DIR="$PYTHONPATH"/{folder}"#
        ));
    }
    if task.resources.gpus == 0 {
        lines.push("export CUDA_VISIBLE_DEVICES=".into());
    }
    for (name, value) in &task.secrets {
        let assignment = format!("{name}={}", value.expose_secret());
        lines.push(format!("export {}", quoted([assignment])?));
    }
    lines.push(format!("set -- {}", quoted(&task.command)?));
    Ok(lines.join("\n"))
}

fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String, ProviderError> {
    let words: Vec<_> = words.into_iter().collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).map_err(|_| ProviderError::Failed {
        code: "invalid_job",
        message: "a command or a secret cannot hold a NUL".into(),
    })
}
