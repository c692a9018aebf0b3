//! The protocol, spoken without git.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use reqwest::{Method, blocking::RequestBuilder};

use super::*;
use crate::support::{BASE, Backend, Response, Server};

fn basic(api: &Api, method: Method, path: &str) -> RequestBuilder {
    let request = api.with_token("").request(method, path);
    request.basic_auth("anyone", Some(&api.token))
}

fn refs(repository: &str) -> String {
    format!("{repository}/info/refs?service=git-upload-pack")
}

fn advertised(api: &Api, repository: &str) -> Response {
    Response::of(basic(api, Method::GET, &refs(repository)))
}

#[track_caller]
fn commit(api: &Api) -> String {
    let response = advertised(api, REPOSITORY);
    response.expect(200);
    let text = response.text();
    let end = text.find(" HEAD\0").unwrap();
    text[end - 40..end].to_owned()
}

fn upload(api: &Api) -> RequestBuilder {
    basic(api, Method::POST, &format!("{REPOSITORY}/git-upload-pack"))
}

fn want(commit: &str) -> String {
    format!("0032want {commit}\n00000009done\n")
}

fn gzipped(api: &Api, body: &[u8]) -> Response {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body).unwrap();
    let request = upload(api).header("content-encoding", "gzip");
    Response::of(request.body(encoder.finish().unwrap()))
}

#[test]
fn the_challenge_comes_first_and_a_hidden_scope_is_absent() {
    let server = Server::start();
    let outsider = server.admin.tenant("other").user("eve", None);
    for token in ["", "not-a-token"] {
        let stranger = server.admin.with_token(token);
        let answers = [REPOSITORY, "/git/project-none.git", "/git/nonsense"].map(|repository| {
            let response = match token {
                "" => stranger.get(&refs(repository)),
                _ => advertised(&stranger, repository),
            };
            let challenge = &response.headers["www-authenticate"];
            assert_eq!(challenge, r#"Basic realm="skillyard""#);
            response.gist()
        });
        assert!(answers.iter().all(|it| it.0 == 401 && *it == answers[0]));
    }

    let absent = advertised(&outsider, REPOSITORY).gist();
    let colleague = server.admin.user("bob", None);
    assert_eq!(absent.0, 404);
    assert_eq!(advertised(&colleague, REPOSITORY).gist(), absent);
    let fetch = upload(&colleague).body(want(&commit(&server.admin)));
    assert_eq!(Response::of(fetch).gist(), absent);
    for scope in ["org", "personal", "builtin"] {
        advertised(&colleague, &format!("/git/{scope}.git")).expect(200);
    }
    advertised(&server.admin, "/git/project:lab.git").expect(404);

    let elsewhere = Response::of(basic(&server.admin, Method::GET, BASE));
    elsewhere.expect(401);
    assert_eq!(elsewhere.headers["www-authenticate"], "Bearer");
}

#[test]
fn wrong_passwords_are_limited_but_lock_nobody_out() {
    let home = Backend::whole().home();
    let server = Server::start_in(home.with_env("SKILLYARD_FAILED_SIGN_IN_LIMIT", "1"));
    let wrong = server.admin.with_token("wrong");
    advertised(&wrong, REPOSITORY).expect(401);
    advertised(&wrong, REPOSITORY).expect(429);
    wrong.with_token("").get(&refs(REPOSITORY)).expect(401);
    commit(&server.admin);
}

#[test]
fn a_commit_follows_from_what_the_caller_sees_alone() {
    let (one, other) = (Server::start(), Server::start());
    let empty = commit(&one.admin);
    one.admin.publish("tides", "High.");
    let tides_alone = commit(&one.admin);
    one.admin.publish("winds", "Strong.");
    other.admin.publish("winds", "Weak.");
    other.admin.publish("tides", "High.");
    assert_ne!(commit(&one.admin), commit(&other.admin));
    let put = other.admin.put_recipe("winds", "Strong.", json!({}));
    assert!(put.status < 300);
    assert_eq!(commit(&one.admin), commit(&other.admin));

    let limited = json!({ "name": "ci", "kind": "agent", "skills": ["tides"] });
    let limited = one.admin.post("/api/v1/tokens", limited).expect(201);
    let limited = one.admin.with_token(limited["token"].as_str().unwrap());
    assert_eq!(commit(&limited), tides_alone);
    let whole = Response::of(upload(&limited).body(want(&commit(&one.admin))));
    assert!(whole.text().contains("ERR "));

    switch_off(&other.admin, "project:lab/winds");
    assert_eq!(commit(&other.admin), tides_alone);
    switch_off(&other.admin, "project:lab/tides");
    assert_eq!(commit(&other.admin), empty);
}

#[test]
fn a_commit_that_was_advertised_is_not_sent_once_it_is_withdrawn() {
    let server = Server::start();
    server.admin.publish("tides", "A secret.");
    let asked = want(&commit(&server.admin));
    let sent = gzipped(&server.admin, asked.as_bytes());
    assert!(sent.body.starts_with(b"0008NAK\nPACK"));

    assert!(server.admin.delete(&format!("{BASE}/tides")).status < 300);
    let refused = Response::of(upload(&server.admin).body(asked)).text();
    assert!(refused[4..].starts_with("ERR the skills have changed"));
    assert!(!refused.contains("PACK"));
}

#[test]
fn a_request_is_bounded_and_checked() {
    let server = Server::start();
    let api = &server.admin;
    gzipped(api, &vec![b'0'; (2 << 20) + 4]).error(413, "too_large");
    for body in [
        "00",
        "0003",
        "0004",
        "zzzz",
        "0032want",
        "000bwant x\n",
        "0001",
    ] {
        Response::of(upload(api).body(body)).error(400, "bad_request");
    }
    let not_gzip = upload(api).header("content-encoding", "gzip").body("0000");
    Response::of(not_gzip).error(400, "bad_request");
    // Git sends this ahead of a large request.
    Response::of(upload(api).body("0000")).expect(200);
    api.get(&format!("{REPOSITORY}/info/refs")).expect(400);
}
