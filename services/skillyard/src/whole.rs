//! The client's commands, with the server's beside them.

use clap::{CommandFactory, Parser, Subcommand};

use crate::{admin, serve};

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
    Serve(Box<serve::Args>),
    /// Act on a registry's database from its own machine, with no token
    #[command(subcommand)]
    Admin(Box<admin::Command>),
    #[command(flatten)]
    Client(Box<skillyard_cli::Command>),
}

/// Gives the exit status.
pub(crate) fn run() -> u8 {
    let Args { command, globals } = Args::parse();
    let outcome = match command {
        Command::Client(command) => return skillyard_cli::run(*command, &globals, Args::command),
        Command::Serve(args) => serve::run(&args, globals.json),
        Command::Admin(command) => admin::run(&command, globals.json),
    };
    outcome.map_or_else(|error| skillyard_cli::report(&error, globals.json), |()| 0)
}
