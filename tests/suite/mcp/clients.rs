//! The official clients against the corpus, over both transports and in both revisions.

use std::{os::unix::fs::symlink, path::Path, process::Command};

use serde_json::{Value, json};

use super::{peer::ENDPOINT, resources::push_awkward_skills};
use crate::support::{LAB, Server, provided};

/// The built-in skill shadows its namesake in the corpus.
const SKILLS: usize = 611;

fn drive(interpreter: &str, script: &str, source: &str) {
    let clients = provided("SKILLYARD_TEST_MCP_CLIENTS");
    let clients = Path::new(&clients);
    let server = Server::start().without_library();
    let (admin, home) = (&server.admin, server.admin.home());
    home.ok(&["push", &provided("SKILLYARD_TEST_CORPUS"), "--scope", LAB]);
    let served = SKILLS + push_awkward_skills(admin);
    let script = home.write(script, source);
    symlink(
        clients.join("node_modules"),
        home.path().join("node_modules"),
    )
    .unwrap();

    for transport in ["http", "stdio"] {
        for (mode, revision) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
            let output = Command::new(interpreter)
                .arg(&script)
                .args([transport, mode, &format!("{}{ENDPOINT}", admin.url)])
                .arg(home.command(&[]).get_program())
                .current_dir(home.path())
                .env_clear()
                .env("PATH", std::env::var_os("PATH").unwrap())
                .env("HOME", home.path())
                .env("PYTHONPATH", clients.join("python"))
                .env("SKILLYARD_URL", &admin.url)
                .env("SKILLYARD_TOKEN", &admin.token)
                .output()
                .unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{transport}, {mode}: {stderr}");
            assert_eq!(
                serde_json::from_slice::<Value>(&output.stdout).unwrap(),
                json!({
                    "revision": revision, "count": served + 1, "verified": served,
                    "found": "example_stats", "loaded": true, "read": true,
                }),
                "{transport}, {mode}: {stderr}"
            );
        }
    }
}

#[test]
#[ignore = "needs node, the MCP clients and the corpus"]
fn the_typescript_client_reads_every_skill() {
    drive("node", "drive.mjs", include_str!("drive.mjs"));
}

#[test]
#[ignore = "needs python3, the MCP clients and the corpus"]
fn the_python_client_reads_every_skill() {
    drive("python3", "drive.py", include_str!("drive.py"));
}
