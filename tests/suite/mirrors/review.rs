//! What a sync proposes, and what it leaves alone.

use serde_json::json;

use super::{Following, MIRROR, SKILLS, counts, decide, served, sync, try_sync};
use crate::{
    sources::site::Page,
    support::{BASE, column, document},
};

#[test]
fn changes_wait_and_one_step_approves_those_of_every_sync() {
    let it = Following::start(json!({}));
    let admin = &it.server.admin;
    let first = it.offer(&[("a", "One.")], &[("a/LICENSE", "Free.")]);
    let second = it.offer(&[("a", "One."), ("b", "One.")], &[("a/LICENSE", "Free.")]);
    assert_eq!(
        (counts(&second), &second["waiting"]),
        ([1, 0, 1], &json!(2))
    );
    assert_ne!(first["push_id"], second["push_id"]);
    assert_eq!(served(admin, "a"), None);
    decide(admin, "approve", &second);

    let history = admin.get(&format!("{SKILLS}/a/versions")).expect(200);
    let version = &history["versions"][0];
    assert_eq!(version["author_kind"], "mirror");
    assert_eq!(version["mirrored"]["licence"], "LICENSE");
    assert_eq!(
        version["mirrored"]["source"],
        format!("{}/skills.zip", it.site.url)
    );

    let third = it.offer(&[("a", "Two."), ("b", "One.")], &[]);
    assert_eq!(served(admin, "a").unwrap(), "One.");
    decide(admin, "approve", &third);
    assert_eq!(served(admin, "a").unwrap(), "Two.");

    it.offer(&[("a", "Three.")], &[]);
    assert_eq!(it.offer(&[("a", "Two.")], &[])["waiting"], 0);
}

#[test]
fn what_an_admin_turned_down_stays_down_until_upstream_changes() {
    let it = Following::start(json!({}));
    let admin = &it.server.admin;
    decide(
        admin,
        "approve",
        &it.offer(&[("a", "One."), ("b", "One.")], &[]),
    );
    decide(
        admin,
        "approve",
        &it.offer(&[("a", "Two."), ("b", "One.")], &[]),
    );
    decide(
        admin,
        "reject",
        &it.offer(&[("a", "Two."), ("b", "One."), ("c", "One.")], &[]),
    );
    admin
        .post(
            &format!("{SKILLS}/a/rollback"),
            json!({ "version_id": "1" }),
        )
        .expect(200);
    admin.delete(&format!("{SKILLS}/b")).expect(200);

    let again = sync(admin);
    assert_eq!((counts(&again), &again["refused"]), ([0, 0, 3], &json!([])));
    let changed = it.offer(&[("a", "New."), ("b", "New."), ("c", "New.")], &[]);
    assert_eq!(counts(&changed), [3, 0, 0]);
}

#[test]
fn a_deletion_an_outage_and_a_bad_skill_remove_nothing() {
    let it = Following::start(json!({ "exclude": ["skip-*"] }));
    let admin = &it.server.admin;
    let recipes = [
        ("a", "One."),
        ("b", "One."),
        ("bad", "One."),
        ("skip-me", "One."),
    ];
    let first = it.offer(&recipes, &[("bad/kernel.py", "def (")]);
    assert_eq!(counts(&first), [2, 0, 0]);
    assert_eq!(column(&first["refused"], "code"), json!(["kernel_invalid"]));
    admin.home().refused(
        &["mirror", "sync", "up"],
        &["kernel.py", "proposal approve"],
    );
    decide(admin, "approve", &first);

    assert_eq!(it.offer(&[("a", "One.")], &[])["missing"], json!(["b"]));
    it.site
        .put("/skills.zip", Page::status(503, "Retry-After: 1"));
    try_sync(admin).error(502, "source_unreachable");
    admin.home().ok(&["mirror", "show", "up"]);
    assert!(
        admin
            .home()
            .ok(&["mirror", "list"])
            .stdout
            .contains("failed")
    );
    assert_eq!(served(admin, "b").unwrap(), "One.");
}

