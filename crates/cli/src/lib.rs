//! The client's commands. The binary adds `serve` and calls [`run`].

mod alone;
mod batch;
mod bounds;
mod change;
mod commands;
mod context;
mod credentials;
pub mod embedded;
mod error;
mod installing;
mod inventory;
mod logins;
mod machine;
mod memory;
mod printer;
mod project;
mod render;
mod script;
mod sources;
mod spec;
mod store;
mod target;
mod text;

use std::path::PathBuf;

pub use alone::run_alone;
pub use commands::Command;
pub use logins::sign_in_local;
use skillyard_telemetry::{Export, Span, SpanKind};

use crate::{context::Context, error::Failure, printer::Printer};

/// The options that every command takes.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Global options", about = None, long_about = None)]
pub struct Globals {
    /// Print one JSON document on standard output, errors too
    #[arg(long, global = true)]
    pub json: bool,

    /// Print only data and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,

    /// Where a change needs confirming in a browser, print the link and exit with 1
    #[arg(long, global = true)]
    pub no_wait: bool,

    /// The registry, in place of the one that `login` saved
    #[arg(long, global = true, env = "SKILLYARD_URL", hide_env_values = true)]
    pub url: Option<String>,

    /// What starts this program again, where that is not the running executable.
    #[arg(skip)]
    program: Option<PathBuf>,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Success,
    /// Refused or failed, in whole or in part. The command has said why.
    Failure,
    Usage,
    /// That of a job.
    Status(u8),
}

impl Exit {
    /// As a shell reports Ctrl-C.
    pub(crate) const INTERRUPTED: Self = Self::Status(130);

    pub(crate) fn success_if(done: bool) -> Self {
        if done { Self::Success } else { Self::Failure }
    }
}

impl From<Exit> for u8 {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::Usage => 2,
            Exit::Status(status) => status,
        }
    }
}

/// Runs one command to its end. `root` builds the binary's whole parser, for completions.
pub fn run(command: Command, globals: &Globals, root: impl FnOnce() -> clap::Command) -> u8 {
    let ctx = Context::new(globals);
    // Variables meant for another program are no reason to fail.
    let _export = Export::traces("skillyard-cli")
        .inspect_err(|cause| ctx.printer.warn(format_args!("no trace is sent: {cause}")));
    let parent = std::env::var("TRACEPARENT").ok();
    let span = Span::continuing(parent.as_deref(), (&command).into(), SpanKind::Client);
    let attempt = || {
        let _current = span.enter();
        let exit = block_on(command.run(&ctx, root))?;
        ctx.printer.finish()?;
        anyhow::Ok(exit)
    };
    let status = match attempt() {
        Ok(exit) => exit.into(),
        Err(error) => report(&error, globals.json),
    };
    span.set("process.exit.code", i64::from(status));
    if status != 0 {
        span.fail("_OTHER");
    }
    status
}

fn block_on(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    // One thread starts fastest; what is heavy runs on blocking threads.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let exit = runtime.block_on(command);
    // A name lookup that timed out, or a read of standard input, may still hold a thread.
    runtime.shutdown_background();
    exit
}

/// Prints an error and what to do about it, and gives the exit status that goes with it.
pub fn report(error: &anyhow::Error, json: bool) -> u8 {
    let failure = Failure::of(error);
    let printer = Printer::new(json, false);
    printer.json(&failure);
    failure.print(&printer);
    failure.exit.into()
}

#[cfg(test)]
mod tests {
    use clap::{Args, Subcommand};

    use super::*;

    #[test]
    fn the_arguments_of_every_command_are_consistent() {
        let root = Globals::augment_args(clap::Command::new("skillyard"));
        Command::augment_subcommands(root).debug_assert();
    }
}
