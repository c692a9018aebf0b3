//! Times Skillyard beside `tar xzf`, nginx, `skills` and OpenAI4S in one run, and prints tables.
//!
//! Run it with `make bench`; `docs/performance.md` has the method.

#![expect(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "the report and its progress"
)]

mod backend;
mod backups;
mod cli;
mod clients;
mod compute;
mod corpus;
mod install;
mod measure;
mod nginx;
mod openai4s;
mod process;
mod python;
mod queries;
mod recall;
mod report;
mod search;
mod server;
mod tarball;
mod web;
mod wrk;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use backend::Backend;
use cli::Cli;
use corpus::Corpus;
use measure::Bench;

fn main() -> Result<()> {
    // `cargo test --all-targets` runs a bench too, but without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let only = setting("SKILLYARD_BENCH_ONLY").ok();
    ensure!(
        matches!(
            only.as_deref(),
            None | Some("backups" | "compute" | "install" | "python" | "recall" | "search" | "web")
        ),
        "SKILLYARD_BENCH_ONLY can only be `backups`, `compute`, `install`, `python`, `recall`, `search` or `web`"
    );
    let wanted = |part| only.as_deref().is_none_or(|only| only == part);
    if wanted("search") {
        wrk::require()?;
    }
    if wanted("install") {
        nginx::program()?;
    }

    // Beside the build and not in /tmp, which is often memory, where fsync is free.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let binary = PathBuf::from(setting("SKILLYARD_BIN")?);
    let cli = Cli::new(&binary, scratch.path())?;
    let corpus = Corpus::read(setting("SKILLYARD_TEST_CORPUS")?.into(), &cli)?;
    let bench = Bench {
        binary,
        scratch: scratch.path().to_owned(),
        corpus,
    };

    if only.is_none() {
        let mut columns = Vec::new();
        for backend in [Backend::Embedded, Backend::Team] {
            columns.push((backend, bench.run(backend)?));
        }
        println!("{}", report::render(&columns));
    }
    if wanted("backups") {
        println!("{}", backups::run(&bench)?);
    }
    if wanted("compute") {
        println!("{}", compute::run(&bench)?);
    }
    if wanted("install") {
        println!("{}", install::run(&bench)?);
    }
    if wanted("python") {
        println!("{}", python::run(&bench)?);
    }
    if wanted("recall") {
        println!("{}", recall::run(&bench)?);
    }
    if wanted("web") {
        println!("{}", web::run(&bench)?);
    }
    if wanted("search") {
        print!("{}", search::run(&bench)?);
    }
    Ok(())
}

fn setting(name: &str) -> Result<String> {
    std::env::var(name).with_context(|| format!("{name} is not set; run `make bench`"))
}
