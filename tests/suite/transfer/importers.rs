use serde_json::json;

use super::{FILE, drafts, export, history, import, rich, states};
use crate::{
    events::receiver::Receiver,
    sign_in::fixture,
    support::{Api, BASE, LAB, Server},
};

#[test]
fn without_an_administrator_nothing_goes_live_and_no_claim_is_believed() {
    let (source, target) = (rich(), Server::start());
    let archive = export(&source.admin, &["--scope", LAB]);
    let (admin, member) = (&target.admin, target.admin.user("mia", Some("member")));
    let proposed = json!({"gone": "kept", "memo": "proposed", "notes": "kept", "tool": "proposed"});

    for importer in [&member, &admin.agent()] {
        assert_eq!(states(importer, &archive, &[]), proposed);
        assert_eq!(drafts(admin, "memo"), json!([true, true, true]));
        admin.get(&format!("{BASE}/memo")).expect(404);
    }
    let back = member.post(&format!("{BASE}/memo/rollback"), json!({"version_id": "1"}));
    assert!(back.status >= 400, "{}", back.text());
    let pinned = ["install", "project:lab/tool@1", "--dir", "out"];
    member.home().refused(&pinned, &["draft"]);

    assert_eq!(states(admin, &archive, &[])["tool"], "replayed");
    assert_eq!(drafts(admin, "tool"), json!([true, false, false]));

    let viewer = admin.user("vic", Some("viewer"));
    assert_eq!(import(&viewer, &archive, &[]).json()["code"], "forbidden");
    member
        .home()
        .refused(&["export", FILE, "--scope", LAB], &["admin"]);
    member
        .home()
        .refused(&["export", FILE, "--tenant"], &["admin"]);
}

#[test]
fn a_second_reviewer_must_approve_imported_code() {
    let (source, target) = (rich(), Server::start());
    let (admin, lead) = (&target.admin, target.admin.user("lee", Some("admin")));
    let rule = json!({"second_reviewer": true});
    admin.put("/api/v1/policy", rule).expect(200);

    let report = import(&lead, &export(&source.admin, &["--scope", LAB]), &[]).json();
    let tool = &report["results"][3];
    assert_eq!(tool["state"], "proposed", "{report}");
    lead.live("memo");
    let approve = ["proposal", "approve", tool["push_id"].as_str().unwrap()];
    lead.home().refused(&approve, &["approver"]);
    let other = admin.user("ola", Some("admin"));
    other.home().ok(&approve);
    assert_eq!(drafts(admin, "tool"), json!([true, false, true]));
}

#[test]
fn recalled_content_neither_leaves_nor_comes_back() {
    let (source, target) = (Server::start(), Server::start());
    let recall = |api: &Api| {
        let args = ["recall", "project:lab/notes@2", "--reason", "It leaks."];
        api.home().ok(&args);
    };
    source.admin.publish("notes", "Harmless.");
    source.admin.publish("notes", "Dangerous.");
    let before = export(&source.admin, &["--scope", LAB]);
    states(&target.admin, &before, &[]);
    recall(&target.admin);
    assert_eq!(
        import(&target.admin, &before, &[]).json()["code"],
        "recalled"
    );

    recall(&source.admin);
    let after = export(&source.admin, &["--scope", LAB]);
    let text = zstd::decode_all(&after[..]).unwrap();
    let text = String::from_utf8_lossy(&text);
    assert!(text.contains("It leaks.") && !text.contains("Dangerous."));

    let fresh = target.admin.tenant("fresh");
    let outcome = import(&fresh, &after, &[]);
    assert!(outcome.stderr.contains("It leaks."), "{outcome:?}");
    assert_eq!(drafts(&fresh, "notes"), json!([false]));
    assert_eq!(
        history(&fresh, "notes")["status"]["generation"],
        history(&source.admin, "notes")["status"]["generation"]
    );
}

#[test]
fn a_scanner_holds_the_history_until_nothing_does() {
    let (source, target) = (Server::start(), fixture::server());
    source.admin.publish("notes", "One.");
    source.admin.publish("notes", "Two.");
    let archive = export(&source.admin, &["--scope", LAB]);
    let (admin, scanner) = (&target.admin, Receiver::answering(202));
    admin.home().ok(&["scanner", "set", &scanner.url]);
    assert_eq!(states(admin, &archive, &[]), json!({"notes": "proposed"}));
    assert_eq!(drafts(admin, "notes"), json!([true, true]));

    assert!(admin.delete("/api/v1/scanner").status < 300);
    assert_eq!(states(admin, &archive, &[]), json!({"notes": "replayed"}));
}

#[test]
#[ignore = "needs an identity provider"]
fn a_saved_login_only_proposes_even_for_an_administrator() {
    let (source, target) = (Server::start(), fixture::server());
    source.admin.publish("notes", "One.");
    let archive = export(&source.admin, &["--scope", LAB]);
    let login = fixture::sign_in(&target, "lee");
    let user = login.get("/api/v1/whoami").expect(200)["user"].take();
    let path = format!("/api/v1/projects/lab/members/{}", user.as_str().unwrap());
    assert!(target.admin.put(&path, json!({"role": "admin"})).status < 300);
    assert_eq!(states(&login, &archive, &[]), json!({"notes": "proposed"}));
}
