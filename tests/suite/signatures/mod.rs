//! Signed activations, pinned keys, and `verify`.

mod keys;
mod relay;
mod tampering;

use serde_json::json;

use crate::support::{Api, Home};

const MANIFEST: &str = "dirs = [\"out\"]\nsubscribe = [\"project:lab\"]\n";
const INSTALL: &[&str] = &["install", "project:lab/pdf", "--dir", "out"];
const VERIFY: &[&str] = &["verify", "--dir", "out"];

fn project(api: &Api) -> Home {
    let home = api.home();
    home.write("skillyard.toml", MANIFEST);
    home
}

fn revise(api: &Api, body: &str) {
    assert!(api.put_recipe("pdf", body, json!({})).status < 202);
}
