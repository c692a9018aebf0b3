//! Pins and rotation.

use serde_json::{Value, json};

use super::{INSTALL, VERIFY, project, relay::Relay, revise};
use crate::support::{Home, Server};

fn key(home: &Home, field: &str) -> String {
    let shown: Value = home.ok(&["key", "--json"]).json();
    shown[field].as_str().unwrap_or_default().to_owned()
}

#[test]
fn clients_follow_several_rotations_and_never_go_back() {
    let server = Server::start();
    server.admin.publish("pdf", "First.");
    let relay = Relay::to(&server.admin);
    let home = project(&relay.api);
    home.ok(&["sync"]);
    let (old, old_lock) = (relay.last(), home.read("skillyard.lock"));
    home.ok(&["install", "builtin/example_stats", "--dir", "out"]);
    revise(&server.admin, "Second.");
    for _ in 0..3 {
        server.admin.home().ok(&["key", "rotate"]);
    }

    relay.edit(|it| it.0["keys"]["handovers"].as_array_mut().unwrap().swap(1, 2));
    home.refused(&["sync"], &["hand-over is not signed"]);
    relay.edit(|_| ());
    home.ok(&["sync"]);
    assert!(
        home.read("skillyard.lock")
            .contains(&key(&home, "fingerprint"))
    );
    home.ok(VERIFY);

    let fresh = project(&relay.api);
    fresh.write("skillyard.lock", old_lock);
    fresh.ok(&["sync", "--frozen"]);
    assert!(fresh.read("out/pdf/SKILL.md").contains("First."));

    // The retired key vouches for nothing, with its own chain or with today's.
    let envelope = old.0["skills"][0]["envelope"].clone();
    relay.edit(move |it| it.0["skills"][0]["envelope"] = json!(envelope));
    fresh.refused(&["sync", "--frozen"], &["does not match"]);
    relay.edit(move |it| *it = old.clone());
    home.refused(INSTALL, &["no hand-over"]);
}

#[test]
fn another_key_at_the_same_address_needs_a_person() {
    let (server, wiped) = (Server::start(), Server::start());
    server.admin.publish("pdf", "First.");
    wiped.admin.publish("pdf", "Anew.");
    let relay = Relay::to(&server.admin);
    let (home, fresh) = (project(&relay.api), project(&relay.api));
    home.ok(&["sync"]);
    let (old, lock) = (key(&home, "pinned"), home.read("skillyard.lock"));
    relay.switch_to(&wiped.admin);
    let new = key(&home, "fingerprint");

    fresh.write("skillyard.lock", &lock);
    fresh.refused(&["sync"], &["skillyard.lock has pinned", &old, &new]);
    assert_eq!(key(&fresh, "pinned"), "");
    home.write("skillyard.lock", lock.replace(&old, &new));
    home.refused(
        &["sync"],
        &["this machine has pinned", &format!("key trust {new}")],
    );
    home.refused(&["key", "trust", &old], &[&new]);
    assert!(home.read("out/pdf/SKILL.md").contains("First."));

    for home in [home, fresh] {
        home.ok(&["key", "trust", &new]);
        home.ok(&["sync"]);
        assert!(home.read("skillyard.lock").contains(&new));
        assert!(home.read("out/pdf/SKILL.md").contains("Anew."));
    }
}
