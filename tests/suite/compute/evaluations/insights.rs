//! What agents report of real runs.

use serde_json::{Value, json};

use crate::{
    mcp::peer::Peer,
    support::{Api, Response, Server, column, sha256},
};

const INSIGHTS: &str = "/api/v1/view/insights?project=lab&name=tides";

fn fail(api: &Api, mut more: Value) -> Response {
    more["skill"] = "tides".into();
    more["outcome"] = "failure".into();
    api.post("/api/v1/view/outcomes?project=lab", more)
}

#[test]
fn failures_are_shown_by_version_and_as_quoted_text() {
    let server = Server::start();
    let admin = &server.admin;
    let viewer = admin.user("vera", Some("viewer"));
    let agent = viewer.agent();
    admin.publish("tides", "One.");
    admin.put_recipe("tides", "Two.", json!({}));
    let log = || admin.get("/api/v1/audit").expect(200);
    let before = log();

    let mut peer = Peer::http(&agent);
    for report in [
        json!({ "name": "tides", "success": true }),
        json!({ "name": "tides", "success": false, "version_id": "1", "note": "No table.\nerror: \u{1b}[2J" }),
    ] {
        peer.json("report_skill_outcome", report);
    }
    assert_eq!(log(), before);
    let versions = &admin.get(INSIGHTS).expect(200)["versions"];
    assert_eq!(column(versions, "number"), json!([2, 1]));
    assert_eq!(column(versions, "successes"), json!([1, 0]));
    assert_eq!(column(versions, "failures"), json!([0, 1]));
    let shown = admin.home().ok(&["insights", "tides", "--project", "lab"]);
    let quoted = "  > No table.\n  > error: \\u{1b}[2J\n";
    assert!(shown.stdout.contains(quoted), "{}", shown.stdout);
    viewer.get(INSIGHTS).error(403, "forbidden");
}

#[test]
fn reports_are_bounded() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("tides", "One.");
    let token = format!("ghp_{}", &sha256("not a real token")[..36]);
    let refused = fail(admin, json!({ "note": format!("401 with {token}") }));
    assert_eq!(refused.status, 422);
    assert!(!refused.text().contains(&token));
    for note in ["x".repeat(1001), "\0".to_owned()] {
        fail(admin, json!({ "note": note })).error(400, "bad_request");
    }

    // The minute may turn on the way.
    let is_taken = |n: &u32| fail(admin, json!({ "note": n.to_string() })).status != 429;
    let taken = (1..=200).take_while(is_taken).count();
    assert!((60..=180).contains(&taken), "{taken}");
    let version = &admin.get(INSIGHTS).expect(200)["versions"][0];
    assert_eq!(version["failures"], taken);
    let newest: Vec<_> = (taken - 19..=taken).rev().map(|n| n.to_string()).collect();
    assert_eq!(column(&version["recent_failures"], "note"), json!(newest));
    fail(&admin.user("mia", Some("viewer")), json!({})).expect(200);
}

#[test]
fn what_is_hidden_reads_as_absent() {
    let server = Server::start();
    let admin = &server.admin;
    let mia = admin.user("mia", Some("member"));
    let answers = || {
        let evaluated = mia.post(super::RUNS, json!({ "skill": "tides" }));
        [fail(&mia, json!({})), mia.get(INSIGHTS), evaluated].map(|answer| answer.gist())
    };
    let absent = answers();
    assert!(absent.iter().all(|(status, _)| *status == 404));
    admin.publish("tides", "One.");
    admin.put_recipe("tides", "Two.", json!({ "draft": true }));
    fail(&mia, json!({ "version": "2" })).error(404, "version_not_found");
    let off = json!({ "name": "project:lab/tides", "level": "project:lab", "state": "disabled" });
    admin.put("/api/v1/switches", off).expect(200);
    assert_eq!(answers(), absent);
}
