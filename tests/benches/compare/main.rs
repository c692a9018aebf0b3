//! Times Skillyard beside `tar xzf`, nginx, `skills`, MLflow and OpenAI4S in one run, and prints tables.
//!
//! Run it with `make bench`; `docs/performance.md` has the method.

#![expect(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "the report and its progress"
)]

mod api;
mod backend;
mod backups;
mod baselines;
mod cli;
mod clients;
mod compute;
mod corpus;
mod features;
mod generated;
mod install;
mod measure;
mod mlflow;
mod nginx;
mod openai4s;
mod process;
mod python;
mod queries;
mod recall;
mod report;
mod scale;
mod search;
mod server;
mod tarball;
mod web;
mod wrk;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use cli::Cli;
use corpus::Corpus;
use measure::Bench;

/// Each returns Markdown.
type Part = fn(&Bench) -> Result<String>;

const PARTS: [(&str, Part); 13] = [
    ("baselines", baselines::run),
    ("install", install::run),
    ("search", search::run),
    ("python", python::run),
    ("web", web::run),
    ("recall", recall::run),
    ("compute", compute::run),
    ("backups", backups::run),
    ("features", features::run),
    ("costs", scale::costs::run),
    ("skills", scale::skills::run),
    ("tenants", scale::tenants::run),
    ("events", scale::events::run),
];

fn main() -> Result<()> {
    // `cargo test --all-targets` runs a bench too, but without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let names = PARTS.map(|(name, _)| name);
    let only = setting("SKILLYARD_BENCH_ONLY").unwrap_or_else(|_| names.join(","));
    let only: Vec<_> = only.split(',').collect();
    ensure!(
        only.iter().all(|name| names.contains(name)),
        "SKILLYARD_BENCH_ONLY takes some of {}",
        names.join(",")
    );
    wrk::require()?;
    nginx::program()?;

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
    for (name, run) in PARTS.iter().filter(|(name, _)| only.contains(name)) {
        println!("## {name}\n\n{}", run(&bench)?);
    }
    Ok(())
}

fn setting(name: &str) -> Result<String> {
    std::env::var(name).with_context(|| format!("{name} is not set; run `make bench`"))
}
