//! Submitting jobs, and what the queue does with them. Those that run one need bubblewrap.

#![cfg(target_os = "linux")]

mod administration;
mod admission;
mod running;
mod two_brokers;

use serde_json::{Value, json};

use super::{holding, set_provider};
use crate::support::{Api, Backend, Server};

const COMPUTE: &str = "/api/v1/projects/lab/compute";

/// A server whose provider `here` has two GPUs and starts nothing.
fn held() -> Server {
    held_with(&[])
}

fn held_with(settings: &[(&str, &str)]) -> Server {
    let home = Backend::chosen().home();
    let home = (settings.iter()).fold(home, |home, (name, value)| home.with_env(name, value));
    let server = Server::start_in(home);
    let mut body = holding();
    body["gpus"] = 2.into();
    set_provider(&server.admin, "here", body);
    server
}

fn job(more: Value) -> Value {
    super::shell("true", more)
}

#[track_caller]
fn set_quota(admin: &Api, quota: Value) {
    admin.put(&format!("{COMPUTE}/quota"), quota).expect(200);
}

#[track_caller]
fn recall(admin: &Api, name: &str) {
    let body = json!({ "name": name, "version": "1", "reason": "Bad." });
    let response = admin.post("/api/v1/recalls?scope=project:lab", body);
    assert!(response.status < 300, "{}", response.text());
}
