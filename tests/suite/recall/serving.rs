//! What is refused once a version is recalled, and who hears of it.

use std::io::{BufRead, BufReader};

use reqwest::Method;
use serde_json::{Value, json};

use super::{REASON, assert_recalled, put, recall};
use crate::support::{Api, BASE, Server};

#[test]
fn only_an_administrator_still_reads_it_and_nobody_installs_or_revives_it() {
    let server = Server::start();
    let (admin, member) = (&server.admin, server.admin.user("mia", Some("member")));
    let tides = |rest: &str| format!("{BASE}/tides{rest}");
    let first = json!({ "version_id": "1" });
    admin.publish("tides", "Bad.");
    admin.put(&tides("/tags/stable"), first.clone()).expect(200);
    admin.publish("tides", "Good.");
    let needy = "---\nname: needy\ndescription: Needs it.\ndepends: [tides@1]\n---\nText.\n";
    let files = json!({ "files": { "SKILL.md": needy } });
    admin.put(&format!("{BASE}/needy"), files).expect(201);
    let home = admin.home();
    home.ok(&["recall", "project:lab/tides@1", "--reason", REASON]);
    assert!(home.ok(&["recall", "--list"]).stdout.contains(REASON));

    for read in ["?version=1", "/files/SKILL.md?version=1", "/diff?from=1"] {
        assert_recalled(&member.get(&tides(read)));
        assert_recalled(&admin.agent().get(&tides(read)));
        admin.get(&tides(read)).expect(200);
    }
    admin.get(&tides("?version=stable")).expect(404);
    let download = admin.get("/clawhub/projects/lab/api/v1/download?slug=tides&version=1.0.0");
    assert!(download.status == 410 && download.text().contains(REASON));
    for wanted in ["project:lab/tides@1", "project:lab/needy"] {
        let install = home.run(&["install", wanted, "--allow-draft", "--dir", "out"]);
        assert!(
            install.code == 1 && install.stderr.contains(REASON),
            "{install:?}"
        );
    }
    assert_recalled(&admin.put_recipe("tides", "Bad.", json!({})));
    assert_recalled(&admin.put_recipe("tides", "Bad.", json!({ "draft": true })));
    assert_recalled(&admin.post(&tides("/rollback"), first.clone()));
    assert_recalled(&admin.post(&tides("/activate"), first.clone()));
    assert_recalled(&admin.put(&tides("/tags/stable"), first));
    assert_recalled(&admin.post(
        &tides("/promote"),
        json!({ "to": "org", "version_id": "1" }),
    ));
}

#[test]
fn a_proposal_of_it_is_closed_and_shows_its_author_no_diff() {
    let server = Server::start();
    let (admin, member) = (&server.admin, server.admin.user("mia", Some("member")));
    let proposed = member.put_code("tides", "x = 1").expect(202);
    let path = format!(
        "/api/v1/proposals/{}",
        proposed["proposal_id"].as_str().unwrap()
    );
    recall(admin, "tides", "1");
    assert_eq!(admin.get(&path).expect(200)["state"], "superseded");
    assert_recalled(&member.get(&path));
}

/// Opens the feed, and later gives the names of the recalls before the change to the skill `end`.
fn listen(api: &Api) -> impl FnOnce() -> Vec<Value> + use<> {
    let response = api.request(Method::GET, "/api/v1/feed").send().unwrap();
    move || {
        let lines = BufReader::new(response).lines().take(200);
        lines
            .filter_map(|line| serde_json::from_str(line.unwrap().strip_prefix("data: ")?).ok())
            .take_while(|notice: &Value| notice["name"] != "end")
            .filter(|notice| notice["type"] == "version.recalled" && notice["reason"] == REASON)
            .map(|notice| notice["name"].clone())
            .collect()
    }
}

#[test]
fn whoever_may_hold_it_hears_though_no_pointer_moved() {
    let server = Server::start();
    let admin = &server.admin;
    let users = [
        ("mia", Some("member")),
        ("vic", Some("viewer")),
        ("out", None),
    ];
    let users = users.map(|(id, role)| admin.user(id, role));
    admin.publish("pinned", "Bad.");
    admin.publish("pinned", "Good.");
    let draft = users[0].put_recipe("draft", "Bad.", json!({ "draft": true }));
    assert!(draft.status < 300);
    let feeds = users.each_ref().map(listen);
    recall(admin, "pinned", "1");
    recall(admin, "draft", "1");
    put(admin, "org/", "end", "Text.").expect(201);

    let heard = feeds.map(|feed| feed());
    assert_eq!(json!(heard), json!([["pinned", "draft"], ["pinned"], []]));
    let listed = |api: &Api| {
        api.get("/api/v1/recalls").expect(200)["recalls"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(users.each_ref().map(listed), [2, 1, 0]);
}
