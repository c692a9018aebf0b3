//! `admin verify` on each kind of damage, and a backup of a damaged store.

use std::fs;

use serde_json::json;

use super::{FILE, embedded, objects, rows, successor, upload};
use crate::support::{BASE, Backend, Home, tree};

/// The settings of a server that has stopped.
fn sound() -> Home {
    let mut server = embedded();
    server.admin.publish("tides", "Text.");
    let tag = json!({ "version_id": "1" });
    let tagged = server.admin.put(&format!("{BASE}/tides/tags/stable"), tag);
    tagged.expect(200);
    upload(&server.admin, "An input.");
    server.kill();
    let found = server.home().ok(&["admin", "verify", "--json"]).json();
    assert_eq!([&found["manifests"], &found["objects"]], [1, 2]);
    server.home().clone()
}

#[test]
fn damage_to_the_database_is_found() {
    let home = sound();
    rows::execute(&home, "PRAGMA wal_checkpoint(TRUNCATE)");
    let file = home.path().join("data/skillyard.db");
    let whole = fs::read(&file).unwrap();
    let last = "sequence = (SELECT sequence FROM tenants)";
    for (damage, words) in [
        (
            "UPDATE events SET record = record || ' ' WHERE sequence = 2",
            "entry 2: its hash",
        ),
        (
            "UPDATE events SET actor = 'other' WHERE sequence = 3",
            "entry 3: its columns",
        ),
        (
            "UPDATE events SET chain = 'x' WHERE sequence = 3",
            "entry 3: it cannot be read",
        ),
        (
            "DELETE FROM events WHERE sequence = 2",
            "entry 2: it is missing",
        ),
        (
            &format!("DELETE FROM events WHERE {last}"),
            "with all that followed",
        ),
        (
            "UPDATE tenants SET sequence = sequence - 1",
            "past the tenant's head",
        ),
        (
            "UPDATE tenants SET chain = lower(hex(zeroblob(32)))",
            "is not the tenant's head",
        ),
        (
            "UPDATE contents SET files = replace(files, 'false', 'true')",
            "does not give its id",
        ),
        ("UPDATE contents SET files = '{'", "does not give its id"),
        (
            "DELETE FROM contents",
            "in versions, which is missing from contents",
        ),
        (
            "DELETE FROM versions",
            "in pointers, which is missing from versions",
        ),
        (
            "UPDATE tags SET key = 'other'",
            "in tags, which is missing from versions",
        ),
        ("DELETE FROM blobs", "not in the index of blobs"),
        (
            "UPDATE blobs SET start = start + 1",
            "does not match its hashes",
        ),
        (
            "UPDATE job_files SET size = size + 1",
            "does not match its hashes",
        ),
    ] {
        rows::execute(&home, damage);
        home.refused(&["admin", "verify"], &[words]);
        rows::execute(&home, "PRAGMA wal_checkpoint(TRUNCATE)");
        fs::write(&file, &whole).unwrap();
    }
    home.ok(&["admin", "verify"]);
}

#[test]
fn damage_to_the_store_is_found_and_stops_a_backup() {
    let home = sound();
    for kind in ["packs", "jobs"] {
        let object = &objects(&home, kind)[0];
        let (name, whole) = (object.file_name().unwrap(), fs::read(object).unwrap());
        let (flipped, cut) = ([b"?", &whole[1..]].concat(), whole[..3].to_vec());
        for damaged in [Some(flipped), Some(cut), None] {
            let words = damaged.as_ref().map_or("is missing", |_| "does not match");
            match damaged {
                Some(bytes) => fs::write(object, bytes).unwrap(),
                None => fs::remove_file(object).unwrap(),
            }
            home.refused(&["admin", "verify"], &[name.to_str().unwrap(), words]);
            home.refused(&["admin", "backup", FILE], &["no backup was made", words]);
        }
        fs::write(object, whole).unwrap();
    }
    let is_left = |name: &String| name.contains(FILE) || name.ends_with(".partial");
    assert_eq!(tree(home.path()).into_keys().find(is_left), None);

    fs::remove_file(&objects(&home, "jobs")[0]).unwrap();
    let made = home.ok(&["admin", "backup", FILE, "--skip-damaged"]);
    assert!(made.stderr.contains("not complete"), "{made:?}");
    home.refused(&["admin", "verify", FILE], &["not complete"]);
    let (file, target) = (home.path().join(FILE), successor(Backend::Embedded, &home));
    let restore = ["admin", "restore", file.to_str().unwrap()];
    target.refused(&restore, &["Restored", "damage: v1/default/jobs/"]);
    assert_eq!(objects(&target, "packs").len(), 1);
}

#[test]
fn what_a_backup_lacks_does_not_overwrite_what_the_store_has() {
    let home = sound();
    let elsewhere = format!("file://{}/elsewhere", home.path().display());
    let misled = home.clone().with_env("SKILLYARD_BLOB_URL", &elsewhere);
    misled.ok(&["admin", "backup", FILE, "--skip-damaged"]);
    let restored = home.ok(&["admin", "restore", FILE, "--replace"]);
    assert!(restored.stderr.contains("not complete"), "{restored:?}");
    assert_eq!(home.ok(&["admin", "verify", "--json"]).json()["objects"], 2);
}
