//! How soon a local job starts, and how much memory the server needs for a large output.

use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::measure::{Bench, Samples};
use crate::report;
use crate::server::Server;

const RUNS: usize = 41;
const OUTPUT_BYTES: u64 = 2_000_000_000;
const JOBS: &str = "projects/lab/jobs";

struct Broker {
    server: Server,
    http: Client,
}

pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("running local jobs");
    let broker = Broker {
        server: Server::start(&bench.binary, Backend::Embedded, &bench.scratch)?,
        http: Client::builder().no_proxy().timeout(None).build()?,
    };
    let provider = json!({ "kind": "local", "projects": ["lab"] });
    send(
        broker
            .request(Method::PUT, "providers/here")
            .json(&provider),
    )?;

    let mut starts = Samples::default();
    for _ in 0..RUNS {
        let submitted = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64();
        let (_, log) = broker.run(json!({ "command": ["date", "+%s.%N"] }))?;
        starts.add(log.trim().parse::<f64>()? - submitted);
    }

    let script = format!("yes | head -c {OUTPUT_BYTES} >big");
    let (id, _) = broker.run(json!({ "command": ["sh", "-c", script], "outputs": ["big"] }))?;
    let mut output = send(broker.request(Method::GET, &format!("{JOBS}/{id}/outputs/big")))?;
    let received = output.copy_to(&mut io::sink())?;
    ensure!(received == OUTPUT_BYTES, "only {received} bytes came");
    let peak = report::megabytes(broker.server.daemon.peak_bytes()?);

    let rows = [
        (
            "From submission to a local job's start",
            report::time(&starts),
        ),
        ("Server's peak memory, with a 2 GB output in and out", peak),
    ];
    Ok(report::column(Backend::Embedded, &rows))
}

impl Broker {
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}/api/v1/{path}", self.server.api.url);
        let request = self.http.request(method, url);
        request.bearer_auth(&self.server.api.token)
    }

    /// Its id and its log, once it has ended.
    fn run(&self, job: Value) -> Result<(String, String)> {
        let job: Value = send(self.request(Method::POST, JOBS).json(&job))?.json()?;
        let id = job["id"].as_str().context("no `id`")?;
        let log = send(self.request(Method::GET, &format!("{JOBS}/{id}/logs?follow=true")))?;
        Ok((id.to_owned(), log.text()?))
    }
}

fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send()?;
    ensure!(response.status().is_success(), "{}", response.text()?);
    Ok(response)
}
