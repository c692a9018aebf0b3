//! Tenants, users, projects, members and tokens.

use serde_json::json;

use crate::support::{BASE, Backend, Home, Server};

#[test]
fn a_revoked_token_or_membership_fails_on_the_next_request() {
    let server = Server::start();
    let member = server.admin.user("mia", Some("member"));
    let issued = member
        .post(
            "/api/v1/tokens",
            json!({ "name": "laptop", "kind": "human" }),
        )
        .expect(201);
    let laptop = member.with_token(issued["token"].as_str().unwrap());
    laptop.get(BASE).expect(200);
    member
        .delete(&format!(
            "/api/v1/tokens/{}",
            issued["id"].as_str().unwrap()
        ))
        .expect(204);
    laptop.get(BASE).error(401, "unauthorized");

    server
        .admin
        .put(
            "/api/v1/projects/lab/members/mia",
            json!({ "role": "viewer" }),
        )
        .expect(200);
    member
        .put_recipe("tides", "One.", json!({}))
        .error(403, "forbidden");
    server
        .admin
        .delete("/api/v1/projects/lab/members/mia")
        .expect(204);
    member.get(BASE).error(404, "not_found");
}

#[test]
fn a_token_makes_and_ends_only_what_is_no_stronger() {
    let server = Server::start();
    let (mia, other) = (
        server.admin.user("mia", None),
        server.admin.user("other", None),
    );
    let agent = mia.agent();
    agent
        .post("/api/v1/tokens", json!({ "name": "up", "kind": "human" }))
        .error(403, "forbidden");
    let own = format!(
        "/api/v1/tokens/{}",
        mia.get("/api/v1/whoami").json()["token_id"]
            .as_str()
            .unwrap()
    );
    agent.delete(&own).error(403, "forbidden");
    other.delete(&own).error(404, "not_found");
    other.get("/api/v1/tokens?user=mia").error(403, "forbidden");
    assert_eq!(
        mia.get("/api/v1/tokens").expect(200)["tokens"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    server.admin.delete(&own).expect(204);
}

#[test]
fn tenants_share_nothing() {
    let server = Server::start();
    server.admin.publish("tides", "Ours.");
    let theirs = server.admin.tenant("globex_2");
    theirs.get(&format!("{BASE}/tides")).error(404, "not_found");
    theirs
        .post("/api/v1/projects", json!({ "id": "lab" }))
        .expect(201);
    theirs
        .get(&format!("{BASE}/tides"))
        .error(404, "skill_not_found");
    assert_eq!(theirs.publish("tides", "Theirs.")["number"], 1);
    assert!(
        server
            .admin
            .get(&format!("{BASE}/tides/files/SKILL.md"))
            .text()
            .contains("Ours.")
    );

    let borrowed = theirs.token.replace("globex_2", "default");
    theirs
        .with_token(&borrowed)
        .get(BASE)
        .error(401, "unauthorized");
    theirs
        .post("/api/v1/tenants", json!({ "id": "more", "admin": "admin" }))
        .error(403, "forbidden");
}

#[test]
fn a_taken_or_malformed_id_is_refused_by_name() {
    let server = Server::start_in(Backend::whole().home());
    let admin = &server.admin;
    admin
        .post("/api/v1/projects", json!({ "id": "lab" }))
        .error(409, "already_exists");
    admin
        .post("/api/v1/users", json!({ "id": "admin" }))
        .error(409, "already_exists");
    admin
        .post("/api/v1/tenants", json!({ "id": "default", "admin": "x" }))
        .error(409, "already_exists");
    for id in ["", "..", "a/b", "Lab", "a\0b"] {
        let message = admin
            .post("/api/v1/projects", json!({ "id": id }))
            .error(400, "bad_request");
        assert!(message.contains("project id"), "{message}");
    }
    admin
        .put(
            "/api/v1/projects/lab/members/nobody",
            json!({ "role": "member" }),
        )
        .error(404, "not_found");
    admin
        .put(
            "/api/v1/projects/lab/members/admin",
            json!({ "role": "owner" }),
        )
        .error(400, "bad_request");
    admin
        .post("/api/v1/tokens", json!({ "name": "a\0b", "kind": "agent" }))
        .error(400, "bad_request");
    admin.delete("/api/v1/tokens/a%00b").error(404, "not_found");
}

#[test]
fn a_team_is_set_up_from_the_command_line() {
    let server = Server::start();
    let admin = server.admin.home();
    admin.ok(&["project", "create", "docs"]);
    let token = admin.ok(&["user", "create", "mia@example.org"]).stdout;
    admin.ok(&[
        "member",
        "set",
        "docs",
        "mia@example.org",
        "--role",
        "viewer",
    ]);

    let mia = Home::new();
    mia.refused(&["whoami"], &["skillyard login"]);
    mia.ok(&["login", &server.admin.url, "--token", token.trim()]);
    assert_eq!(
        mia.ok(&["whoami", "--json"]).json()["user"],
        "mia@example.org"
    );
    assert_eq!(
        mia.ok(&["project", "list", "--json"]).json()["projects"],
        json!([{ "id": "docs", "role": "viewer" }])
    );

    let issued = mia.ok(&["token", "create", "bot", "--json"]).json();
    mia.ok(&["token", "revoke", issued["id"].as_str().unwrap()]);
    server
        .admin
        .with_token(issued["token"].as_str().unwrap())
        .home()
        .refused(&["list"], &["revoked"]);
}

#[test]
fn a_secret_given_in_place_of_an_id_is_repeated_nowhere() {
    let server = Server::start();
    let (admin, other) = (&server.admin, server.admin.user("mia", None).token);
    let paths = [
        format!("tokens/{}", admin.token),
        format!("tokens/{other}"),
        format!("proposals/{other}/reject"),
    ];
    let answers = [
        admin.delete(&format!("/api/v1/{}", paths[0])),
        admin.delete(&format!("/api/v1/{}", paths[1])),
        admin.post(&format!("/api/v1/{}", paths[2]), json!({})),
    ];
    let log = server.log_with(answers[2].headers["x-request-id"].to_str().unwrap());
    let audit = admin.get("/api/v1/audit?type=refused").text();
    assert!(audit.contains("proposals/REDACTED/reject") && audit.contains("tokens/REDACTED"));
    for text in answers
        .iter()
        .map(|answer| answer.error(404, "not_found"))
        .chain([log, audit])
    {
        assert!(
            !text.contains(&admin.token) && !text.contains(&other),
            "{text}"
        );
    }
}

#[test]
fn a_users_first_token_ends_with_the_expiring_one_that_made_it() {
    let server = Server::start();
    let brief = server
        .admin
        .post(
            "/api/v1/tokens",
            json!({ "name": "brief", "kind": "human", "expires_in_s": 600 }),
        )
        .expect(201);
    let made = server
        .admin
        .with_token(brief["token"].as_str().unwrap())
        .user("mia", None);
    assert!(made.get("/api/v1/whoami").expect(200)["expires_at"].is_i64());
    server
        .admin
        .delete(&format!("/api/v1/tokens/{}", brief["id"].as_str().unwrap()))
        .expect(204);
    made.get("/api/v1/whoami").error(401, "unauthorized");
}

#[test]
fn another_admin_cannot_revoke_the_operators_token() {
    let server = Server::start();
    let second = server
        .admin
        .post("/api/v1/users", json!({ "id": "second", "admin": true }))
        .expect(201);
    let id = server.admin.get("/api/v1/whoami").json()["token_id"].clone();
    let second = server.admin.with_token(second["token"].as_str().unwrap());
    second
        .delete(&format!("/api/v1/tokens/{}", id.as_str().unwrap()))
        .error(403, "forbidden");
}
