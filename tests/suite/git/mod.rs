//! Git smart HTTP, the credential helper, and the agents that install by git.

mod agents;
mod cloning;
mod helper;
mod http;

use serde_json::{Value, json};

use crate::support::{Api, Home};

const REPOSITORY: &str = "/git/project-lab.git";

fn url(api: &Api) -> String {
    format!("{}{REPOSITORY}", api.url)
}

/// A machine that is signed in, with its git set up, and what setting up printed.
fn machine(api: &Api) -> (Home, Value) {
    let home = api.home();
    let args = [
        "git-credential",
        "setup",
        "--scope",
        "project:lab",
        "--json",
    ];
    let printed = home.ok(&args).json();
    (home, printed)
}

fn switch_off(api: &Api, name: &str) {
    let switch = json!({ "name": name, "level": "tenant", "state": "disabled" });
    api.put("/api/v1/switches", switch).expect(200);
}
