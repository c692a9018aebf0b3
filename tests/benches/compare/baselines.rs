//! Publishing, installing and reading the corpus on each backend, beside MLflow, `tar` and nginx.

use std::path::Path;

use anyhow::Result;

use crate::backend::Backend;
use crate::corpus::SKILLS;
use crate::measure::{Bench, EVERYTHING, Installs, READ_SECONDS, Samples};
use crate::mlflow;
use crate::nginx::Nginx;
use crate::process::{self, fresh_folder};
use crate::report::{self, megabytes, rate, ratio, time};
use crate::server::Server;
use crate::tarball::Tarball;
use crate::wrk::Load;

const PUSH_RUNS: usize = 5;
const INSTALL_RUNS: usize = 9;
const READ_RUNS: usize = 5;

/// Times are in seconds, reads per second.
#[derive(Default)]
struct Figures {
    push: Samples,
    repeated_push: Samples,
    installs: Installs,
    reads: Samples,
    nginx: Samples,
    resident_bytes: u64,
}

pub fn run(bench: &Bench) -> Result<String> {
    let peer = mlflow::run(bench)?;
    let mut columns = Vec::new();
    for backend in [Backend::Embedded, Backend::Team] {
        columns.push((backend.title(), rows(&measure(bench, backend)?, &peer)));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(format!(
        "{}\nMedians, with the lowest and highest run in brackets, of {PUSH_RUNS} pushes, \
         {INSTALL_RUNS} installs and {READ_RUNS} loads of {READ_SECONDS} s, on {cores} cores. \
         Each full install delivered {SKILLS} of {SKILLS} skills.\n\n{}",
        report::columns(&columns),
        peer.table(),
    ))
}

fn rows(ours: &Figures, mlflow: &mlflow::Figures) -> Vec<(&'static str, String)> {
    let Installs { all, one, tar } = &ours.installs;
    vec![
        ("Push the corpus", time(&ours.push)),
        (
            "**MLflow's time / ours**",
            ratio(&mlflow.publish, &ours.push),
        ),
        ("Push it again, unchanged", time(&ours.repeated_push)),
        ("Install the corpus", time(all)),
        ("`tar xzf` of the same tree", time(tar)),
        ("**Install time / `tar` time**", ratio(all, tar)),
        ("Install one skill", time(one)),
        ("Read a `SKILL.md`, with a token", rate(&ours.reads)),
        ("nginx, static, no token check", rate(&ours.nginx)),
        (
            "**Read rate / nginx rate**",
            ratio(&ours.reads, &ours.nginx),
        ),
        ("Server's resident memory", megabytes(ours.resident_bytes)),
    ]
}

fn measure(bench: &Bench, backend: Backend) -> Result<Figures> {
    let mut figures = Figures::default();

    eprintln!("{}: pushing", backend.title());
    for _ in 1..PUSH_RUNS {
        push(bench, backend, &mut figures)?;
    }
    let server = push(bench, backend, &mut figures)?;

    eprintln!("{}: installing", backend.title());
    // This warms the server, and gives tar and nginx exactly the tree that an install writes.
    let tree = fresh_folder(&bench.scratch)?;
    process::output(&mut bench.new_user()?.install(&server.api, EVERYTHING, &tree))?;
    bench.corpus.verify_in(&tree)?;
    let tarball = Tarball::of(&tree, &bench.corpus.names(), &bench.scratch)?;
    for _ in 0..INSTALL_RUNS {
        bench.install(&server, &tarball, &mut figures.installs)?;
    }

    eprintln!("{}: reading", backend.title());
    read(bench, &server, &tree, &mut figures)?;

    figures.resident_bytes = server.daemon.resident_bytes()?;
    Ok(figures)
}

/// Each push gets a new server, which has none of the blobs.
fn push(bench: &Bench, backend: Backend, figures: &mut Figures) -> Result<Server> {
    let server = Server::start(&bench.binary, backend, &bench.scratch)?;
    let mut push = bench.new_user()?.push(&server.api, &bench.corpus.folder);
    figures.push.add(process::seconds(&mut push)?);
    figures.repeated_push.add(process::seconds(&mut push)?);
    Ok(server)
}

fn read(bench: &Bench, server: &Server, tree: &Path, figures: &mut Figures) -> Result<()> {
    let (names, api) = (bench.corpus.names(), &server.api);
    let nginx = Nginx::serve_documents(tree, &names, &bench.scratch)?;
    let load = Load::over(tree, &names, &api.token, &bench.scratch)?;
    load.verify(&nginx.url)?;
    load.verify(&api.url)?;
    for _ in 0..READ_RUNS {
        let rate = |url| load.rotation.rate(url, READ_SECONDS);
        figures.nginx.add(rate(&nginx.url)?);
        figures.reads.add(rate(&api.url)?);
    }
    Ok(())
}
