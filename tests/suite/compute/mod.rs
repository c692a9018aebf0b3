//! The compute broker.

mod cli;
mod contract;
mod endpoints;
mod evaluations;
mod files;
mod kubernetes;
mod local;
mod queue;
mod remote;
mod secrets;

use std::{net::TcpListener, sync::LazyLock, thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::support::{Api, Server};

pub const JOBS: &str = "/api/v1/projects/lab/jobs";

/// A server whose project has the provider `here`. Running a job there needs bubblewrap.
pub fn with_local() -> Server {
    let server = Server::start();
    set_provider(&server.admin, "here", json!({ "kind": "local" }));
    server
}

/// Grants it to the project, unless `body` names others.
#[track_caller]
pub fn set_provider(admin: &Api, id: &str, mut body: Value) -> Value {
    if body["projects"].is_null() {
        body["projects"] = json!(["lab"]);
    }
    let response = admin.put(&format!("/api/v1/providers/{id}"), body);
    assert!(response.status < 300, "{}", response.text());
    response.json()
}

/// A job that runs `script`, with `more` as further fields.
pub fn shell(script: &str, mut more: Value) -> Value {
    more["command"] = json!(["sh", "-c", script]);
    more
}

/// The new job's id.
#[track_caller]
pub fn submit(api: &Api, job: Value) -> String {
    let job = api.post(JOBS, job).expect(201);
    job["id"].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn status(api: &Api, id: &str) -> Value {
    api.get(&format!("{JOBS}/{id}")).expect(200)
}

/// The job, once it is as `awaited`.
#[track_caller]
pub fn wait_for(api: &Api, id: &str, awaited: impl Fn(&Value) -> bool) -> Value {
    for _ in 0..2400 {
        let job = status(api, id);
        if awaited(&job) {
            return job;
        }
        assert!(job["ended_at"].is_null(), "it ended otherwise: {job}");
        sleep(Duration::from_millis(25));
    }
    panic!("it never got there: {}", status(api, id));
}

#[track_caller]
pub fn in_state(api: &Api, id: &str, state: &str) -> Value {
    wait_for(api, id, |job| job["state"] == state)
}

/// The job, in its final state.
#[track_caller]
pub fn ended(api: &Api, id: &str) -> Value {
    wait_for(api, id, |job| !job["ended_at"].is_null())
}

/// Submits it, and gives it in its final state.
#[track_caller]
pub fn run(api: &Api, job: Value) -> Value {
    ended(api, &submit(api, job))
}

#[track_caller]
pub fn cancel(api: &Api, id: &str) -> Value {
    api.post(&format!("{JOBS}/{id}/cancel"), json!({}))
        .expect(200)
}

/// The log so far.
#[track_caller]
pub fn logs(api: &Api, id: &str) -> String {
    let response = api.get(&format!("{JOBS}/{id}/logs"));
    assert_eq!(response.status, 200, "{}", response.text());
    response.text()
}

/// A provider that takes jobs and starts none, and so needs no sandbox. Its server hangs up.
pub fn holding() -> Value {
    static SERVER: LazyLock<String> = LazyLock::new(|| {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", socket.local_addr().unwrap());
        std::thread::spawn(move || socket.incoming().for_each(drop));
        url
    });
    json!({
        "kind": "kubernetes", "projects": ["lab"], "max_concurrent": 0,
        "server": *SERVER, "ca": include_str!("nobody.pem"), "token": "the-clusters-token",
        "namespaces": { "lab": "lab" }, "image": "none", "helper_image": "none",
    })
}
