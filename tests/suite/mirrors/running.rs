//! When a sync runs, and which one may write.

use std::sync::mpsc;

use serde_json::json;

use super::{MIRROR, archive, counts, home, served, settled, sync};
use crate::{
    sources::site::Site,
    support::{Backend, Response, Server},
};

/// A site that says when it is asked, and answers once it is told to.
fn gated() -> (Site, mpsc::Receiver<()>, mpsc::Sender<()>) {
    let ((arrive, arrived), (open, opened)) = (mpsc::channel(), mpsc::channel());
    let site = Site::answering(move |_| {
        let _ = (arrive.send(()), opened.recv());
        archive(&[("old", "One.")], &[])
    });
    (site, arrived, open)
}

#[test]
fn a_schedule_needs_no_caller_and_outlives_its_maker() {
    let (server, (site, arrived, open)) = (Server::start_in(home()), gated());
    let admin = &server.admin;
    let made = admin
        .post("/api/v1/users", json!({ "id": "ada", "admin": true }))
        .expect(201);
    let source = format!("{}/a.zip", site.url);
    let ada = admin.with_token(made["token"].as_str().unwrap());
    ada.home()
        .ok(&["mirror", "set", "up", &source, "--every", "60"]);
    arrived.recv().unwrap();
    let disable = admin.request(reqwest::Method::PATCH, "/api/v1/users/ada");
    Response::of(disable.json(&json!({ "disabled": true }))).expect(200);
    drop(open);

    let mirror = settled(admin);
    assert_eq!(counts(&mirror["last_sync"]), [1, 0, 0]);
    let ended = mirror["last_sync"]["ended_at"].as_i64().unwrap();
    assert!(mirror["next_sync_at"].as_i64().unwrap() >= ended + 3_600_000);
}

#[test]
fn a_sync_that_lost_its_lease_writes_nothing() {
    let (server, (old, arrived, open)) = (Server::start_in(home()), gated());
    let (admin, new) = (
        &server.admin,
        Site::answering(|_| archive(&[("new", "One.")], &[])),
    );
    let set = |site: &Site| {
        admin.put(
            MIRROR,
            json!({ "source": format!("{}/a.zip", site.url), "recipes_go_live": true }),
        )
    };
    set(&old).expect(201);
    admin.post(&format!("{MIRROR}/sync"), json!({})).expect(202);
    arrived.recv().unwrap();
    set(&new).expect(200);
    assert_eq!(counts(&settled(admin)["last_sync"]), [0, 1, 0]);

    drop(open);
    server.log_with("a sync failed");
    assert_eq!(served(admin, "old"), None);
    assert_eq!(settled(admin)["last_sync"]["error"], json!(null));
}

#[test]
#[ignore = "needs Postgres and S3"]
fn replicas_take_turns() {
    let home = Backend::Team
        .home()
        .with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1/32");
    let (server, (site, arrived, open)) = (Server::start_in(home), gated());
    let replica = server.replica();
    let (admin, other) = (&server.admin, replica.first_admin());
    admin
        .put(MIRROR, json!({ "source": format!("{}/a.zip", site.url) }))
        .expect(201);
    admin.post(&format!("{MIRROR}/sync"), json!({})).expect(202);
    arrived.recv().unwrap();
    for _ in 0..5 {
        other.post(&format!("{MIRROR}/sync"), json!({})).expect(202);
    }
    drop(open);
    settled(&other);
    assert_eq!(site.asked().len(), 2);
    assert_eq!(sync(&other)["waiting"], 1);
}
