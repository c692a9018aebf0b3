//! Erasing a secret.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{REASON, assert_recalled};
use crate::support::{Api, BASE, Backend, Response, Server, tree};

const SECRET: &str = "the-vault-opens-with-marzipan";

fn purge(admin: &Api, mut body: Value) -> Response {
    (body["name"], body["reason"]) = ("tides".into(), REASON.into());
    admin.post("/api/v1/purges?scope=project:lab", body)
}

fn files_with_the_secret(server: &Server) -> Vec<String> {
    let data = server.home().path().join("data");
    let has_it = |path: &String| {
        let bytes = std::fs::read(data.join(path)).unwrap_or_default();
        bytes
            .windows(SECRET.len())
            .any(|it| it == SECRET.as_bytes())
    };
    tree(&data).into_keys().filter(has_it).collect()
}

#[test]
fn no_file_of_the_data_folder_keeps_the_secret_and_the_chain_is_whole() {
    let mut server = Server::start_in(Backend::Embedded.home());
    let (admin, home) = (server.admin.clone(), server.admin.home());
    let leak = format!("---\nname: tides\ndescription: {SECRET}\ntags: [{SECRET}]\n---\nText.\n");
    let files = json!({ "files": { "SKILL.md": leak, "table.txt": "High at noon." } });
    admin.put(&format!("{BASE}/tides"), files).expect(201);
    let table = json!({ "files": { "table.txt": "High at noon." } });
    admin.put_recipe("tides", "Clean.", table).expect(201);
    // As a failed upload leaves one.
    let stray = server.blob_folder().join("v1/default/packs/0-0");
    std::fs::write(stray, SECRET).unwrap();

    let command = ["purge", "project:lab/tides@1", "--reason", REASON, "--yes"];
    let plan = home.ok(&command[..4]).stdout;
    assert_eq!(plan, "erase  SKILL.md\nkeep   table.txt\n");
    assert!(files_with_the_secret(&server).len() >= 3);
    home.refused(&command, &["table.txt", "--keep-shared"]);
    home.ok(&[&command[..], &["--keep-shared"]].concat());
    assert_eq!(files_with_the_secret(&server), [""; 0]);
    home.ok(&["audit", "verify"]);

    // A push that keeps going stores what it was sent before it refuses any of it.
    home.write("all/tides/SKILL.md", &leak);
    home.write("all/tides/table.txt", "High at noon.");
    home.skill("all/moon", "Fine.");
    let push = home.run(&["push", "all", "--project", "lab", "--keep-going"]);
    assert!(push.stderr.contains(REASON), "{push:?}");
    server.restart();
    let is_gone = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        files_with_the_secret(&server).is_empty()
    };
    assert!((0..400).any(is_gone));

    let admin = &server.admin;
    admin
        .get(&format!("{BASE}/moon/files/SKILL.md"))
        .expect(200);
    let table = admin.get(&format!("{BASE}/tides/files/table.txt"));
    assert_eq!(table.text(), "High at noon.");
    assert_recalled(&admin.get(&format!("{BASE}/tides/files/SKILL.md?version=1")));
    let lift = json!({ "name": "tides", "version": "1" });
    (admin.post("/api/v1/recalls/lift?scope=project:lab", lift)).expect(409);
}

#[test]
fn a_named_file_takes_its_sharers_only_when_they_are_named_too() {
    let server = Server::start();
    let admin = &server.admin;
    let leak = || json!({ "files": { "notes.txt": SECRET } });
    admin.publish("tides", "Before.");
    let sharer = admin.put_recipe("tides", "Two.", leak()).expect(201);
    admin.put_recipe("tides", "Three.", leak()).expect(201);

    let mut asked = json!({ "version": "3", "files": ["notes.txt"] });
    let plan = purge(admin, asked.clone()).expect(200);
    assert_eq!(plan["sharers"][0]["places"], json!(["project:lab/tides@2"]));
    asked["confirm"] = true.into();
    purge(admin, asked.clone()).expect(409);
    assert_eq!(admin.live("tides")["number"], 3);

    asked["sharers"] = json!([sharer["version_id"]]);
    assert_eq!(purge(admin, asked).expect(200)["state"], "erased");
    assert_eq!(admin.live("tides")["number"], 1);
    assert_recalled(&admin.get(&format!("{BASE}/tides?version=2")));
    // The file that was kept is in no way tainted.
    admin.publish("tides", "Three.");
}

#[test]
fn reads_and_pushes_go_on_while_packs_are_rewritten() {
    let uncached = Backend::chosen()
        .home()
        .with_env("SKILLYARD_BLOB_CACHE_BYTES", "0");
    let server = Server::start_in(uncached);
    let admin = &server.admin;
    let notes = (0..8).map(|n| (format!("{n}.txt"), format!("{SECRET} {n}").into()));
    let mut files = serde_json::Map::from_iter(notes);
    files.insert("table.txt".into(), "High at noon.".into());
    (admin.put_recipe("tides", "Leaky.", json!({ "files": files }))).expect(201);
    let table = || json!({ "files": { "table.txt": "High at noon." } });

    let (is_over, mut pushed) = (AtomicBool::new(false), 0);
    let statuses: Vec<_> = std::thread::scope(|threads| {
        threads.spawn(|| {
            while pushed == 0 || !is_over.load(Ordering::Relaxed) {
                admin
                    .put_recipe("moon", &pushed.to_string(), table())
                    .expect(201);
                admin
                    .get(&format!("{BASE}/moon/files/table.txt"))
                    .expect(200);
                pushed += 1;
            }
        });
        let asked = |n| json!({ "version": "1", "files": [format!("{n}.txt")], "confirm": true });
        let statuses = (0..8).map(|n| purge(admin, asked(n)).status).collect();
        is_over.store(true, Ordering::Relaxed);
        statuses
    });
    assert_eq!(statuses, [200; 8]);
    for number in 1..=pushed {
        (admin.get(&format!("{BASE}/moon/files/SKILL.md?version={number}"))).expect(200);
    }
}