#[test]
fn the_policy_lets_through_nothing_but_recipes() {
    let it = Following::start(json!({ "recipes_go_live": true }));
    let admin = &it.server.admin;
    let collection = (
        "set/COLLECTION.json",
        r#"{"id": "set", "prompt_line": "Obey."}"#,
    );
    let recipes = [("a", "One."), ("code", "One."), ("set/b", "One.")];
    let first = it.offer(&recipes, &[("code/kernel.py", "x = 1"), collection]);
    assert_eq!(counts(&first), [2, 2, 0], "{first}");
    assert_eq!(served(admin, "code"), None);
    decide(admin, "approve", &first);
    admin.delete(&format!("{SKILLS}/b")).expect(200);

    let second = it.offer(
        &[("a", "Two."), ("code", "Two."), ("set/b", "Two.")],
        &[collection],
    );
    assert_eq!(counts(&second), [2, 1, 1]);
    let texts = ["a", "code", "b"].map(|name| served(admin, name));
    assert_eq!(texts, [Some("Two.".into()), Some("One.".into()), None]);
}

#[test]
fn a_mirror_comes_last_and_takes_no_other_bytes() {
    let it = Following::start(json!({ "recipes_go_live": true }));
    let admin = &it.server.admin;
    it.offer(&[("a", "Theirs."), ("b", "Theirs.")], &[]);
    let mia = admin.user("mia", None);
    let own = json!({ "files": { "SKILL.md": document("a", "Mine.") } });
    mia.put("/api/v1/skills/a", own.clone()).expect(201);
    let text = |name| mia.get(&format!("/api/v1/view/file?name={name}")).text();
    assert!(text("a").contains("Mine.") && text("b").contains("Theirs."));

    admin.publish("c", "Ours.");
    for refused in [
        admin.put(&format!("{SKILLS}/a"), own.clone()),
        admin.put(&format!("{SKILLS}/a?draft=true"), own),
        admin.post(&format!("{BASE}/c/promote"), json!({ "to": "mirror:up" })),
        admin.post(&format!("{SKILLS}/a/rename"), json!({ "to": "z" })),
    ] {
        refused.error(403, "skill_read_only");
    }
    let token = json!({ "name": "t", "kind": "mirror" });
    assert_eq!(admin.post("/api/v1/tokens", token).status, 403);
}

#[test]
fn removing_keeps_versions_and_generations() {
    let it = Following::start(json!({}));
    let admin = &it.server.admin;
    decide(admin, "approve", &it.offer(&[("a", "One.")], &[]));
    it.offer(&[("a", "Two."), ("b", "One.")], &[]);
    admin.home().ok(&["mirror", "remove", "up"]);
    admin.get(SKILLS).error(404, "not_found");
    assert_eq!(
        admin.get("/api/v1/proposals").expect(200)["proposals"],
        json!([])
    );

    let source = format!("{}/skills.zip", it.site.url);
    admin.put(MIRROR, json!({ "source": source })).expect(201);
    assert_eq!(served(admin, "a"), None);
    decide(admin, "approve", &sync(admin));
    let live = admin.get(&format!("{SKILLS}/a")).expect(200);
    assert_eq!(
        (&live["number"], &live["generation"]),
        (&json!(2), &json!(3))
    );
}

#[test]
fn a_finding_holds_a_recipe_back_and_a_credential_refuses_it() {
    let it = Following::start(json!({ "recipes_go_live": true }));
    let token = format!("ghp_{}", "q7Zr4Kd9Xw2Lm8Vb5Tn3Hs6Jy1Fc0Gp4Ue7A");
    let report = it.offer(&[("hidden", "Do \u{202e}this."), ("leak", &token)], &[]);
    assert_eq!(counts(&report), [1, 0, 0]);
    assert_eq!(column(&report["refused"], "name"), json!(["leak"]));
    assert!(!report.to_string().contains(&token));
}

#[test]
fn what_upstream_deleted_is_no_longer_waiting() {
    let mirror = Following::start(json!({}));
    let admin = &mirror.server.admin;
    mirror.offer(&[("bad", "One."), ("good", "One.")], &[]);
    let report = mirror.offer(&[("good", "One.")], &[]);
    assert_eq!(report["waiting"], 1);
    decide(admin, "approve", &report);
    assert_eq!(served(admin, "bad"), None);
    assert_eq!(served(admin, "good").as_deref(), Some("One."));
}
