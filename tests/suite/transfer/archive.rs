use std::io::Read;

use reqwest::Method;

use super::{FILE, export};
use crate::support::{BASE, Home, LAB, Response, Server};

type Entries = Vec<(String, String)>;

fn unpack(archive: &[u8]) -> Entries {
    let mut archive = tar::Archive::new(zstd::Decoder::new(archive).unwrap());
    let entries = archive.entries().unwrap().map(|entry| {
        let (mut entry, mut text) = (entry.unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        (entry.path().unwrap().display().to_string(), text)
    });
    entries.collect()
}

fn pack(entries: &Entries) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, text) in entries {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        (builder.append_data(&mut header, path, text.as_bytes())).unwrap();
    }
    zstd::encode_all(&builder.into_inner().unwrap()[..], 1).unwrap()
}

#[test]
fn any_change_to_an_archive_is_caught_with_or_without_a_server() {
    let (source, target) = (Server::start(), Server::start());
    source.admin.publish("notes", "Original.");
    let archive = export(&source.admin, &["--scope", LAB]);
    let edited = |edit: fn(&mut Entries)| {
        let mut entries = unpack(&archive);
        edit(&mut entries);
        pack(&entries)
    };
    let offline = Home::new();
    offline.write(FILE, edited(|_| ()));
    offline.ok(&["import", "--check", FILE]);

    let cases = [
        (
            edited(|it| it[2].1 = it[2].1.replace("Orig", "Evil")),
            "has been changed",
        ),
        (
            edited(|it| it[0].1 = it[0].1.replace("admin", "alice")),
            "since it was signed",
        ),
        (edited(|it| it[1].1 = "null".to_owned()), "no signature"),
        (edited(|it| it.truncate(2)), "lacks"),
        (
            edited(|it| it.push(("run.sh".into(), "true".into()))),
            "run.sh",
        ),
        (
            edited(|it| it[0].1 = r#"{"format": 2}"#.to_owned()),
            "format 2",
        ),
        (archive[..archive.len() / 2].to_vec(), "cut short"),
        (archive[..archive.len() - 1].to_vec(), "cut short"),
        ([&archive[..], &archive[..]].concat(), "after its end"),
    ];
    for (bytes, words) in cases {
        offline.write(FILE, &bytes);
        offline.refused(&["export", "--verify", FILE], &[words]);
        let sent = target.admin.request(Method::POST, "/api/v1/import");
        let message = Response::of(sent.body(bytes)).error(400, "bad_request");
        assert!(message.contains(words), "{message}");
    }
    target.admin.get(&format!("{BASE}/notes")).expect(404);
}

#[test]
fn an_archive_holds_only_its_scope_and_names_its_key() {
    let server = Server::start();
    server.admin.publish("notes", "Shared.");
    let home = server.admin.home();
    home.skill("diary", "Private.");
    home.ok(&["push", "diary"]);
    home.ok(&["promote", "personal/diary", "--to", LAB]);
    home.skill("secret", "Hidden.");
    home.ok(&["push", "secret"]);

    let lead = server.admin.user("lee", Some("admin")).home();
    let report = lead.ok(&["export", FILE, "--scope", LAB, "--json"]).json();
    let text = format!(
        "{:?}",
        unpack(&std::fs::read(lead.path().join(FILE)).unwrap())
    );
    assert!(text.contains("Private.") && !text.contains("Hidden.") && !text.contains("personal"));

    let (own, other) = (report["keys"][0].as_str().unwrap(), "0".repeat(64));
    lead.ok(&["export", "--verify", FILE, "--key", own]);
    lead.refused(&["import", FILE, "--key", &other], &[own]);
    lead.refused(&["export", "new", "--scope", LAB, "--key", &other], &[own]);
    assert!(!lead.path().join("new").exists());
}
