//! The index follows what is live.

use std::{fs, thread};

use serde_json::json;

use super::found;
use crate::support::{Api, BASE, Backend, Server, tree};

fn follows_each_change(writer: &Api, reader: &Api) {
    let has = |word| found(reader, word, &[]) == ["almanac"];
    assert!(!has("neap"));
    let first = writer.publish("almanac", "Neap.");
    assert!(has("neap"));
    let put = |body, more| assert!(writer.put_recipe("almanac", body, more).status < 300);
    put("Ebb.", json!({}));
    assert!(has("ebb") && !has("neap"));
    put("Flood.", json!({ "draft": true }));
    assert!(has("ebb") && !has("flood"));
    writer.roll_back("almanac", &first).expect(200);
    assert!(has("neap") && !has("ebb"));
    assert!(writer.delete(&format!("{BASE}/almanac")).status < 300);
    assert!(!has("neap"));
}

#[test]
fn a_change_is_searchable_once_acknowledged() {
    let server = Server::start().without_library();
    follows_each_change(&server.admin, &server.admin);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_change_is_searchable_on_another_replica() {
    let server = Server::start_in(Backend::Team.home()).without_library();
    let replica = server.replica();
    follows_each_change(&server.admin, &server.admin.at(&replica.url));
}

#[test]
fn racing_writers_each_find_their_own_skill() {
    let server = Server::start().without_library();
    thread::scope(|threads| {
        for writer in 0..4 {
            let api = &server.admin;
            threads.spawn(move || {
                for round in 0..8 {
                    let name = format!("s{writer}-{round}");
                    let word = format!("w{writer}x{round}");
                    api.publish(&name, &word);
                    assert_eq!(found(api, &word, &[]), [name]);
                }
            });
        }
    });
}

#[test]
fn a_skill_whose_bytes_are_lost_is_found_by_name_and_spoils_no_other() {
    let mut server = Server::start_in(Backend::Embedded.home()).without_library();
    server.admin.publish("almanac", "Neap tides.");
    let packs = tree(&server.blob_folder());
    server.admin.publish("barometer", "Storm tides.");
    server.kill();
    for pack in packs.into_keys() {
        fs::remove_file(server.blob_folder().join(pack)).unwrap();
    }
    server.restart();
    assert_eq!(found(&server.admin, "tides", &[]), ["barometer"]);
    assert_eq!(found(&server.admin, "almanac", &[]), ["almanac"]);
}
