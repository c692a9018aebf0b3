//! Following another Skillyard, by its API, a link or its ClawHub routes.

use serde_json::json;

use super::{MIRROR, assert_kept_secret, counts, decide, home, served, sync, try_sync};
use crate::support::{Api, LAB, Server};

pub fn follow(admin: &Api, upstream: &Api, mut more: serde_json::Value) {
    more["source"] = format!("skillyard+{}#{LAB}", upstream.url).into();
    more["credential"] = json!({ "secret": upstream.token });
    assert!(admin.put(MIRROR, more).status < 300);
}

#[test]
fn only_wanted_news_is_fetched_and_the_key_is_pinned() {
    let (upstream, server) = (Server::start(), Server::start_in(home()));
    let admin = &server.admin;
    for name in ["a", "b", "other"] {
        upstream.admin.publish(name, "One.");
    }
    follow(admin, &upstream.admin, json!({ "include": ["?"] }));
    let first = sync(admin);
    assert_eq!(counts(&first), [2, 0, 0]);
    decide(admin, "approve", &first);
    assert_eq!(sync(admin)["fetched_bytes"], 0);
    upstream.admin.publish("a", "Two.");
    assert_eq!(counts(&sync(admin)), [1, 0, 1]);
    assert_eq!(served(admin, "a").unwrap(), "One.");

    // Another tenant at the same address has another key.
    let stranger = upstream.admin.tenant("other");
    stranger
        .post("/api/v1/projects", json!({ "id": "lab" }))
        .expect(201);
    follow(admin, &stranger, json!({}));
    try_sync(admin).error(502, "source_key_changed");
    follow(admin, &stranger, json!({ "forget_key": true }));
    assert_eq!(sync(admin)["missing"], json!(["a", "b"]));
}

#[test]
fn an_upstream_recall_is_reported_and_removes_nothing() {
    let (upstream, server) = (Server::start(), Server::start_in(home()));
    let admin = &server.admin;
    upstream.admin.publish("a", "One.");
    follow(admin, &upstream.admin, json!({}));
    decide(admin, "approve", &sync(admin));
    upstream.admin.publish("b", "One.");
    assert_eq!(sync(admin)["waiting"], 1);
    for version in ["project:lab/a@1", "project:lab/b@1"] {
        upstream
            .admin
            .home()
            .ok(&["recall", version, "--reason", "It misleads"]);
    }

    admin.home().refused(
        &["mirror", "sync", "up"],
        &["upstream recalled `a`", "It misleads"],
    );
    assert_eq!(served(admin, "a").unwrap(), "One.");
    assert_eq!(sync(admin)["waiting"], 0);
}

#[test]
fn a_link_works_and_stays_secret() {
    let (upstream, server) = (Server::start(), Server::start_in(home()));
    upstream.admin.publish("a", "One.");
    let link = upstream
        .admin
        .post("/api/v1/links", json!({ "scope": LAB }))
        .expect(201);
    let url = link["url"].as_str().unwrap();
    server
        .admin
        .put(MIRROR, json!({ "source": url }))
        .expect(201);
    decide(&server.admin, "approve", &sync(&server.admin));
    let again = sync(&server.admin);
    assert_eq!(
        (counts(&again), &again["fetched_bytes"]),
        ([0, 0, 1], &json!(0))
    );
    let secret = url.trim_end_matches('/').rsplit('/').next().unwrap();
    assert_kept_secret(&server, secret);
}

#[test]
fn clawhub_is_where_the_server_says() {
    let upstream = Server::start();
    upstream.admin.publish("a", "One.");
    let hub = format!("{}/clawhub/projects/lab", upstream.admin.url);
    let server = Server::start_in(home().with_env("SKILLYARD_CLAWHUB_URL", &hub));
    let body = json!({ "source": "clawhub:a", "credential": { "secret": upstream.admin.token } });
    server.admin.put(MIRROR, body).expect(201);
    assert_eq!(counts(&sync(&server.admin)), [1, 0, 0]);
    let again = sync(&server.admin);
    assert_eq!(
        (counts(&again), &again["fetched_bytes"]),
        ([0, 0, 1], &json!(0))
    );
}
