//! What a caller gets during each outage, and that the server gets over it by itself.

use std::{collections::BTreeSet, fs, thread, time::Duration};

use serde_json::json;

use super::{
    impatient,
    machine::{Disk, Postgres},
    relay::{Relay, Trap},
};
use crate::support::{
    Api, BASE, Backend, Home, Replicas, Response, Server, Service, Stores, document, eventually,
    sql,
};

/// For one process in place of six.
fn alone(stores: &Stores) -> Home {
    impatient(stores.home()).without_env(&["SKILLYARD_TEST_BACKEND"])
}

fn behind_database_relay() -> (Server, Relay) {
    let mut stores = Stores::provided();
    let relay = Relay::to(&stores.postgres_url);
    stores.postgres_url.clone_from(&relay.url);
    let server = Server::start_in(alone(&stores));
    server.admin.publish("tides", "One.");
    (server, relay)
}

/// A hang fails too, since the client gives up after 30 seconds.
#[track_caller]
fn assert_unavailable(answer: &Response, what: &str) {
    let said = answer.error(503, "unavailable");
    assert!(said.contains(what), "{said}");
    assert_eq!(answer.headers["retry-after"], "1");
}

fn await_write(server: &Server, body: &str) {
    eventually("a write is taken", || {
        server.admin.put_recipe("tides", body, json!({})).status < 300
    });
}

