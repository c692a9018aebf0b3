//! What a backup holds, and what a restore refuses.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use serde_json::json;

use super::{FILE, back_up, embedded, furnished, objects, rows, successor, upload};
use crate::support::{BASE, Backend, Home, Process, Server, eventually, free_port, tree};

struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Beside pushes, purges that rewrite packs, job files that expire, and `gc`.
fn a_backup_under_load_restores(from: Backend, to: Backend) {
    let home = from
        .home()
        .with_env("SKILLYARD_JOB_UPLOAD_RETENTION_S", "1");
    let server = Server::start_in(home);
    let (admin, home) = (&server.admin, server.home());
    let (acknowledged, stop) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let going = || (0..).take_while(|_| !stop.load(Ordering::Relaxed));
    let backups = thread::scope(|scope| {
        let _stop = Stop(&stop);
        scope.spawn(|| {
            for n in going() {
                admin.publish(&format!("load-{n}"), &format!("Text {n}."));
                acknowledged.lock().unwrap().push(n);
                upload(admin, format!("Input {n}."));
            }
        });
        scope.spawn(|| {
            for n in going() {
                let name = format!("leak-{n}");
                for text in ["Secret.", "Clean."] {
                    let table = json!({ "files": { "table.txt": name } });
                    admin.put_recipe(&name, text, table).expect(201);
                }
                let purge =
                    json!({ "name": name, "version": "1", "reason": "Leak.", "confirm": true });
                admin
                    .post("/api/v1/purges?scope=project:lab", purge)
                    .expect(200);
                home.ok(&["admin", "gc"]);
            }
        });
        [10, 25].map(|least| {
            eventually("there is load", || {
                acknowledged.lock().unwrap().len() >= least
            });
            let before = acknowledged.lock().unwrap().clone();
            let file = back_up(home, &format!("{least}.backup"));
            home.ok(&["admin", "verify"]);
            (file, before)
        })
    });

    for (file, acknowledged) in backups {
        let target = successor(to, home);
        let restored = target.ok(&["admin", "restore", &file]);
        assert!(restored.stderr.contains("Verified"), "{restored:?}");
        let process = Process::serve(&target);
        let admin = process.first_admin().with_token(restored.stdout.trim());
        let machine = admin.home();
        machine.ok(&["install", "--all", "--scope", "project:lab", "--dir", "out"]);
        for n in acknowledged {
            let recipe = machine.read(&format!("out/load-{n}/SKILL.md"));
            assert!(recipe.ends_with(&format!("Text {n}.\n")), "{recipe}");
        }
        admin.publish("afterwards", "Text.");
        machine.ok(&["audit", "verify"]);
        target.ok(&["admin", "verify"]);
    }
}

