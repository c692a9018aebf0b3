//! `admin gc`

use std::{
    fs::{self, File},
    thread,
    time::{Duration, SystemTime},
};

use super::{FILE, back_up, embedded, objects, rows, successor, upload};
use crate::support::{Backend, Server, write};

const THREE_DAYS: Duration = Duration::from_secs(3 * 86_400);

#[test]
fn it_removes_what_is_abandoned_or_expired_and_nothing_else() {
    let mut server = embedded();
    for text in ["Old.", "New."] {
        server.admin.publish("tides", text);
    }
    upload(&server.admin, "Kept.");
    server.kill();
    let home = server.home().clone();
    let mut kept = [objects(&home, "packs"), objects(&home, "jobs")].concat();
    server.restart();
    upload(&server.admin, "Expired.");
    server.kill();
    let folder = server.blob_folder().join("v1/default");
    let garbage = [
        "packs/lapsed-0",
        "packs/lost-0",
        "packs/lost-1#1",
        "jobs/lost",
    ];
    let busy = ["packs/running-0", "packs/running-1#1"].map(|name| folder.join(name));
    for path in garbage.map(|name| folder.join(name)).iter().chain(&busy) {
        write(path, "12345");
    }
    kept.extend(busy);
    let age = |name: &str| {
        let file = File::open(folder.join(name)).unwrap();
        file.set_modified(SystemTime::now() - THREE_DAYS).unwrap();
    };
    age("packs/lost-1#1");
    rows::execute(
        &home,
        "INSERT INTO leases VALUES ('default', 'lapsed', 5, 1), ('default', 'running', 5, 9e15);
         INSERT INTO device_codes VALUES ('default', 'old', '', NULL, false, 1),
                                         ('default', 'new', '', NULL, false, 9e15);
         UPDATE job_files SET expires_at = 1 WHERE size = 8",
    );

    let gc = |flags: &[&str]| {
        let said = home
            .ok(&[&["admin", "gc", "--json"], flags].concat())
            .json();
        ["rows", "objects", "bytes", "strays"].map(|it| said[it].as_u64().unwrap())
    };
    assert_eq!(gc(&[]), [3, 3, 18, 2]);
    assert_eq!(gc(&["--strays"]), [0, 2, 10, 0]);
    let mut left = [objects(&home, "packs"), objects(&home, "jobs")].concat();
    left.sort();
    kept.sort();
    assert_eq!(left, kept);
    assert_eq!(
        home.ok(&["admin", "verify", "--json"]).json()["manifests"],
        2
    );

    // As when a new database is pointed at an old registry's store.
    fs::write(folder.join("packs/theirs-0"), "12345").unwrap();
    age("packs/theirs-0");
    home.refused(&["admin", "gc", "--strays"], &["another registry's"]);
    assert!(folder.join("packs/theirs-0").exists());
}

#[test]
fn it_takes_nothing_from_pushes_that_run_beside_it() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.home());
    thread::scope(|scope| {
        let collector = scope.spawn(|| {
            for _ in 0..10 {
                let removed = home.ok(&["admin", "gc", "--strays", "--json"]).json();
                assert_eq!(removed["objects"], 0);
            }
        });
        for n in (0..).take_while(|_| !collector.is_finished()) {
            admin.publish(&format!("skill-{n}"), "Text.");
            upload(admin, "An input.");
        }
    });
    home.ok(&["admin", "verify"]);
}

#[test]
fn a_restored_copy_on_the_same_store_takes_nothing_of_the_originals() {
    let server = embedded();
    let home = server.home();
    // A push that is running at the backup, and succeeds afterwards.
    rows::execute(
        home,
        "INSERT INTO leases VALUES ('default', 'running', 5, 1)",
    );
    let file = back_up(home, FILE);
    write(
        &server.blob_folder().join("v1/default/packs/running-0"),
        "12345",
    );
    let store = format!("file://{}", server.blob_folder().display());
    let copy = successor(Backend::Embedded, home).with_env("SKILLYARD_BLOB_URL", &store);
    copy.ok(&["admin", "restore", &file, "--replace"]);
    server.admin.publish("tides", "Text.");
    upload(&server.admin, "An input.");

    let said = copy.ok(&["admin", "gc"]);
    assert!(said.stderr.contains("left 3 objects"), "{said:?}");
    assert_eq!(objects(home, "packs").len(), 2);
    home.ok(&["admin", "verify"]);
}
