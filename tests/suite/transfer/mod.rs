//! Export and import.

mod archive;
mod importers;
mod openai4s;
mod round_trip;

use serde_json::{Value, json};

use crate::support::{Api, BASE, LAB, Server, column};

const FILE: &str = "yard.tar.zst";

/// A registry whose project holds every kind of history.
fn rich() -> Server {
    let server = Server::start();
    let (admin, mia) = (&server.admin, server.admin.user("mia", Some("member")));
    let home = admin.home();
    let change = |args: &[&str]| home.ok(&[args, &["--scope", LAB]].concat());
    mia.publish("notes", "One.");
    admin.publish("notes", "Two.");
    change(&["rollback", "notes@1"]);
    admin.publish("notes", "Three.");
    change(&["tag", "notes@1", "stable"]);
    change(&["rename", "notes", "memo"]);
    admin.put_code("tool", "x = 1\n").expect(201);
    admin.put_code("tool", "x = 2\n").expect(201);
    home.skill("tool", "Unfinished.");
    home.write("tool/kernel.py", "def broken(:\n");
    change(&["push", "tool", "--draft"]);
    admin.publish("gone", "Once.");
    change(&["delete", "gone"]);
    server
}

fn export(api: &Api, what: &[&str]) -> Vec<u8> {
    let home = api.home();
    home.ok(&[&["export", FILE], what].concat());
    std::fs::read(home.path().join(FILE)).unwrap()
}

fn import(api: &Api, archive: &[u8], more: &[&str]) -> crate::support::Outcome {
    let home = api.home();
    home.write(FILE, archive);
    home.run(&[&["import", FILE, "--json"], more].concat())
}

/// The state of each name, of an import that succeeds.
#[track_caller]
fn states(api: &Api, archive: &[u8], more: &[&str]) -> Value {
    let outcome = import(api, archive, more);
    assert_eq!(outcome.code, 0, "{outcome:?}");
    let report = outcome.json();
    let state = |it: &Value| (it["name"].as_str().unwrap().to_owned(), it["state"].clone());
    Value::Object(
        report["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(state)
            .collect(),
    )
}

fn history(api: &Api, name: &str) -> Value {
    api.get(&format!("{BASE}/{name}/versions")).expect(200)
}

/// All that an import keeps of a name's history.
fn kept(api: &Api, name: &str) -> Value {
    let mut history = history(api, name);
    for event in history["events"].as_array_mut().unwrap() {
        event["event_id"].take();
        event["metadata"]["imported"].take();
    }
    for version in history["versions"].as_array_mut().unwrap() {
        if version["draft"] == true {
            version["author_kind"].take();
        }
    }
    json!([history["status"], history["events"], history["versions"]])
}

fn drafts(api: &Api, name: &str) -> Value {
    column(&history(api, name)["versions"], "draft")
}
