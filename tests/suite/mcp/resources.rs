//! Skills as resources and as prompts.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::peer::{Peer, each};
use crate::support::{Api, LAB, Server, sha256};

/// Skills that the official clients refuse as they were written. All but one can be served.
pub fn push_awkward_skills(admin: &Api) -> usize {
    let home = admin.home();
    let frontmatters = [
        ("loose_yaml", "description: Use when: tides turn".to_owned()),
        ("anchors", "description: &d Tides\nsummary: *d".to_owned()),
        (
            "indented",
            "description: |2\n  Tides\ncompatibility: [linux]\nmetadata: none".to_owned(),
        ),
        (
            "numbered",
            "description: Tides\nmetadata:\n  1: one\n  deep: {a: 1}".to_owned(),
        ),
        ("wordy", format!("description: {}", "🌊".repeat(1100))),
        ("unservable", "description: Tides\n__proto__: x".to_owned()),
    ];
    for (name, rest) in &frontmatters {
        home.write(
            &format!("in/{name}/SKILL.md"),
            format!("---\nname: {name}\n{rest}\n---\nBody.\n"),
        );
    }
    home.write("in/anchors/a chart #1 é.png", [0x89, 0xff, 0]);
    home.ok(&["push", "in", "--scope", LAB]);
    frontmatters.len() - 1
}

#[test]
fn every_listed_file_reads_back_with_its_digest() {
    let server = Server::start().without_library();
    push_awkward_skills(&server.admin);
    let mut peer = Peer::http(&server.admin);
    let listed = peer.ask("skills/list", json!({}));
    let skills = listed["skills"].as_array().unwrap();
    let names: Vec<_> = skills
        .iter()
        .map(|skill| &skill["frontmatter"]["name"])
        .collect();
    assert_eq!(
        names,
        [
            "anchors",
            "example-stats",
            "indented",
            "loose-yaml",
            "numbered",
            "wordy"
        ]
    );
    for skill in skills {
        assert_eq!(
            peer.ask("skills/get", json!({ "uri": skill["uri"] }))["skill"],
            *skill
        );
        for file in skill["resources"].as_array().unwrap() {
            let read = &peer.ask("resources/read", json!({ "uri": file["uri"] }))["contents"][0];
            let bytes = match read["text"].as_str() {
                Some(text) => text.into(),
                None => BASE64_STANDARD
                    .decode(read["blob"].as_str().unwrap())
                    .unwrap(),
            };
            assert_eq!(file["digest"], format!("sha256:{}", sha256(&bytes)));
            assert_eq!(file["size"], bytes.len());
        }
    }
    assert_eq!(
        skills[4]["frontmatter"]["metadata"],
        json!({ "1": "one", "deep": r#"{"a":1}"# })
    );
    let anchors = peer.ask("resources/read", json!({ "uri": skills[0]["uri"] }));
    let text = anchors["contents"][0]["text"].as_str().unwrap();
    assert!(
        text.contains("\"summary\": \"Tides\"") && text.ends_with("---\nBody.\n"),
        "{text}"
    );
    let absent = peer.reply(
        "resources/read",
        json!({ "uri": "skill://project.lab/anchors/../x" }),
    );
    assert_eq!(absent["error"]["code"], -32602);
}

#[test]
fn a_skill_is_a_slash_command_unless_it_says_not() {
    let server = Server::start().without_library();
    let home = server.admin.home();
    home.skill("in/tides", "Watch the moon.");
    home.write(
        "in/quiet/SKILL.md",
        "---\nname: quiet\ndescription: Hush.\nuser-invocable: false\n---\nHush.\n",
    );
    home.ok(&["push", "in", "--scope", LAB]);
    let mut peer = Peer::http(&server.admin);
    assert_eq!(
        each(&peer.ask("prompts/list", json!({}))["prompts"], "name"),
        ["example_stats", "tides"]
    );
    let prompt = peer.ask(
        "prompts/get",
        json!({ "name": "tides", "arguments": { "task": "Brest" } }),
    );
    let text = |index: usize| {
        prompt["messages"][index]["content"]["text"]
            .as_str()
            .unwrap()
    };
    assert!(text(0).contains("Watch the moon."));
    assert_eq!(text(1), "Brest");
    assert_eq!(
        peer.reply("prompts/get", json!({ "name": "quiet" }))["error"]["code"],
        -32602
    );
}
