use serde_json::{Value, json};

use crate::{
    sign_in::fixture,
    support::{Api, BASE, Backend, Response, Server, eventually},
};

fn refusals(admin: &Api) -> Vec<Value> {
    let page = admin.get("/api/v1/audit?type=refused").expect(200);
    page["events"].as_array().unwrap().clone()
}

fn add_project(caller: &Api) -> Response {
    caller.post("/api/v1/projects", json!({ "id": "mine" }))
}

#[test]
fn a_refused_change_is_logged_and_other_errors_are_not() {
    let server = Server::start();
    let (admin, viewer) = (&server.admin, server.admin.user("vi", Some("viewer")));
    viewer.get(&format!("{BASE}/absent")).expect(404);
    viewer
        .post("/api/v1/bundles", json!({ "scope": "project:absent" }))
        .expect(404);
    add_project(&admin.with_token("wrong")).expect(401);
    admin.post("/api/v1/projects", json!({})).expect(400);
    admin
        .post("/api/v1/projects", json!({ "id": "lab" }))
        .expect(409);

    let problem = add_project(&viewer).expect(403);
    let [entry] = &refusals(admin)[..] else {
        panic!("{:?}", refusals(admin));
    };
    assert_eq!(entry["origin"]["user"], "vi");
    assert_eq!(entry["origin"]["request_id"], problem["request_id"]);
    assert_eq!(
        entry["event"],
        json!({
            "type": "refused", "method": "POST", "path": "/api/v1/projects",
            "status": 403, "code": problem["code"], "omitted": 0,
        })
    );
}

#[test]
fn a_logged_path_is_short_and_holds_no_token() {
    let server = Server::start();
    let user = server.admin.user("vi", None);
    user.delete(&format!("/api/v1/{}", "x".repeat(5000)))
        .expect(404);
    user.delete(&format!("/api/v1/tokens/{}", user.token))
        .expect(404);

    let logged = refusals(&server.admin);
    assert_eq!(logged[0]["event"]["path"].as_str().unwrap().len(), 256);
    assert_eq!(logged[1]["event"]["path"], "/api/v1/tokens/REDACTED");
    assert!(!server.log_with("/api/v1/tokens/").contains(&user.token));
}

#[test]
fn a_flood_is_counted_and_hides_nobody_else() {
    let server = Server::start_in(Backend::whole().home());
    let [noisy, quiet] = ["noisy", "quiet"].map(|id| server.admin.user(id, None));
    let mut attempts = 100;
    for _ in 0..attempts {
        add_project(&noisy).expect(403);
    }
    let logged = refusals(&server.admin).len();
    assert!((30..50).contains(&logged), "{logged}");

    eventually("the log accounts for every attempt", || {
        add_project(&noisy).expect(403);
        attempts += 1;
        let logged = refusals(&server.admin);
        let counts = logged
            .iter()
            .map(|it| 1 + it["event"]["omitted"].as_u64().unwrap());
        counts.sum::<u64>() == attempts
    });
    add_project(&quiet).expect(403);
    assert_eq!(refusals(&server.admin).pop().unwrap()["actor"], "quiet");
}

#[test]
fn a_quota_refusal_is_logged_whatever_its_status() {
    let server = fixture::server();
    // No change follows that a webhook would be told of, so nothing is sent there.
    let hook = json!({ "url": format!("{}/unused", server.admin.url) });
    let mut answers = (0..200).map(|_| server.admin.post("/api/v1/webhooks", hook.clone()));
    let refusal = answers.find(|answer| answer.status != 201).unwrap();
    refusal.error(409, "quota_exceeded");
    assert_eq!(
        refusals(&server.admin)[0]["event"]["code"],
        "quota_exceeded"
    );
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_change_that_awaits_confirmation_is_no_refusal() {
    let server = fixture::server();
    let login = fixture::sign_in(&server, "ada");
    let before = refusals(&server.admin);
    let token = json!({ "name": "bot", "kind": "human" });
    login
        .post("/api/v1/tokens", token)
        .error(403, "confirmation_required");
    assert_eq!(refusals(&server.admin), before);
}
