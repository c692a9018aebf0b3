//! The server's own processor time for each kind of request, from which a deployment is sized.

use anyhow::Result;

use super::probe::Probe;
use crate::measure::{Bench, EVERYTHING, READ_SECONDS};
use crate::process::{self, fresh_folder};
use crate::queries::Queries;
use crate::report;
use crate::server::{SCOPE, document_path};
use crate::wrk::Rotation;

/// Linux counts processor time in hundredths of a second, so each figure needs many requests.
const COMMANDS: u32 = 100;

pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Costing requests");
    let (server, user) = (super::new_server(bench)?, bench.new_user()?);
    let (api, names) = (&server.api, bench.corpus.names());
    process::output(&mut user.push(api, &bench.corpus.folder))?;
    process::output(&mut user.add(api, EVERYTHING, "skills"))?;
    let mut probe = Probe::new(bench, api)?;

    // The first round warms the server. `work` says how many requests it made.
    let cost = |work: &mut dyn FnMut() -> Result<f64>| {
        work()?;
        let before = server.daemon.cpu_seconds()?;
        let requests = work()?;
        let seconds = (server.daemon.cpu_seconds()? - before) / requests;
        anyhow::Ok(format!("{:.2} ms", seconds * 1000.0))
    };
    // On one connection, so that no two requests share a read of the head.
    let of_requests = |paths: Vec<String>| {
        let rotation = Rotation::over(&paths, &api.token, &bench.scratch)?;
        cost(&mut || Ok(rotation.run(&api.url, 1, READ_SECONDS, 0)?.requests))
    };
    let of_commands = |times: u32, run: &mut dyn FnMut() -> Result<()>| {
        cost(&mut || (0..times).try_for_each(|_| run()).map(|()| times.into()))
    };
    let install = |selection: &[&str]| {
        let folder = fresh_folder(&bench.scratch)?;
        process::output(&mut bench.new_user()?.install(api, selection, &folder)).map(drop)
    };
    let load = |name| format!("/api/v1/view/skills/{name}?scope={SCOPE}");
    let one = [bench.corpus.median_skill().name.as_str()];
    let rows = [
        (
            "Read a file",
            of_requests(names.iter().copied().map(document_path).collect())?,
        ),
        (
            "Load a skill",
            of_requests(names.iter().map(load).collect())?,
        ),
        (
            "Search",
            of_requests(Queries::read(&bench.corpus)?.targets()?)?,
        ),
        (
            "The prompt block",
            of_requests(vec![format!("/api/v1/view/prompt?scope={SCOPE}")])?,
        ),
        (
            "`sync` of the corpus, with nothing to do",
            of_commands(COMMANDS, &mut || {
                process::output(&mut user.sync(api)).map(drop)
            })?,
        ),
        (
            "Install one skill",
            of_commands(COMMANDS, &mut || install(&one))?,
        ),
        (
            "Install the corpus",
            of_commands(COMMANDS / 10, &mut || install(EVERYTHING))?,
        ),
        (
            "Push an edit and approve it",
            of_commands(COMMANDS / 2, &mut || probe.change().map(drop))?,
        ),
    ];
    Ok(report::column(super::backend(), &rows))
}
