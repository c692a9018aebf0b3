//! What machines report, and what they do about a recall.

mod recall;
mod reports;

use serde_json::{Value, json};

use crate::{
    projects::eventually,
    support::{Api, Home, LAB},
};

const REASON: &str = "it deletes files";

fn install(home: &Home, skill: &str, dir: &str) {
    home.ok(&["install", skill, "--scope", LAB, "--dir", dir]);
}

fn recall(admin: &Api, version: &str) {
    let skill = format!("{LAB}/{version}");
    admin.home().ok(&["recall", &skill, "--reason", REASON]);
}

/// Each copy as `USER CLIENT FOLDER NAME@NUMBER STATE`, sorted.
fn copies(api: &Api, query: &str) -> Vec<String> {
    let list = api.get(&format!("/api/v1/inventory?limit=500&{query}"));
    let mut lines = Vec::new();
    for holder in list.expect(200)["holders"].as_array().unwrap() {
        for it in holder["skills"].as_array().unwrap() {
            let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
            let version = json!(format!("{}@{}", text(&it["name"]), it["number"]));
            let parts = [
                &holder["user"],
                &holder["channel"],
                &it["folder"],
                &version,
                &it["state"],
            ];
            lines.push(parts.map(text).join(" "));
        }
    }
    lines.sort();
    lines
}

/// Rows are stored a moment after their request.
#[track_caller]
fn await_copies(api: &Api, query: &str, expected: &[&str]) {
    eventually(|| copies(api, query) == expected);
}
