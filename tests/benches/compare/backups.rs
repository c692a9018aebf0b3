//! Backup, restore and verify of the corpus and of ten times that, beside `tar czf`.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::measure::{Bench, Samples};
use crate::server::Server;
use crate::{process, report};

const RUNS: usize = 3;
/// Each in a tenant of its own, since tenants share no blobs.
const COPIES: usize = 10;
const WORK: [&str; 5] = [
    "`tar czf` of the data folder",
    "Backup",
    "Verify",
    "Restore into SQLite, and verify",
    "Restore into Postgres and S3, and verify",
];

/// Seconds, and the most memory of any run in KiB.
type Cost = (Samples, u64);

pub fn run(bench: &Bench) -> Result<String> {
    let mut server = bench.loaded_server()?;
    let once = measure(bench, &server)?;
    let operator = server.api.token.clone();
    for copy in 1..COPIES {
        let post = |token: &str, route: &str, body: Value| -> Result<Value> {
            let request = process::http()?.post(format!("{}/api/v1/{route}", server.api.url));
            Ok(request
                .bearer_auth(token)
                .json(&body)
                .send()?
                .error_for_status()?
                .json()?)
        };
        let tenant = json!({ "id": format!("copy-{copy}"), "admin": "admin" });
        let issued = post(&operator, "tenants", tenant)?;
        let token = issued["token"].as_str().context("no token")?;
        post(token, "projects", json!({ "id": "lab" }))?;
        server.api.token = token.to_owned();
        process::output(&mut bench.new_user()?.push(&server.api, &bench.corpus.folder))?;
    }
    let tenfold = measure(bench, &server)?;

    let mut table = format!("| Work | The corpus | {COPIES} times that | Growth in time |\n");
    table += "| --- | ---: | ---: | ---: |\n";
    let cell =
        |(time, kib): &Cost| format!("{}, {}", report::time(time), report::megabytes(kib * 1024));
    for (work, (once, tenfold)) in WORK.iter().zip(once.iter().zip(&tenfold)) {
        let growth = report::ratio(&tenfold.0, &once.0);
        table += &format!(
            "| {work} | {} | {} | {growth} |\n",
            cell(once),
            cell(tenfold)
        );
    }
    Ok(table)
}

fn measure(bench: &Bench, server: &Server) -> Result<[Cost; WORK.len()]> {
    let mut costs: [Cost; WORK.len()] = Default::default();
    let key = std::fs::read_to_string(server.data.join("secret-key"))?;
    for _ in 0..RUNS {
        let home = tempfile::tempdir_in(&bench.scratch)?;
        let timed = |program: &Path, args: &[&str]| {
            let mut command = process::at_home("time", home.path());
            command
                .args(["-f", "%M", "-o", "peak"])
                .arg(program)
                .args(args);
            command
        };
        let admin = |data: &Path, args: &[&str]| {
            let mut command = timed(&bench.binary, &[&["admin"], args].concat());
            command.env("SKILLYARD_DATA_DIR", data);
            command
        };
        let restore = |backend: Backend| -> Result<Command> {
            let mut command = admin(Path::new("data"), &["restore", "backup"]);
            command
                .envs(backend.fresh_storage()?)
                .env("SKILLYARD_SECRET_KEY", &key);
            Ok(command)
        };
        let mut tar = timed(Path::new("tar"), &["czf", "data.tgz", "-C"]);
        tar.arg(&server.data).arg(".");
        let commands = [
            tar,
            admin(&server.data, &["backup", "backup"]),
            admin(&server.data, &["verify"]),
            restore(Backend::Embedded)?,
            restore(Backend::Team)?,
        ];
        for (mut command, (time, kib)) in commands.into_iter().zip(&mut costs) {
            time.add(process::seconds(&mut command)?);
            let peak = std::fs::read_to_string(home.path().join("peak"))?;
            *kib = peak.trim().parse::<u64>()?.max(*kib);
        }
    }
    Ok(costs)
}
