//! Recalls and purges.

mod pointers;
mod purge;
mod serving;

use serde_json::{Value, json};

use crate::support::{Api, LAB, Response, document};

const REASON: &str = "it mails your keys";

fn recall_in(api: &Api, scope: &str, name: &str, version: &str) -> Response {
    let body = json!({ "name": name, "version": version, "reason": REASON });
    api.post(&format!("/api/v1/recalls?scope={scope}"), body)
}

#[track_caller]
fn recall(api: &Api, name: &str, version: &str) -> Value {
    recall_in(api, LAB, name, version).expect(200)
}

/// `base` is what comes before `skills` in the route.
fn put(api: &Api, base: &str, name: &str, text: &str) -> Response {
    let files = json!({ "files": { "SKILL.md": document(name, text) } });
    api.put(&format!("/api/v1/{base}skills/{name}"), files)
}

#[track_caller]
fn assert_recalled(response: &Response) {
    assert_eq!(response.expect(410)["code"], "recalled");
    assert!(response.text().contains(REASON), "{}", response.text());
}
