//! Where a recall reaches, and what it leaves live.

use serde_json::json;

use super::{REASON, assert_recalled, put, recall, recall_in};
use crate::support::{BASE, LAB, Server};

#[test]
fn a_name_goes_back_only_to_a_version_that_was_merely_replaced() {
    let server = Server::start();
    let admin = &server.admin;
    let versions = ["1", "2", "3"].map(|text| admin.publish("tides", text));
    admin.roll_back("tides", &versions[1]).expect(200);
    admin.publish("tides", "4");
    assert_eq!(recall(admin, "tides", "2")["moves"], json!([]));
    let moves = json!([{ "place": "project:lab/tides", "number": 1 }]);
    assert_eq!(recall(admin, "tides", "4")["moves"], moves);
    assert_eq!(admin.live("tides")["version_id"], versions[0]["version_id"]);

    admin.put_code("moon", "x = 1").expect(201);
    admin.delete(&format!("{BASE}/moon")).expect(200);
    admin.publish("moon", "Plain.");
    recall(admin, "moon", "2");
    admin.get(&format!("{BASE}/moon")).expect(404);

    let history = admin.home().ok(&["history", "project:lab/tides"]).stdout;
    assert!(history.contains("recalled 4, back to 1"), "{history}");
    assert!(history.contains(REASON), "{history}");
}

#[test]
fn an_emptied_name_hides_its_namesake_until_it_is_cleared_lifted_or_filled() {
    let mut server = Server::start();
    let names = ["cleared", "lifted", "filled"];
    for name in names {
        put(&server.admin, "org/", name, "Bad.").expect(201);
        server.admin.publish(name, "Shadowed.");
        recall_in(&server.admin, "org", name, "1").expect(200);
    }
    for is_restarted in [false, true] {
        if is_restarted {
            server.restart();
        }
        let get = |path: &str| {
            server
                .admin
                .get(&format!("/api/v1/view/{path}&project=lab"))
        };
        get("resolve?name=lifted").expect(404);
        get("resolve?name=lifted&names=qualify").expect(404);
        get("resolve?name=project:lab/lifted").expect(200);
        assert!(!get("skills?limit=100").text().contains("lifted"));
    }
    let (admin, home) = (&server.admin, server.admin.home());
    let install = home.run(&["install", "lifted", "--project", "lab", "--dir", "out"]);
    assert!(
        install.code == 1 && install.stderr.contains(REASON),
        "{install:?}"
    );

    home.ok(&["recall", "org/cleared", "--clear"]);
    home.ok(&["recall", "org/lifted@1", "--lift"]);
    put(admin, "org/", "filled", "Good.").expect(201);
    admin.delete("/api/v1/org/skills/filled").expect(200);
    for name in names {
        let found = admin.get(&format!("/api/v1/view/resolve?name={name}&project=lab"));
        assert_eq!(found.expect(200)["scope"], LAB);
    }
    assert_recalled(&put(admin, "org/", "cleared", "Bad."));
    put(admin, "org/", "lifted", "Bad.").expect(201);
}

#[test]
fn a_recall_reaches_as_far_as_its_maker_administers() {
    let server = Server::start();
    let (admin, lead) = (&server.admin, server.admin.user("lead", Some("admin")));
    let outsider = admin.user("out", None);
    let agent = json!({ "id": "bot", "project": "lab" });
    admin.post("/api/v1/agents", agent).expect(201);
    for base in ["projects/lab/", "agents/bot/"] {
        put(admin, base, "tides", "Bad.").expect(201);
    }
    put(&outsider, "", "tides", "Bad.").expect(201);
    let rename = json!({ "to": "waves" });
    (admin.post("/api/v1/agents/bot/skills/tides/rename", rename)).expect(200);

    assert_eq!(recall(&lead, "tides", "1")["reach"], json!([LAB]));
    admin.get("/api/v1/agents/bot/skills/waves").expect(404);
    outsider.get("/api/v1/skills/tides").expect(200);
    assert_eq!(
        outsider.get("/api/v1/recalls").expect(200)["recalls"],
        json!([])
    );

    recall(admin, "tides", "1");
    outsider.get("/api/v1/skills/tides").expect(404);
    let listed = outsider.get("/api/v1/recalls").expect(200);
    assert_eq!(
        listed["recalls"][0]["places"],
        json!(["personal:out/tides"])
    );
    (admin.post("/api/v1/projects", json!({ "id": "later" }))).expect(201);
    assert_recalled(&put(admin, "projects/later/", "tides", "Bad."));
    let lift = json!({ "name": "tides", "version": "1" });
    (lead.post("/api/v1/recalls/lift?scope=project:lab", lift)).expect(403);
}

#[test]
fn a_built_in_skill_and_a_bad_reason_are_refused() {
    let server = Server::start();
    let refusal = recall_in(&server.admin, "builtin", "example_stats", "1");
    assert_eq!(refusal.status, 403);
    assert!(refusal.text().contains("skillyard disable"));
    server.admin.publish("tides", "Fine.");
    for reason in [" ", "a\0b", "a\nb", &"a".repeat(501)] {
        let body = json!({ "name": "tides", "version": "1", "reason": reason });
        (server.admin.post("/api/v1/recalls?scope=project:lab", body)).expect(400);
    }
}

#[test]
fn the_log_verifies_after_a_clear_and_a_switch_and_takes_no_credential() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    admin.publish("tides", "One.");
    home.ok(&["disable", "project:lab/tides"]);
    let token = format!("leaked {}", admin.agent().token);
    home.refused(
        &["recall", "project:lab/tides@1", "--reason", &token],
        &["credential"],
    );
    recall(admin, "tides", "1");
    home.ok(&["recall", "project:lab/tides", "--clear"]);
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_name_does_not_go_back_to_the_same_code() {
    let server = Server::start();
    let admin = &server.admin;
    let code = json!({ "files": { "run.py": "print(1)" } });
    for text in ["One.", "Two."] {
        admin.put_recipe("tides", text, code.clone()).expect(201);
    }
    assert_eq!(
        recall(admin, "tides", "2")["moves"][0]["number"],
        json!(null)
    );
}

#[test]
fn the_members_of_a_recalled_collection_stay_members() {
    let server = Server::start();
    let home = server.admin.home();
    home.write(
        "sea/COLLECTION.json",
        r#"{"id": "sea", "prompt_line": "The sea."}"#,
    );
    home.skill("sea/tides", "One.");
    home.ok(&["push", "sea", "--project", "lab"]);
    recall(&server.admin, "collection:sea", "1");
    let install = ["install", "--scope", "project:lab", "--dir", "out"];
    home.ok(&[&install[..], &["--all"]].concat());
    assert!(!home.path().join("out/tides").exists());
    home.ok(&[&install[..], &["tides"]].concat());
    home.ok(&["prompt", "--project", "lab"]);
}

#[test]
fn a_proposal_over_a_recalled_version_can_still_be_read() {
    let server = Server::start();
    let (admin, member) = (&server.admin, server.admin.user("mia", Some("member")));
    admin.publish("tides", "One.");
    let proposed = member.put_code("tides", "fixed = True").expect(202);
    recall(admin, "tides", "1");
    let id = proposed["proposal_id"].as_str().unwrap();
    let shown = member.get(&format!("/api/v1/proposals/{id}"));
    assert_eq!(shown.expect(200)["state"], "superseded");
    assert!(!shown.text().contains("One."));
}