fn bytes_of(server: &Server) -> Response {
    server.admin.get(&format!("{BASE}/tides/files/SKILL.md"))
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_database_that_goes_silent_gets_503_and_new_connections_take_over() {
    let (server, relay) = behind_database_relay();
    // More callers than connections, so that the silence finds each one in use.
    thread::scope(|scope| {
        for caller in 0..24 {
            let admin = &server.admin;
            scope.spawn(move || {
                let mut answers = (0..).map(|round| match caller % 2 {
                    0 => admin.get(&format!("{BASE}/tides/versions")),
                    _ => admin.put_recipe("moon", &format!("{caller} {round}"), json!({})),
                });
                assert_unavailable(&answers.find(|it| it.status >= 300).unwrap(), "database");
            });
        }
        eventually("they write", || {
            server.admin.get(&format!("{BASE}/moon")).status == 200
        });
        relay.stall();
    });
    relay.silence();
    relay.mend();
    await_write(&server, "Two.");
    assert_eq!(bytes_of(&server).text(), document("tides", "Two."));
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_commit_that_is_cut_off_gets_503_and_is_whole_or_absent() {
    let (server, relay) = behind_database_relay();
    for (trap, happens) in [(Trap::LoseAnswer, true), (Trap::Swallow, false)] {
        // Again if a background task's commit sprang the trap.
        let mut tries = (0..5).map(|n| {
            let (before, body) = (bytes_of(&server).text(), format!("{trap:?} {n}."));
            relay.set(trap);
            let answer = server.admin.put_recipe("tides", &body, json!({}));
            (answer, before, document("tides", &body))
        });
        let (answer, before, sent) = tries.find(|it| it.0.status != 201).unwrap();
        assert_unavailable(&answer, "database");
        let kept = if happens { sent } else { before };
        assert_eq!(bytes_of(&server).text(), kept);
    }
    // Nothing has told Postgres that the holder of the tenant's lock is gone.
    await_write(&server, "Four.");
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_stalled_bucket_fails_only_what_needs_it() {
    let mut stores = Stores::provided();
    let relay = Relay::to(&stores.s3_endpoint);
    stores.s3_endpoint.clone_from(&relay.url);
    let server = Server::start_in(alone(&stores).with_env("AWS_TIMEOUT", "1s"));
    let admin = &server.admin;
    admin.publish("tides", "One.");
    bytes_of(&server).expect(200);
    admin.publish("moon", "Full.");

    relay.stall();
    thread::scope(|scope| {
        let write = scope.spawn(|| admin.put_recipe("tides", "Two.", json!({})));
        let uncached = admin.get(&format!("{BASE}/moon/files/SKILL.md"));
        assert_unavailable(&uncached, "blob store");
        assert_unavailable(&write.join().unwrap(), "blob store");
    });
    assert_eq!(bytes_of(&server).text(), document("tides", "One."));
    admin.agent().get(BASE).expect(200);

    relay.silence();
    relay.mend();
    await_write(&server, "Two.");
}

#[test]
#[ignore = "needs Postgres, Redis, S3 and nginx"]
fn when_a_replica_dies_the_gateway_repeats_its_reads_and_not_its_writes() {
    let mut stores = Stores::provided();
    let relay = Relay::to(&stores.postgres_url);
    stores.postgres_url.clone_from(&relay.url);
    let mut replicas = Replicas::start(&stores.home());
    let (admin, path) = (replicas.first_admin(), "/api/v1/org/skills/tides");
    let body = json!({ "files": { "SKILL.md": document("tides", "One.") } });
    admin.put(path, body.clone()).expect(201);

    let absent = "/api/v1/org/skills/moon";
    let asks: [(&(dyn Fn() -> Response + Sync), _); 3] = [
        (&|| admin.get(path), [200].as_slice()),
        (&|| admin.put(path, body.clone()), &[200, 503]),
        (&|| admin.delete(absent), &[404, 503]),
    ];
    for (ask, expected) in asks {
        relay.stall();
        let statuses: BTreeSet<_> = thread::scope(|scope| {
            let calls: Vec<_> = (0..4).map(|_| scope.spawn(ask)).collect();
            thread::sleep(Duration::from_millis(500));
            replicas.kill((Service::Registry, 0));
            relay.mend();
            let answers = calls.into_iter().map(|call| call.join().unwrap());
            answers.map(|answer| answer.status).collect()
        });
        assert_eq!(Vec::from_iter(statuses), expected);
        replicas.revive((Service::Registry, 0));
    }
}

#[test]
#[ignore = "needs Postgres, S3, and root"]
fn a_standby_is_never_read() {
    let mut postgres = Postgres::create(Disk::mount(128));
    let server = Server::start_in(alone(&Stores {
        postgres_url: postgres.url(),
        ..Stores::provided()
    }));
    server.admin.publish("tides", "One.");

    postgres.stop("INT");
    fs::write(postgres.standby_signal(), "").unwrap();
    postgres.start();
    assert_unavailable(&bytes_of(&server), "database");
    server.log_with("this Postgres is a standby");

    postgres.stop("INT");
    fs::remove_file(postgres.standby_signal()).unwrap();
    postgres.start();
    await_write(&server, "Two.");
}

#[test]
#[ignore = "needs root"]
fn on_a_full_disk_the_embedded_default_refuses_writes_and_loses_nothing() {
    let disk = Disk::mount(64);
    let folder = disk.path().to_str().unwrap();
    let home = Backend::Embedded.home().with_env("TMPDIR", folder);
    let mut server = Server::start_in(home.with_env("SKILLYARD_DATA_DIR", folder));
    let admin = server.admin.clone();
    admin.publish("tides", "One.");

    disk.fill();
    // The database or the blob store, whichever needs room first.
    assert_unavailable(&admin.put_recipe("tides", "Two.", json!({})), "cannot use");
    let spooled = json!({ "files": { "large.txt": "Many words.\n".repeat(200_000) } });
    assert_unavailable(
        &admin.put_recipe("tides", "Two.", spooled),
        "temporary folder",
    );
    // The database may have room left in its own files.
    let project = |n| admin.post("/api/v1/projects", json!({ "id": format!("p{n}") }));
    let refused = (0..2000).find(|&n| project(n).status != 201).unwrap();
    assert_unavailable(&project(refused), "database");
    assert_eq!(bytes_of(&server).text(), document("tides", "One."));

    disk.free();
    project(refused).expect(201);
    admin.publish("tides", "Two.");
    server.restart();
    assert_eq!(bytes_of(&server).text(), document("tides", "Two."));
    for n in 0..=refused {
        let skills = server.admin.get(&format!("/api/v1/projects/p{n}/skills"));
        skills.expect(200);
    }
}

#[test]
#[ignore = "needs Postgres and S3"]
fn writes_that_queue_for_one_tenant_leave_the_connections_to_the_others() {
    let stores = Stores::provided();
    let home = stores.home().without_env(&["SKILLYARD_TEST_BACKEND"]);
    let database = home.env("SKILLYARD_DATABASE_URL").unwrap().to_owned();
    let server = Server::start_in(home);
    let made = server
        .admin
        .post("/api/v1/tenants", json!({ "id": "other", "admin": "root" }));
    let other = Api {
        token: made.expect(201)["token"].as_str().unwrap().to_owned(),
        ..server.admin.clone()
    };
    // Holds the tenant's row until the other tenant has written, and fails if it never does.
    let hold = "DO $$ BEGIN PERFORM FROM tenants WHERE tenant = 'default' FOR UPDATE; \
        FOR i IN 1..400 LOOP IF EXISTS (SELECT FROM projects WHERE tenant = 'other') THEN RETURN; \
        END IF; PERFORM pg_sleep(0.05); END LOOP; RAISE 'the other tenant waited'; END $$";
    thread::scope(|scope| {
        scope.spawn(|| sql(&database, hold));
        thread::sleep(Duration::from_millis(500));
        for n in 0..12 {
            let (admin, project) = (&server.admin, json!({ "id": format!("p{n}") }));
            scope.spawn(move || admin.post("/api/v1/projects", project).expect(201));
        }
        thread::sleep(Duration::from_millis(500));
        other
            .post("/api/v1/projects", json!({ "id": "own" }))
            .expect(201);
    });
}
