//! One person's machine.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use serde_json::Value;
use tempfile::TempDir;

use super::{document, program, write};

/// An empty home folder, which is also where commands run. They inherit only `PATH`.
#[derive(Clone)]
pub struct Home {
    folder: Arc<TempDir>,
    environment: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    pub fn new() -> Self {
        let parent = std::env::temp_dir().canonicalize().unwrap();
        let folder = TempDir::with_prefix_in("home-", parent).unwrap();
        Self {
            folder: Arc::new(folder),
            environment: Vec::new(),
        }
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Without the variables whose names start with any of `starts`.
    pub fn without_env(mut self, starts: &[&str]) -> Self {
        (self.environment).retain(|(name, _)| !starts.iter().any(|start| name.starts_with(start)));
        self
    }

    pub fn env(&self, name: &str) -> Option<&str> {
        let found = self.environment.iter().rfind(|(known, _)| known == name);
        found.map(|(_, value)| &**value)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Makes the folders above it too.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(path);
        write(&path, content);
        path
    }

    /// Writes `folder/SKILL.md`, named after the last part of `folder`.
    pub fn skill(&self, folder: &str, body: &str) {
        let name = folder.rsplit('/').next().unwrap();
        self.write(&format!("{folder}/SKILL.md"), document(name, body));
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path().join(path))
            .unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.command_of("skillyard", args)
    }

    pub fn command_of(&self, name: &str, args: &[&str]) -> Command {
        self.inside(program(name), args)
    }

    /// Any program, with this home and its environment.
    pub fn inside(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.path())
            .envs(self.environment.iter().map(|(name, value)| (name, value)))
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Outcome {
        let outcome = self.run(args);
        assert_eq!(
            outcome.code, 0,
            "{args:?}\n{}{}",
            outcome.stdout, outcome.stderr
        );
        outcome
    }

    /// Runs a command that must exit with 1 and say each of `words` on standard error.
    #[track_caller]
    pub fn refused(&self, args: &[&str], words: &[&str]) -> Outcome {
        let outcome = self.run(args);
        assert_eq!(
            outcome.code, 1,
            "{args:?}\n{}{}",
            outcome.stdout, outcome.stderr
        );
        for word in words {
            assert!(
                outcome.stderr.contains(word),
                "no `{word}` in:\n{}",
                outcome.stderr
            );
        }
        outcome
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: (output.status.code()).unwrap_or_else(|| panic!("{command:?}: {output:?}")),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }
}
