//! What a small tenant feels of a large one's heavy work on the same process.

use std::process::Command;
use std::thread;

use anyhow::{Result, anyhow};

use super::skills::Copies;
use crate::measure::{Bench, Samples};
use crate::process;
use crate::report::{self, milliseconds};
use crate::server::{Server, document_path};
use crate::wrk::Rotation;

const RUNS: usize = 3;
const SECONDS: u32 = 2;
/// About 1,500 reads a second, on every worker.
const CONNECTIONS: u32 = 8;
const PAUSE_MILLISECONDS: u32 = 5;
/// Enough to last while the reads do.
const PUSHES: usize = 5;

/// The server's first tenant is the large one, and `search` a request of its.
pub fn run(bench: &Bench, server: &mut Server, more: &mut Copies, search: &str) -> Result<String> {
    eprintln!("Reading beside a busy tenant");
    let (large, small) = (server.api.clone(), server.api.add_tenant("neighbour")?);
    process::output(&mut bench.new_user()?.push(&small, &bench.corpus.folder))?;
    let names = bench.corpus.names();
    let paths: Vec<_> = names.into_iter().map(document_path).collect();
    let reads = Rotation::over(&paths, &small.token, &bench.scratch)?;
    let p99_during = |work: &mut (dyn FnMut() -> Result<()> + Send)| {
        process::output(&mut Command::new("sync"))?;
        thread::scope(|threads| {
            let working = threads.spawn(work);
            let read = reads.run(&small.url, CONNECTIONS, SECONDS, PAUSE_MILLISECONDS);
            working.join().map_err(|_| anyhow!("the work panicked"))??;
            anyhow::Ok(read?.p99_seconds)
        })
    };

    let [mut quiet, mut loading, mut pushing, mut indexing] = <[Samples; 4]>::default();
    for _ in 0..RUNS {
        server.restart()?;
        paths.iter().try_for_each(|path| small.fetch(path))?;
        quiet.add(p99_during(&mut || Ok(()))?);
        loading.add(p99_during(&mut || large.fetch(&document_path("probe")))?);

        let mut pushes = Vec::new();
        for _ in 0..PUSHES {
            let folder = more.write_next(&bench.scratch)?;
            pushes.push(elsewhere(&bench.new_user()?.push(&large, &folder)));
        }
        let push = |command: &mut Command| process::output(command).map(drop);
        pushing.add(p99_during(&mut || pushes.iter_mut().try_for_each(push))?);
        indexing.add(p99_during(&mut || large.fetch(search))?);
    }
    let row = |(title, p99): (&str, &Samples)| {
        let figures = [milliseconds(p99.median()), report::ratio(p99, &quiet)];
        [title.to_owned()].into_iter().chain(figures).collect()
    };
    let rows = [
        ("is idle", &quiet),
        ("is loaded for its first read", &loading),
        ("pushes 611 skills again and again", &pushing),
        ("is indexed for its first search", &indexing),
    ];
    let head = ["While the large tenant", "p99, ms", "Over idle"];
    Ok(report::table(&head, rows.map(row)))
}

/// A real client has cores of its own, so this one takes only what the server leaves.
fn elsewhere(client: &Command) -> Command {
    let mut idle = Command::new("chrt");
    idle.args(["--idle", "0"])
        .arg(client.get_program())
        .args(client.get_args())
        .env_clear()
        .envs((client.get_envs()).filter_map(|(name, value)| Some((name, value?))));
    idle
}
