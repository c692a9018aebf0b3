//! The agents' folders, the flat layout, `doctor`, and the loaders that read what is installed.

mod doctor;
mod flat;
mod loaders;
mod table;

use serde_json::Value;

use crate::support::{Home, LAB, Outcome};

/// Runs a command that must succeed. No word of `line` holds a space.
#[track_caller]
fn ok(home: &Home, line: &str) -> Outcome {
    home.ok(&Vec::from_iter(line.split(' ')))
}

#[track_caller]
fn push(home: &Home, folder: &str) {
    home.ok(&["push", folder, "--scope", LAB]);
}

/// `doctor`'s exit code, and its findings as `code path` from the home folder.
fn doctor(home: &Home, flags: &[&str]) -> (i32, Vec<String>) {
    let outcome = home.run(&[&["doctor", "--json"], flags].concat());
    let prefix = format!("{}/", home.path().display());
    let line = |it: &Value| {
        let path = it["path"].as_str().unwrap().replace(&prefix, "");
        format!("{} {path}", it["code"].as_str().unwrap())
    };
    let document = outcome.json();
    let findings = document["findings"].as_array().unwrap();
    (outcome.code, findings.iter().map(line).collect())
}