#[test]
fn a_backup_under_load_restores_into_sqlite() {
    a_backup_under_load_restores(Backend::Embedded, Backend::Embedded);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_backup_under_load_restores_from_sqlite_into_postgres() {
    a_backup_under_load_restores(Backend::Embedded, Backend::Team);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_backup_under_load_restores_from_postgres() {
    a_backup_under_load_restores(Backend::Team, Backend::Team);
}

fn every_value_survives(way: &[Backend]) {
    let mut server = embedded();
    furnished(&server.admin, "acme");
    let more = json!({ "files": { "empty.txt": "" } });
    server.admin.put_recipe("tides", "Text.", more).expect(201);
    // More than one part of an upload to a bucket.
    let mut random = fastrand::Rng::with_seed(1);
    upload(
        &server.admin,
        Vec::from_iter((0..(9 << 17)).flat_map(|_| random.u64(..).to_be_bytes())),
    );
    server.kill();
    // A restore reads or changes these, so they keep their real rows.
    let changed = [
        "tenants",
        "events",
        "device_codes",
        "confirmations",
        "leases",
    ];
    let read = [
        "blobs",
        "job_files",
        "contents",
        "versions",
        "pointers",
        "tags",
        "signing_keys",
    ];
    let first = server.home();
    rows::fill(first, "acme", &[&changed[..], &read, &["recalls"]].concat());
    let dump = |home: &Home| {
        ["default", "acme"].map(|tenant| {
            let mut dump = rows::dump(home, tenant);
            dump.retain(|table, _| !changed.contains(&&**table));
            dump
        })
    };

    let (expected, mut home) = (dump(first), first.clone());
    assert!(expected[1].values().filter(|rows| !rows.is_empty()).count() > 45);
    for &backend in way {
        let (file, next) = (back_up(&home, FILE), successor(backend, &home));
        next.ok(&["admin", "restore", &file, "--keep-tokens"]);
        assert_eq!(dump(&next), expected);
        home = next;
    }
    let blobs = |home: &Home| tree(&home.path().join("data/blobs"));
    assert_eq!(blobs(&home), blobs(first));
}

#[test]
fn every_value_of_every_table_and_every_object_comes_back() {
    every_value_survives(&[Backend::Embedded]);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn every_value_comes_back_by_way_of_postgres() {
    every_value_survives(&[Backend::Team, Backend::Embedded]);
}

#[test]
fn a_restore_needs_the_key_and_a_whole_file_and_overwrites_only_if_told() {
    let mut server = embedded();
    server.admin.publish("tides", "Text.");
    let home = server.home().clone();
    let file = back_up(&home, FILE);
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
    home.refused(&["admin", "backup", FILE], &["exists already"]);
    home.ok(&["admin", "verify", FILE]);
    let restore = ["admin", "restore", &file];

    let empty = Backend::Embedded.home();
    empty.refused(&["admin", "backup", FILE], &["there is no database"]);
    empty.refused(&restore, &["needs the secret key", "data/secret-key"]);
    empty.write("data/secret-key", "7".repeat(64));
    empty.refused(&restore, &["not the secret key"]);
    empty.write("data/secret-key", home.read("data/secret-key"));
    let whole = fs::read(&file).unwrap();
    let (length, mut flipped) = (whole.len(), whole.clone());
    flipped[length / 2] ^= 1;
    let newer = [&b"skillyard-backup 2"[..], &whole[18..]].concat();
    let longer = [&whole[..], b"more"].concat();
    for (bytes, words) in [
        (&whole[..length - 1], "cut short"),
        (&whole[..length / 2], "cut short"),
        (&flipped, "damaged"),
        (&longer, "damaged"),
        (&newer, "newer release"),
        (b"", "not a backup"),
    ] {
        empty.write("bad", bytes);
        empty.refused(&["admin", "restore", "bad"], &[words]);
        empty.refused(&["admin", "verify", "bad"], &[words]);
    }
    assert!(!empty.path().join("data/skillyard.db").exists());
    empty.write("data/blobs/v1/default/packs/0-0", "Another registry's.");
    empty.refused(&restore, &["blob store holds", "--replace"]);

    server.admin.publish("later", "Text.");
    furnished(&server.admin, "later");
    let replace = ["admin", "restore", &file, "--replace", "--keep-tokens"];
    home.refused(&replace, &["stop it"]);
    server.kill();
    let before = rows::dump(&home, "default");
    home.refused(&restore, &["holds a registry", "--replace"]);
    // A store that fails half-way.
    let pack = &objects(&home, "packs")[0];
    fs::remove_file(pack).unwrap();
    fs::create_dir_all(pack.join("in-the-way")).unwrap();
    home.refused(&replace, &["cannot write to the blob store"]);
    assert_eq!(rows::dump(&home, "default"), before);
    fs::remove_dir_all(pack).unwrap();

    home.ok(&replace);
    assert!(!home.path().join("data/blobs/v1/later").exists());
    server.restart();
    server.admin.live("tides");
    server.admin.get(&format!("{BASE}/later")).expect(404);
}

#[test]
fn a_backup_leaves_out_what_a_purge_has_yet_to_erase() {
    const SECRET: &str = "the-vault-opens-with-marzipan";
    let mut server = embedded();
    server.admin.publish("tides", "Text.");
    server.kill();
    let pack = &objects(server.home(), "packs")[0];
    fs::write(pack, [fs::read(pack).unwrap(), SECRET.into()].concat()).unwrap();
    let file = fs::read(back_up(server.home(), FILE)).unwrap();
    let plain = zstd::decode_all(&file["skillyard-backup 1\n".len()..]).unwrap();
    let plain = String::from_utf8_lossy(&plain);
    assert!(plain.contains("name: tides") && !plain.contains(SECRET));
    assert!(!plain.contains(server.home().read("data/secret-key").trim()));
}

#[test]
fn a_rehearsal_leaves_the_command_line_signed_in_to_the_original() {
    let address = format!("127.0.0.1:{}", free_port());
    let home = (Backend::Embedded.home())
        .without_env(&["SKILLYARD_BOOTSTRAP_TOKEN"])
        .with_env("SKILLYARD_LISTEN", &address);
    let _server = Process::spawn(&home, home.command(&["serve"]));
    eventually("it is signed in", || home.run(&["whoami"]).code == 0);
    back_up(&home, FILE);
    home.write("rehearsal/secret-key", home.read("data/secret-key"));
    let folder = home.path().join("rehearsal");
    let rehearsal = (home.clone()).with_env("SKILLYARD_DATA_DIR", folder.to_str().unwrap());
    rehearsal.ok(&["admin", "restore", FILE]);
    home.ok(&["whoami"]);
}

#[test]
fn a_restore_into_postgres_needs_its_store_named() {
    let server = embedded();
    let file = back_up(server.home(), FILE);
    let target = successor(Backend::Embedded, server.home());
    let nowhere = format!("postgres:///skillyard?host={}", target.path().display());
    let target = target.with_env("SKILLYARD_DATABASE_URL", &nowhere);
    target.refused(&["admin", "restore", &file], &["SKILLYARD_BLOB_URL"]);
}
