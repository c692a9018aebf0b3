//! The tools that read.

use serde_json::json;

use super::peer::{Peer, each};
use crate::support::{LAB, Server, document};

#[test]
fn both_transports_list_search_load_and_read() {
    let server = Server::start().without_library();
    let files = json!({ "files": { "references/ports.md": "Brest" } });
    server
        .admin
        .put_recipe("tide-table", "Watch the moon.", files)
        .expect(201);
    let home = server.admin.home();
    for mut peer in [Peer::http(&server.admin), Peer::stdio(&home, &[])] {
        assert_eq!(
            peer.json("list_skills", json!({})),
            json!({ "count": 2, "names": ["example_stats", "tide-table"], "collections": [] })
        );
        assert_eq!(
            peer.json("search_skills", json!({ "query": "tide" }))[0]["name"],
            "tide-table"
        );
        let loaded = peer.text("load_skill", json!({ "name": "tide-table" }));
        assert!(
            loaded.contains("references/ports.md") && loaded.ends_with("Watch the moon.\n"),
            "{loaded}"
        );
        let file = json!({ "name": "tide-table", "path": "references/ports.md" });
        assert_eq!(peer.text("read_skill_file", file), "Brest");
        assert_eq!(
            peer.json("skill_status", json!({ "name": "example_stats" }))["read_only"],
            true
        );
        peer.refused("load_skill", json!({ "name": "tide-tabel" }), "tide-table");
        peer.refused("load_skill", json!({}), "missing field `name`");
    }
}

#[test]
fn a_long_recipe_arrives_whole_in_pieces() {
    let server = Server::start();
    let body: String = (0..20_000).map(|n| format!("é{n} ")).collect();
    server.admin.publish("long", &body);
    let mut peer = Peer::http(&server.admin);
    let (mut whole, mut offset) = (String::new(), 0);
    loop {
        let piece = peer.text("load_skill", json!({ "name": "long", "offset": offset }));
        let Some((text, next)) = piece.split_once("\n… [truncated; go on with offset ") else {
            whole += &piece;
            break;
        };
        whole += text;
        offset = next.trim_end_matches(']').parse::<u64>().unwrap();
    }
    assert!(whole.split_once("]\n\n").unwrap().1 == document("long", &body));
}

#[test]
fn a_collection_is_listed_in_pages() {
    let server = Server::start().without_library();
    let home = server.admin.home();
    home.write(
        "sea/COLLECTION.json",
        r#"{"id": "sea", "prompt_line": "{count} skills"}"#,
    );
    (0..151).for_each(|n| home.skill(&format!("sea/fish-{n:03}"), "Swim."));
    home.ok(&["push", "sea", "--scope", LAB]);
    let mut peer = Peer::http(&server.admin);
    assert_eq!(
        peer.json("list_skills", json!({})),
        json!({ "count": 152, "names": ["example_stats"], "collections": [{ "id": "sea", "count": 151 }] })
    );
    assert_eq!(
        peer.json("list_skills", json!({ "collection": "sea" }))["next_offset"],
        150
    );
    assert_eq!(
        peer.json("list_skills", json!({ "collection": "sea", "offset": 150 })),
        json!({ "collection": "sea", "count": 151, "offset": 150, "names": ["fish-150"] })
    );
}

#[test]
fn a_skill_off_the_allowlist_changes_no_answer() {
    let server = Server::start();
    server.admin.publish("tides", "Watch the moon.");
    let token = json!({ "name": "bot", "kind": "agent", "skills": ["tides"] });
    let token = server.admin.post("/api/v1/tokens", token).expect(201);
    let mut peer = Peer::http(&server.admin.with_token(token["token"].as_str().unwrap()));
    let mut answers = || {
        let calls = [
            ("list_skills", json!({})),
            ("search_skills", json!({ "query": "moon" })),
            ("load_skill", json!({ "name": "moons" })),
            ("load_skill", json!({ "name": "moon" })),
            ("read_skill_file", json!({ "name": "moon" })),
            (
                "skill_status",
                json!({ "name": "moon", "scope": "project" }),
            ),
            (
                "skill_history",
                json!({ "name": "moon", "scope": "project" }),
            ),
            (
                "rollback_skill_version",
                json!({ "name": "project:lab/moon", "version_id": "1" }),
            ),
            (
                "edit_skill",
                json!({ "name": "moon", "path": "SKILL.md", "content": document("moon", "Set.") }),
            ),
        ];
        let calls = calls.map(|(name, arguments)| {
            (
                "tools/call",
                json!({ "name": name, "arguments": arguments }),
            )
        });
        let uri = json!({ "uri": "skill://project.lab/moon/SKILL.md" });
        let others = [
            ("skills/list", json!({})),
            ("resources/list", json!({})),
            ("skills/get", uri.clone()),
            ("resources/read", uri),
            ("prompts/get", json!({ "name": "moon" })),
        ];
        let asked = calls.into_iter().chain(others);
        asked
            .map(|(method, params)| peer.reply(method, params))
            .collect::<Vec<_>>()
    };
    let before = answers();
    server.admin.publish("moon", "The moon rises.");
    assert_eq!(answers(), before);
    assert_eq!(
        each(&peer.ask("prompts/list", json!({}))["prompts"], "name"),
        ["tides"]
    );
}
