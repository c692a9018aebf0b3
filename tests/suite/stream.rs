//! The bulk routes, from a client that is not ours. The server believes none of it.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, BASE, Response, Server, document, sha256};

pub fn entry(path: &str, content: &str) -> Value {
    json!({ "path": path, "sha256": sha256(content), "size": content.len(), "executable": false })
}

fn item(name: &str, files: &[Value]) -> Value {
    json!({ "name": name, "files": files, "expected_generation": 0 })
}

pub fn encode(items: &[Value], blobs: &[&str]) -> Vec<u8> {
    let refs: Vec<_> = blobs
        .iter()
        .map(|blob| json!({ "sha256": sha256(blob), "size": blob.len() }))
        .collect();
    let record = json!({ "items": items, "blobs": refs }).to_string();
    [
        &(record.len() as u32).to_be_bytes(),
        record.as_bytes(),
        blobs.concat().as_bytes(),
    ]
    .concat()
}

fn send(api: &Api, stream: &[u8]) -> Response {
    let body = zstd::encode_all(stream, 1).unwrap();
    Response::of(
        api.request(Method::POST, "/api/v1/pushes?scope=project:lab")
            .body(body),
    )
}

#[test]
fn a_hash_is_no_key_to_bytes_that_the_caller_cannot_read() {
    let server = Server::start();
    let member = server.admin.user("mia", Some("member"));
    let (recipe, secret) = (document("tides", "One."), "the combination is 7433");
    let tides = item(
        "tides",
        &[entry("SKILL.md", &recipe), entry("stolen.txt", secret)],
    );
    let attempt = || {
        let plan = member
            .post(
                "/api/v1/pushes/plan?scope=project:lab",
                json!({ "items": [tides] }),
            )
            .expect(200);
        (
            plan,
            send(&member, &encode(std::slice::from_ref(&tides), &[&recipe])).error(409, "conflict"),
        )
    };
    let before = attempt();
    let files = json!({ "SKILL.md": recipe, "secret.txt": secret });
    server
        .admin
        .put("/api/v1/skills/tides", json!({ "files": files }))
        .expect(201);
    server
        .admin
        .put(
            &format!("{BASE}/tides"),
            json!({ "files": files, "draft": true }),
        )
        .expect(201);
    assert_eq!(attempt(), before);
}

#[test]
fn a_plan_asks_only_for_what_changed() {
    let server = Server::start();
    server.admin.publish("tides", "One.");
    let files = [
        entry("SKILL.md", &document("tides", "One.")),
        entry("new.txt", "new"),
    ];
    let plan = server.admin.post(
        "/api/v1/pushes/plan?scope=project:lab",
        json!({ "items": [item("tides", &files)] }),
    );
    assert_eq!(
        plan.expect(200)["items"][0]["missing"],
        json!([sha256("new")])
    );
    let next = json!({ "name": "tides", "files": files, "expected_generation": 1 });
    assert_eq!(
        send(&server.admin, &encode(&[next], &["new"])).expect(200)["results"][0]["number"],
        2
    );
}

#[test]
fn a_stream_that_lies_stores_nothing() {
    let server = Server::start();
    let recipe = document("tides", "One.");
    let with = |path: &str, content: &str| {
        encode(
            &[item(
                "tides",
                &[entry("SKILL.md", &recipe), entry(path, content)],
            )],
            &[&recipe, content],
        )
    };
    let honest = with("a.txt", "text");
    let mut wrong_size = entry("SKILL.md", &recipe);
    wrong_size["size"] = json!(1);
    let plain = item("tides", &[entry("SKILL.md", &recipe)]);
    for (stream, status, word) in [
        (honest[..honest.len() - 1].to_vec(), 400, "cut short"),
        ([&honest[..honest.len() - 1], b"!"].concat(), 400, "hash"),
        (with("../a.txt", "text"), 400, ".."),
        (with(".git/config", "text"), 400, ".git"),
        (with("__pycache__/a.pyc", "text"), 422, "__pycache__"),
        (with("kernel.py", "break"), 422, "kernel.py"),
        (
            encode(&[item("tides", &[wrong_size])], &[&recipe]),
            400,
            "SKILL.md",
        ),
        (
            encode(&[item("moon", &[entry("SKILL.md", &recipe)])], &[&recipe]),
            422,
            "declare",
        ),
        (encode(&[plain.clone(), plain], &[&recipe]), 400, "twice"),
        (u32::MAX.to_be_bytes().to_vec(), 413, "limit"),
    ] {
        let problem = send(&server.admin, &stream).expect(status);
        assert!(
            problem["error"].as_str().unwrap().contains(word),
            "{problem}"
        );
    }
    assert_eq!(server.admin.get(BASE).json()["skills"], json!([]));
    send(&server.admin, &honest).expect(200);
}
