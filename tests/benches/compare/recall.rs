//! How long a recall takes to reach machines that watch.

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::backend::Backend;
use crate::cli::Cli;
use crate::measure::{Bench, Samples};
use crate::server::{SCOPE, Server};
use crate::{process, report};

const WATCHERS: usize = 200;
const RUNS: usize = 5;
const POLL: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_secs(120);

struct Watcher {
    user: Cli,
    process: Child,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("recalling from {WATCHERS} watchers");
    let server = Server::start(&bench.binary, Backend::Embedded, &bench.scratch)?;
    let admin = bench.new_user()?;
    let watchers = (0..WATCHERS).map(|number| watcher(bench, &server, number));
    let watchers = watchers.collect::<Result<Vec<_>>>()?;
    let holders = |query: &str| -> Result<usize> {
        let list = (server.api).get(&format!("/api/v1/inventory?limit=500&{query}"))?;
        Ok(list["holders"].as_array().context("no `holders`")?.len())
    };

    let (mut removed, mut shown) = (Samples::default(), Samples::default());
    for run in 0..RUNS {
        let name = format!("bad-{run}");
        let folder = admin.home.join(&name);
        fs::create_dir(&folder)?;
        let document = format!("---\nname: {name}\ndescription: Goes wrong.\n---\n\nDo it.\n");
        fs::write(folder.join("SKILL.md"), document)?;
        process::output(&mut admin.push(&server.api, &folder))?;
        let query = format!("name={name}");
        until(|| Ok(holders(&query)? == WATCHERS))?;
        process::output(&mut std::process::Command::new("sync"))?;

        let start = Instant::now();
        process::output(&mut admin.recall(&server.api, &format!("{name}@1")))?;
        let holds = |it: &Watcher| it.user.home.join("out").join(&name).exists();
        until(|| Ok(!watchers.iter().any(holds)))?;
        removed.add(start.elapsed().as_secs_f64());
        until(|| Ok(holders(&query)? == 0))?;
        shown.add(start.elapsed().as_secs_f64());
    }
    let title = format!("A recall leaves the folders of {WATCHERS} watchers");
    let rows = [
        (title.as_str(), report::time(&removed)),
        ("The inventory shows that it has", report::time(&shown)),
    ];
    Ok(report::column(Backend::Embedded, &rows))
}

/// Each is another user, on another machine.
fn watcher(bench: &Bench, server: &Server, number: usize) -> Result<Watcher> {
    let viewer = server.api.add_user(&format!("user-{number}"), "viewer")?;
    let user = bench.new_user()?;
    let manifest = format!("dirs = [\"out\"]\nsubscribe = [\"{SCOPE}\"]\n");
    fs::write(user.home.join("skillyard.toml"), manifest)?;
    let process = user
        .sync(&viewer)
        .arg("--watch")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(Watcher { user, process })
}

fn until(holds: impl Fn() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !holds()? {
        ensure!(start.elapsed() < PATIENCE, "some watchers never followed");
        sleep(POLL);
    }
    Ok(())
}
