//! ClawHub's API, over HTTP and with the real client.

mod client;
mod publish;
mod read;
mod uploads;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, BASE, Response, sha256};

const HUB: &str = "/clawhub/projects/lab/api/v1";
/// Neither strict YAML nor under a portable name.
const LOOSE: &str = "---\nname: tide_table\ndescription: Tides: high and low\n---\n\nFirst.\n";

/// `tide_table`, with everything that the client's copy loses.
fn put_lossy(api: &Api) -> Value {
    let files = json!({
        "SKILL.md": LOOSE, "run.sh": "echo tide\n", ".editorconfig": "root = true\n",
        ".gitignore": "OUT/\n", "out/table.txt": "6:12\n", "skill-card.md": "A card.\n",
    });
    let body = json!({ "files": files, "executable": ["run.sh"] });
    api.put(&format!("{BASE}/tide_table"), body).expect(201)
}

fn get(api: &Api, path: &str) -> Response {
    api.get(&format!("{HUB}{path}"))
}

fn send(api: &Api, hub: &str, text: &str) -> Response {
    let path = format!("{hub}/skills/-/uploads?sha256={}", sha256(text));
    Response::of(api.request(Method::POST, &path).body(text.to_owned()))
}

/// Uploads the files, and gives the body that would publish them.
fn staged(api: &Api, slug: &str, version: &str, files: &[(&str, &str)]) -> Value {
    let uploaded = files.iter().map(|(path, text)| {
        let id = &send(api, HUB, text).expect(200)["storageId"];
        json!({ "path": path, "size": text.len(), "storageId": id })
    });
    let files: Value = uploaded.collect();
    json!({ "slug": slug, "version": version, "tags": ["latest"], "files": files })
}

fn post(api: &Api, body: &Value) -> Response {
    api.post(&format!("{HUB}/skills"), body.clone())
}

fn publish(api: &Api, slug: &str, version: &str, files: &[(&str, &str)]) -> Response {
    post(api, &staged(api, slug, version, files))
}

/// `files` are in the client's order.
fn resolve(api: &Api, slug: &str, files: &[(&str, &str)]) -> Value {
    let line = |(path, text): &(&str, &str)| format!("{path}:{}", sha256(text));
    let hash = sha256(files.iter().map(line).collect::<Vec<_>>().join("\n"));
    get(api, &format!("/resolve?slug={slug}&hash={hash}")).expect(200)
}

#[track_caller]
fn refused(response: &Response, status: u16, words: &str) {
    response.expect(status);
    assert_eq!(
        response.headers["content-type"],
        "text/plain; charset=utf-8"
    );
    assert!(response.text().contains(words), "{}", response.text());
}
