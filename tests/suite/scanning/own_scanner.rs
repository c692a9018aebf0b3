//! A tenant's own scanner.

use std::{
    io::{self, Write},
    net::TcpListener,
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    events::{eventually, receiver::Receiver},
    support::{Api, BASE, Backend, Response, Server, document},
};

fn start() -> Server {
    let home = Backend::chosen().home();
    Server::start_in(home.with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.0/8"))
}

/// Gives the secret.
fn set(admin: &Api, url: &str) -> String {
    admin
        .home()
        .ok(&["scanner", "set", url])
        .stdout
        .trim()
        .to_owned()
}

fn path(outcome: &Value) -> String {
    format!(
        "/api/v1/proposals/{}",
        outcome["proposal_id"].as_str().unwrap()
    )
}

fn approve(admin: &Api, outcome: &Value) -> Response {
    admin.post(&format!("{}/approve", path(outcome)), json!({}))
}

#[test]
fn a_version_is_held_through_an_outage_until_a_later_call_passes_it() {
    let (server, scanner) = (start(), Receiver::answering(503));
    let admin = &server.admin;
    let secret = set(admin, &scanner.url);
    let held = admin.put_recipe("tides", "Text.", json!({})).expect(202);
    eventually(|| {
        approve(admin, &held)
            .error(409, "scan_hold")
            .contains("503")
            .then_some(())
    });

    scanner.answer(202);
    let delivery = &scanner.answered(202, 1)[0];
    assert!(delivery.is_signed_by(&secret));
    let data = &delivery.json()["data"];
    let sent = BASE64_STANDARD.decode(data["files"][0]["base64"].as_str().unwrap());
    assert_eq!(sent.unwrap(), document("tides", "Text.").as_bytes());
    approve(admin, &held).error(409, "scan_hold");

    let answer = |ticket: &Value, verdict: &str| {
        admin.post(
            "/api/v1/scanner/verdicts",
            json!({ "ticket": ticket, "verdict": verdict }),
        )
    };
    answer(&json!("default:made-up"), "pass").expect(400);
    answer(&data["ticket"], "pass").expect(204);
    answer(&data["ticket"], "fail").expect(400);
    approve(admin, &held).expect(200);
}

#[test]
fn earlier_proposals_and_drafts_are_scanned_and_a_failure_can_be_overridden() {
    let server = start();
    let admin = &server.admin;
    let proposed = admin
        .put_recipe("one", "Text.", json!({ "propose": true }))
        .expect(202);
    let draft = admin
        .put_recipe("two", "Text.", json!({ "draft": true }))
        .expect(201);
    let finding = json!({ "rule": "house_rule", "message": "Not\0here." });
    set(
        admin,
        &answering(json!({ "verdict": "fail", "findings": [finding] })),
    );
    let choice = json!({ "version_id": draft["version_id"] });
    let activated = admin
        .post(&format!("{BASE}/two/activate"), choice)
        .expect(202);

    for outcome in [&proposed, &activated] {
        let scan = eventually(|| {
            let scan = admin.get(&path(outcome)).expect(200)["scan"].take();
            (scan["state"] == "failed").then_some(scan)
        });
        assert_eq!(scan["findings"][0]["message"], "Not here.");
        approve(admin, outcome).error(409, "scan_hold");
    }
    let (home, id) = (admin.home(), proposed["version_id"].as_str().unwrap());
    home.ok(&["scanner", "override", id, "--reason", "Read it myself."]);
    approve(admin, &proposed).expect(200);
    approve(admin, &activated).error(409, "scan_hold");
    home.ok(&["scanner", "remove"]);
    approve(admin, &activated).expect(200);
}

#[test]
fn by_default_a_scanner_on_loopback_is_refused() {
    let (server, scanner) = (Server::start(), Receiver::answering(202));
    let home = server.admin.home();
    home.refused(&["scanner", "set", &scanner.url], &["cannot be used"]);
}

/// The URL of a scanner that gives every version this verdict at once.
fn answering(verdict: Value) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, body) = (listener.local_addr().unwrap(), verdict.to_string());
    let head = format!(
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}",
        body.len()
    );
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream
                .peek(&mut [0])
                .and_then(|_| write!(stream, "{head}\r\n\r\n{body}"))
                .and_then(|()| io::copy(&mut stream, &mut io::sink()));
        }
    });
    format!("http://{address}/")
}
