//! The client as a whole program: in the npm package and the Python one.

use std::{ffi::OsString, path::PathBuf};

use clap::{
    CommandFactory, Parser,
    error::{ContextKind, ContextValue},
};

use crate::{Command, Exit, Globals};

/// Publish, version and install skills for AI agents
#[derive(Parser)]
#[command(name = "skillyard", version)]
struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

/// Gives the exit status. `program` starts it again, if the running executable would not.
pub fn run_alone(arguments: impl IntoIterator<Item = OsString>, program: Option<PathBuf>) -> u8 {
    match Args::try_parse_from(arguments).map_err(explain) {
        Ok(Args { command, globals }) => {
            crate::run(command, &Globals { program, ..globals }, Args::command)
        }
        Err(error) => {
            // Whoever closed the pipe has read enough.
            _ = error.print();
            if error.use_stderr() {
                Exit::Usage
            } else {
                Exit::Success
            }
            .into()
        }
    }
}

/// Hints and docs suggest `skillyard serve`, so a build without it says where it is.
fn explain(error: clap::Error) -> clap::Error {
    match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(name)) if matches!(name.as_str(), "serve" | "admin") => {
            let message = format!(
                "this skillyard is the client alone, and has no `{name}`\n\n\
                 hint: The one in the release archive has it; or join a registry with `skillyard login URL`\n"
            );
            clap::Error::raw(error.kind(), message)
        }
        _ => error,
    }
}
