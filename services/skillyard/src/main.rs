//! The one binary: the command line and, with the `server` feature, `serve` and `admin`.

#[cfg(feature = "server")]
mod admin;
#[cfg(feature = "server")]
mod serve;

use std::process::ExitCode;

use clap::{
    CommandFactory, Parser, Subcommand,
    error::{ContextKind, ContextValue},
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Publish, version and install skills for AI agents
#[derive(Parser)]
#[command(name = "skillyard", version)]
struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: skillyard_cli::Globals,
}

#[derive(Subcommand)]
enum Command {
    /// Run a registry, with every service on one port
    #[cfg(feature = "server")]
    Serve(Box<serve::Args>),
    /// Act on a registry's database from its own machine, with no token
    #[cfg(feature = "server")]
    #[command(subcommand)]
    Admin(Box<admin::Command>),
    #[command(flatten)]
    Client(Box<skillyard_cli::Command>),
}

fn main() -> ExitCode {
    let Args { command, globals } = Args::try_parse().unwrap_or_else(|error| explain(error).exit());
    match command {
        Command::Client(command) => skillyard_cli::run(*command, &globals, Args::command),
        #[cfg(feature = "server")]
        Command::Serve(args) => exit_code(serve::run(&args, globals.json), globals.json),
        #[cfg(feature = "server")]
        Command::Admin(command) => exit_code(admin::run(&command, globals.json), globals.json),
    }
}

#[cfg(feature = "server")]
fn exit_code(outcome: anyhow::Result<()>, json: bool) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => skillyard_cli::report(&error, json),
    }
}

/// Hints and docs suggest `skillyard serve`, so a build without it says where it is.
fn explain(error: clap::Error) -> clap::Error {
    match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(name))
            if !cfg!(feature = "server") && matches!(name.as_str(), "serve" | "admin") =>
        {
            let message = format!(
                "this skillyard is the client alone, and has no `{name}`\n\n\
                 hint: The one in the release archive has it; or join a registry with `skillyard login URL`\n"
            );
            clap::Error::raw(error.kind(), message)
        }
        _ => error,
    }
}
