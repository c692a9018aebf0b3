use reqwest::Method;
use serde_json::json;

use super::{HUB, post, refused, send, staged};
use crate::support::{Backend, Response, Server, document, sha256, sql};

fn server_with(setting: &str, value: &str) -> Server {
    Server::start_in(Backend::chosen().home().with_env(setting, value))
}

#[test]
fn an_upload_serves_only_its_uploader_in_its_scope_and_outlives_the_process() {
    let mut server = Server::start();
    let text = document("moon", "First.");
    let body = staged(&server.admin, "moon", "1.0.0", &[("SKILL.md", &text)]);
    refused(
        &post(&server.admin.user("mia", Some("member")), &body),
        400,
        "not uploaded here",
    );
    let elsewhere = server
        .admin
        .post("/clawhub/org/api/v1/skills", body.clone());
    refused(&elsewhere, 400, "not uploaded here");
    let mut understated = body.clone();
    understated["files"][0]["size"] = 1.into();
    refused(&post(&server.admin, &understated), 400, "not uploaded here");
    server.restart();
    post(&server.admin, &body).expect(200);
}

#[test]
fn uploads_are_checked_and_bounded() {
    let home = Backend::chosen()
        .home()
        .with_env("SKILLYARD_MAX_FILES", "1");
    let server = Server::start_in(home.with_env("SKILLYARD_MAX_FILE_BYTES", "100"));
    let api = &server.admin;
    let announce = |size: u64| {
        let file = json!({ "path": "a.txt", "size": size, "sha256": sha256("a") });
        api.post(&format!("{HUB}/skills/-/upload-url"), file)
    };
    refused(&announce(101), 413, "a.txt");
    refused(&send(api, HUB, &"a".repeat(101)), 413, "limit");
    let ticket = announce(1).expect(200);
    let path = ticket["uploadUrl"]
        .as_str()
        .unwrap()
        .strip_prefix(&api.url)
        .unwrap();
    let upload = |text| Response::of(api.request(Method::POST, path).body(text));
    refused(&upload("b"), 400, "hash");

    let body = staged(
        api,
        "moon",
        "1.0.0",
        &[("SKILL.md", &document("moon", "First."))],
    );
    for _ in 0..3 {
        upload("a").expect(200);
    }
    refused(&upload("a"), 413, "4 files");
    send(&api.user("mia", Some("member")), HUB, "a").expect(200);
    post(api, &body).expect(200);
    upload("a").expect(200);
}

#[test]
fn uploads_count_against_the_quota_whatever_the_tenant_holds() {
    let server = server_with("SKILLYARD_QUOTA_BYTES", "1000");
    let api = &server.admin;
    let text = document("moon", &"x".repeat(600));
    let body = staged(api, "moon", "1.0.0", &[("SKILL.md", &text)]);
    api.put_recipe("sun", &"y".repeat(600), json!({}))
        .error(403, "quota_exceeded");
    post(api, &body).expect(200);
    let (held, new) = (
        send(api, HUB, &text),
        send(api, HUB, &text.replace('x', "z")),
    );
    refused(&held, 403, "quota");
    assert_eq!(held.gist(), new.gist());
}

#[test]
fn uploads_expire() {
    let home = Backend::Embedded.home();
    let server = Server::start_in(home.with_env("SKILLYARD_MAX_SKILL_BYTES", "100"));
    let api = &server.admin;
    let body = staged(
        api,
        "moon",
        "1.0.0",
        &[("SKILL.md", &document("moon", "First."))],
    );
    let large = "x".repeat(390);
    refused(&send(api, HUB, &large), 413, "400 bytes");
    let database = server.home().path().join("data/skillyard.db");
    sql(
        &format!("sqlite://{}", database.display()),
        "UPDATE clawhub_uploads SET expires_at = 1",
    );
    send(api, HUB, &large).expect(200);
    refused(&post(api, &body), 400, "expired");
}
