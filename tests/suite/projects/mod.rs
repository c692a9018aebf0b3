//! `add`, `remove`, `sync` and `connect`.

mod connect;
mod manifest;
pub mod proxy;
mod standstill;
mod sync;
pub mod watch;

use std::{thread, time::Duration};

use serde_json::json;

use crate::support::{Api, Home};

const MANIFEST: &str = "skillyard.toml";
const LOCK: &str = "skillyard.lock";
pub const SUBSCRIBED: &str = "dirs = [\"out\"]\nsubscribe = [\"project:lab\"]\n";

pub fn project(api: &Api, manifest: &str) -> Home {
    let home = api.home();
    home.write(MANIFEST, manifest);
    home
}

/// Empty if the skill is not in `out`.
pub fn recipe(home: &Home, name: &str) -> String {
    let path = home.path().join("out").join(name).join("SKILL.md");
    std::fs::read_to_string(path).unwrap_or_default()
}

pub fn revise(api: &Api, name: &str, body: &str) {
    assert!(api.put_recipe(name, body, json!({})).status < 202);
}

fn block(admin: &Api, name: &str) {
    let switch =
        json!({ "name": format!("project:lab/{name}"), "level": "tenant", "state": "blocked" });
    admin.put("/api/v1/switches", switch).expect(200);
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..1500 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("it never happened");
}
