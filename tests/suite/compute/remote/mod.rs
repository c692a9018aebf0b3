//! The `ssh` and `slurm` providers, against the real servers of `scripts/with-cluster`.

mod slurm;
mod ssh;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread::sleep,
    time::Duration,
};

use serde_json::{Value, json};

use super::{
    JOBS, cancel, contract, ended, in_state, logs, run, set_provider, shell, submit, wait_for,
};
use crate::support::{Api, Backend, Outcome, Server, provided};

fn cluster(path: &str) -> PathBuf {
    Path::new(&provided("SKILLYARD_TEST_CLUSTER")).join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(cluster(path)).unwrap()
}

/// What a command prints for the cluster's administrator.
fn inside(command: &[&str]) -> String {
    let outcome = Outcome::of(Command::new(cluster("inside")).args(command));
    assert_eq!(outcome.stderr, "");
    outcome.stdout
}

fn settings(kind: &str, more: Value) -> Value {
    let mut settings = json!({
        "kind": kind,
        "projects": ["lab"],
        "host": "127.0.0.1",
        "port": read("port").trim().parse::<u16>().unwrap(),
        "host_key": read("host_key.pub"),
        "private_key": read("client_key"),
        "accounts": { "lab": "job-a" },
        "poll_ms": 200,
    });
    let more = more.as_object().unwrap().clone();
    settings.as_object_mut().unwrap().extend(more);
    settings
}

fn allowing_loopback() -> Server {
    let home = Backend::chosen().home();
    Server::start_in(home.with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1"))
}

/// A server with the provider `here`.
fn serve(kind: &str, more: Value) -> Server {
    let server = allowing_loopback();
    set_provider(&server.admin, "here", settings(kind, more));
    server
}

#[track_caller]
fn until(done: impl Fn() -> bool) {
    let mut tries = (0..2400).map(|_| sleep(Duration::from_millis(25)));
    assert!(tries.any(|()| done()), "it never happened");
}

#[track_caller]
fn assert_failed(job: &Value, code: &str, words: &str) {
    assert_eq!(job["state"], "failed", "{job}");
    assert_eq!(job["code"], code, "{job}");
    assert!(job["message"].as_str().unwrap().contains(words), "{job}");
}

fn folder_of(id: &str) -> PathBuf {
    cluster("home/job-a/.skillyard/v1/jobs").join(id)
}

/// The marker that lets a job start only once.
fn claim_of(id: &str) -> PathBuf {
    cluster("home/job-a/.skillyard/v1/claims").join(id)
}

fn read_claim(id: &str) -> String {
    fs::read_link(claim_of(id)).unwrap().display().to_string()
}

fn replace_claim(id: &str, text: &str) {
    let next = claim_of(id).with_extension("next");
    std::os::unix::fs::symlink(text, &next).unwrap();
    fs::rename(next, claim_of(id)).unwrap();
}

/// Starts a job that exits with 7 once it is released.
fn hold(api: &Api) -> String {
    let script = "echo once; until [ -e go ]; do sleep 0.2; done; exit 7";
    let id = submit(api, shell(script, json!({ "timeout_s": 120 })));
    until(|| logs(api, &id) == "once\n");
    id
}

fn release(id: &str) {
    fs::write(folder_of(id).join("payload/work/go"), "").unwrap();
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn settings_are_checked_and_the_private_key_is_never_returned() {
    let server = serve("slurm", json!({ "partition": "main" }));
    let shown = server.admin.get("/api/v1/providers").text();
    assert!(shown.contains("job-a") && shown.contains("main"), "{shown}");
    assert!(!shown.contains("PRIVATE KEY"), "{shown}");

    let path = "/api/v1/projects/lab/providers/here/probe";
    let probe = server.admin.post(path, json!({})).text();
    assert!(probe.contains("partition main: up"), "{probe}");

    for (more, words) in [
        (json!({ "host_key": "" }), "`host_key`"),
        (json!({ "private_key": "none" }), "`private_key`"),
        (json!({ "accounts": {} }), "for each of `projects`"),
        (json!({ "accounts": { "lab": "a", "b": "a" } }), "share"),
        (json!({ "folder": "$(id)" }), "`folder`"),
        (json!({ "partition": "a\n#SBATCH" }), "`partition`"),
        (json!({ "hostkey": "" }), "hostkey"),
    ] {
        let refusal = server
            .admin
            .put("/api/v1/providers/bad", settings("slurm", more));
        assert_eq!(refusal.status, 400, "{}", refusal.text());
        assert!(refusal.text().contains(words), "{}", refusal.text());
    }
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn more_jobs_than_sessions_run_as_their_projects_account_and_follow_no_link() {
    let script = r#"id -un; mkdir -p "a b/c" real; echo ok >"a b/c/it's"; echo no >real/x
        ln -s ../real "a b/linked"; ln -s /etc/passwd "a b/c/passwd""#;
    for kind in ["ssh", "slurm"] {
        let server = serve(kind, json!({ "accounts": { "lab": "job-b" } }));
        let job = shell(script, json!({ "outputs": ["a b/**"] }));
        let ids: Vec<_> = (0..6).map(|_| submit(&server.admin, job.clone())).collect();
        for id in ids {
            let job = ended(&server.admin, &id);
            assert_failed(&job, "outputs_unverified", "a b/linked\" is a link");
            assert_eq!(job["outputs"].as_array().unwrap().len(), 1, "{job}");
            let output = server.admin.get(&format!("{JOBS}/{id}/outputs/a b/c/it's"));
            assert_eq!(output.text(), "ok\n");
            assert_eq!(logs(&server.admin, &id), "job-b\n");
        }
    }
}
