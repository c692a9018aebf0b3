//! What happens after a backup has taken its snapshot.

use std::{
    fs::{self, File},
    process::Command,
    thread,
};

use sea_orm::{ConnectionTrait, TransactionTrait};
use serde_json::json;

use super::{FILE, embedded, objects, rows, successor, upload};
use crate::support::{Backend, Home, Outcome, Server, eventually};

/// Holds a backup at a job's file, which is a pipe that nobody has opened. That file is deleted, and
/// `meanwhile` runs. Gives how the backup went, and where it was restored.
fn held_back(server: &Server, meanwhile: impl FnOnce()) -> (Outcome, Home) {
    let home = server.home();
    upload(&server.admin, "An input.");
    let pipe = &objects(home, "jobs")[0];
    fs::remove_file(pipe).unwrap();
    assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
    let made = thread::scope(|scope| {
        let backup = scope.spawn(|| home.ok(&["admin", "backup", FILE]));
        let changes = std::panic::AssertUnwindSafe(|| {
            eventually("it has its snapshot", || {
                let mut entries = fs::read_dir(home.path()).unwrap();
                entries.any(|it| it.unwrap().path().extension() == Some("partial".as_ref()))
            });
            assert!(!home.path().join(FILE).exists());
            rows::execute(home, "DELETE FROM job_files");
            meanwhile();
        });
        // The backup must be let go, or a failure would wait for it for ever.
        let changed = std::panic::catch_unwind(changes);
        let _open = File::options().read(true).write(true).open(pipe).unwrap();
        changed.unwrap();
        backup.join().unwrap()
    });
    let (file, target) = (home.path().join(FILE), successor(Backend::Embedded, home));
    target.ok(&["admin", "restore", file.to_str().unwrap()]);
    (made, target)
}

#[test]
fn a_job_file_that_goes_meanwhile_is_left_out_with_its_row() {
    let (made, restored) = held_back(&embedded(), || {});
    assert!(!made.stderr.contains("starting again"), "{made:?}");
    assert_eq!(rows::dump(&restored, "default")["job_files"], [""; 0]);
}

#[test]
fn a_purge_meanwhile_makes_it_start_again() {
    let server = embedded();
    // More packs than it reads ahead.
    for n in 0..8 {
        server.admin.publish("tides", &format!("Text {n}."));
    }
    let (made, restored) = held_back(&server, || {
        let purge = json!({ "name": "tides", "version": "8", "reason": "Leak.", "confirm": true });
        let purged = server.admin.post("/api/v1/purges?scope=project:lab", purge);
        purged.expect(200);
    });
    assert!(made.stderr.contains("starting again"), "{made:?}");
    assert_eq!(objects(&restored, "packs").len(), 7);
    assert_eq!(rows::dump(&restored, "default")["recalls"].len(), 1);
}

#[test]
fn a_purge_beside_a_snapshot_adds_no_copy_of_the_database_to_its_log() {
    let server = embedded();
    server.admin.publish("tides", "Text.");
    let data = server.home().path().join("data");
    let size = |name| fs::metadata(data.join(name)).unwrap().len();
    let purge = json!({ "name": "tides", "version": "1", "reason": "Leak.", "confirm": true });
    let send = || server.admin.post("/api/v1/purges?scope=project:lab", purge);
    rows::execute(server.home(), "PRAGMA wal_checkpoint(TRUNCATE)");
    let log = rows::with(server.home(), async |db| {
        let snapshot = db.begin().await.unwrap();
        let read = snapshot.execute_unprepared("SELECT * FROM tenants");
        read.await.unwrap();
        let answer = thread::scope(|scope| scope.spawn(send).join().unwrap());
        assert!(answer.status < 300, "{answer:?}");
        snapshot.rollback().await.unwrap();
        size("skillyard.db-wal")
    });
    assert!(log < size("skillyard.db"), "{log}");
}
