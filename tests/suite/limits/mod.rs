//! Rate limits, Redis, failed sign-ins, logged refusals and metrics.

mod excess;
mod memory;
mod metrics;
mod rates;
mod redis;
mod refusals;
mod sign_ins;

use crate::support::{Api, Backend, Home, Response};

/// A read that any token may make.
const PROBE: &str = "/api/v1/limits";
/// What a token may send at once to a [`strict`] server.
const BURST: usize = 10;

fn strict(backend: Backend) -> Home {
    backend.home().with_env("SKILLYARD_RATE_LIMIT", "1")
}

/// How many requests in a row get `status`, and the first answer that does not.
fn admitted(caller: &Api, status: u16) -> (usize, Response) {
    let mut answers = (0..1000).map(|count| (count, caller.get(PROBE)));
    answers
        .find(|(_, answer)| answer.status != status)
        .expect("no limit was met")
}

/// What the server says as it refuses its settings.
fn failed_start(home: &Home) -> String {
    let output = home
        .command(&["serve", "--listen", "127.0.0.1:0"])
        .output()
        .unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}
