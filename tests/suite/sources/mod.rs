//! Installing and searching with no registry: from git, indexes, ClawHub, archives and folders.

mod clawhub;
mod git;
pub mod git_server;
mod indexes;
mod local;
pub mod site;

use std::io::{Cursor, Write};

use serde_json::Value;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::support::{Home, Outcome, column};

/// Into `out`, with `--json`.
fn install(home: &Home, args: &[&str]) -> Outcome {
    home.run(&[&["install", "--dir", "out", "--json"], args].concat())
}

/// The names that were placed, and the codes of the refusals.
#[track_caller]
fn gist(outcome: &Outcome) -> Value {
    let report = outcome.json();
    assert!(report["skills"].is_array(), "{outcome:?}");
    let sorted = |rows, field| {
        let mut values = column(rows, field).as_array().unwrap().clone();
        values.sort_by_key(Value::to_string);
        values
    };
    let (skills, refused) = (&report["skills"], &report["refused"]);
    serde_json::json!([sorted(skills, "name"), sorted(refused, "code")])
}

fn depending(name: &str, on: &str) -> String {
    format!("---\nname: {name}\ndescription: Needs another.\ndepends: [{on}]\n---\nBody\n")
}

pub fn zip_of(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        zip.start_file(*path, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// No file of the home, and nothing that was printed, holds `secret`.
#[track_caller]
fn assert_kept_nowhere(home: &Home, outcome: &Outcome, secret: &str) {
    assert!(!format!("{outcome:?}").contains(secret), "{outcome:?}");
    for path in crate::support::tree(home.path()).keys() {
        let bytes = std::fs::read(home.path().join(path)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{path}");
    }
}
