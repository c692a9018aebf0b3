//! A server, callers of its API, and home folders to run the command line in.

mod api;
mod clients;
mod files;
mod home;
mod nginx;
mod redis;
mod replicas;
mod server;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

pub use api::{Api, Response, column};
pub use files::{Tree, document, sha256, tree, write};
pub use home::{Home, Outcome};
pub use nginx::{Nginx, free_port};
pub use redis::Redis;
pub use replicas::{Replica, Replicas, Service};
pub use server::{Backend, Process, Server, Stores, sql};

/// The project that [`Server::start`] creates, as a scope and as the base of its routes.
pub const LAB: &str = "project:lab";
pub const BASE: &str = "/api/v1/projects/lab/skills";

pub fn program(name: &str) -> PathBuf {
    match (std::env::var_os("SKILLYARD_BIN_DIR"), name) {
        (Some(folder), _) => PathBuf::from(folder).join(name),
        (None, "skillyard-auth") => env!("CARGO_BIN_EXE_test-skillyard-auth").into(),
        (None, "skillyard-compute-broker") => {
            env!("CARGO_BIN_EXE_test-skillyard-compute-broker").into()
        }
        (None, "skillyard-registry") => env!("CARGO_BIN_EXE_test-skillyard-registry").into(),
        (None, _) => env!("CARGO_BIN_EXE_test-skillyard").into(),
    }
}

/// `name` is as in `TERM`.
pub fn signal(process: u32, name: &str) {
    let mut kill = std::process::Command::new("kill");
    kill.args([format!("-{name}"), process.to_string()]);
    assert!(kill.status().unwrap().success());
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A setting that `make test-real` provides. Without it a test fails, and is never skipped.
pub fn provided(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run `make test-real`"))
}
