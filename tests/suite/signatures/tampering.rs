//! Changes between the approval and the agent's folder.

use std::fs;

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::prelude::*;
use serde_json::{Value, json};

use super::{
    INSTALL, VERIFY, project,
    relay::{Bundle, Relay},
    revise,
};
use crate::support::{BASE, Server, tree};

#[test]
fn an_envelope_is_plain_dsse_and_is_sent_once() {
    let server = Server::start();
    let published = server.admin.publish("pdf", "First.");
    let relay = Relay::to(&server.admin);
    let home = project(&relay.api);
    home.ok(&["sync"]);

    let list = relay.last().0;
    let bytes = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    let envelope = &list["skills"][0]["envelope"];
    let body = String::from_utf8(bytes(&envelope["payload"])).unwrap();
    let signed = format!(
        "DSSEv1 44 application/vnd.skillyard.activation.v1+json {} {body}",
        body.len()
    );
    UnparsedPublicKey::new(&ED25519, bytes(&list["keys"]["first"]))
        .verify(signed.as_bytes(), &bytes(&envelope["signatures"][0]["sig"]))
        .unwrap();
    let said: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(said["version_id"], published["version_id"]);
    assert_eq!(
        [&said["scope"], &said["approver"]],
        ["project:lab", "admin"]
    );

    home.ok(&["sync"]);
    assert_eq!(relay.last().0["skills"][0].get("envelope"), None);
}

#[test]
fn a_changed_bundle_installs_nothing() {
    let server = Server::start();
    server.admin.publish("pdf", "First.");
    server.admin.publish("other", "Other.");
    let relay = Relay::to(&server.admin);
    let home = relay.api.home();
    home.ok(&["install", "project:lab/other", "--dir", "out"]);
    let other = relay.last();
    let refuses = |word, edit: Box<dyn Fn(&mut Bundle) + Send>| {
        relay.edit(edit);
        home.refused(INSTALL, &[word]);
        assert!(!home.path().join("out/pdf").exists());
    };
    refuses(
        "no signature",
        Box::new(|it| it.0["skills"][0]["envelope"] = Value::Null),
    );
    refuses(
        "does not match",
        Box::new(|it| it.0["skills"][0]["envelope"]["payload"] = json!("e30=")),
    );
    // Another approved skill, whole and well signed, under this name.
    refuses(
        "another skill",
        Box::new(move |it| {
            *it = other.clone();
            it.0["skills"][0]["name"] = json!("pdf");
        }),
    );
    // Last, since its envelope is good and is kept.
    refuses("hash", Box::new(|it| *it.1.last_mut().unwrap() ^= 1));
}

#[test]
fn an_older_answer_is_refused_unless_that_version_is_asked_for() {
    let server = Server::start();
    let first = server.admin.publish("pdf", "First.");
    let relay = Relay::to(&server.admin);
    let home = project(&relay.api);
    home.ok(&["sync"]);
    let (old, old_lock) = (relay.last(), home.read("skillyard.lock"));
    revise(&server.admin, "Second.");
    home.ok(&["sync"]);

    relay.edit(move |it| {
        *it = old.clone();
        it.0["skills"][0]["generation"] = json!(9);
        it.0["skills"][0]["pin"] = json!("1");
    });
    home.refused(&["sync"], &["older than generation 2"]);
    home.refused(INSTALL, &["older than generation 2"]);
    assert!(home.read("out/pdf/SKILL.md").contains("Second."));

    relay.edit(|_| ());
    home.ok(&["install", "project:lab/pdf@1", "--dir", "pinned"]);
    home.write("skillyard.lock", old_lock);
    home.ok(&["sync", "--frozen"]);
    assert!(home.read("out/pdf/SKILL.md").contains("First."));
    // A rollback is a new activation.
    assert_eq!(server.admin.roll_back("pdf", &first).status, 200);
    home.ok(&["sync"]);
}

#[test]
fn a_renamed_skill_keeps_its_history_signed() {
    let server = Server::start();
    server.admin.publish("pdf", "First.");
    revise(&server.admin, "Second.");
    server
        .admin
        .post(&format!("{BASE}/pdf/rename"), json!({"to": "paper"}))
        .expect(200);
    let home = server.admin.home();
    home.ok(&["install", "project:lab/paper@1", "--dir", "out"]);
    home.ok(VERIFY);
}

#[test]
fn verify_names_the_approver_and_finds_a_changed_byte() {
    let mut server = Server::start();
    server
        .admin
        .user("mia", Some("member"))
        .publish("pdf", "First.");
    let home = server.admin.home();
    home.skill("mine/notes", "Notes.");
    home.ok(INSTALL);
    home.ok(&["install", "builtin/example_stats", "--dir", "out"]);
    home.ok(&["install", "./mine/notes", "--dir", "out"]);
    server.kill();

    let skills = &home
        .ok(&[VERIFY, &["pdf", "notes", "--json"]].concat())
        .json()["skills"];
    assert_eq!(
        [&skills[0]["status"], &skills[1]["status"]],
        ["unsigned", "verified"]
    );
    assert_eq!(skills[1]["approval"]["statement"]["approver"], "mia");
    home.ok(VERIFY);
    home.refused(&[VERIFY, &["absent"]].concat(), &["not installed"]);
    for name in ["pdf", "notes"] {
        let path = format!("out/{name}/SKILL.md");
        home.write(&path, home.read(&path).replace('.', "!"));
        let outcome = home.refused(&[VERIFY, &[name, "--json"]].concat(), &[]);
        assert_eq!(outcome.json()["skills"][0]["status"], "failed");
    }
}

#[test]
fn offline_a_lockfile_cannot_pass_cached_bytes_off_as_another_skill() {
    let mut server = Server::start();
    server.admin.publish("pdf", "First.");
    let home = project(&server.admin);
    home.ok(&["sync"]);
    server.kill();
    fs::remove_dir_all(home.path().join("out")).unwrap();
    home.ok(&["sync", "--frozen", "--offline"]);
    home.ok(VERIFY);

    let before = tree(&home.path().join("out/pdf"));
    home.write(
        "skillyard.lock",
        home.read("skillyard.lock").replace("\"pdf\"", "\"deploy\""),
    );
    home.refused(
        &["sync", "--frozen", "--offline"],
        &["`deploy` cannot be verified"],
    );
    assert_eq!(tree(&home.path().join("out/pdf")), before);
}
