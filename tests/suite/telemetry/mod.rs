//! Traces and metrics, as a collector and Prometheus get them.

mod otlp;
mod prometheus;
mod receiver;

use serde_json::json;

use crate::{
    compute::set_provider,
    support::{Api, Home, LAB},
};

/// Runs a job of a pushed skill from the command line in `home`.
fn run_a_job(admin: &Api, home: &Home) {
    set_provider(admin, "here", json!({ "kind": "local" }));
    home.skill("notes", "Text.");
    home.ok(&["push", "notes", "--scope", LAB]);
    let job = "job run --project lab --skill notes -- echo zebra";
    home.ok(&job.split(' ').collect::<Vec<_>>());
}
