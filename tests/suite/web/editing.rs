//! What the editor saves.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;
use crate::support::{BASE, LAB, Server, document};

/// What the editor's page hands its script.
fn work(tab: &Tab, name: &str) -> Value {
    let page = tab.page(&format!("{SKILLS}/{name}/edit"));
    serde_json::from_str(&between(&page, "data-work=\"", "\"").replace("&#34;", "\"")).unwrap()
}

fn save(tab: &Tab, mut work: Value, intent: &str) -> Response {
    work["intent"] = intent.into();
    tab.call("save", &work)
}

fn typed(mut work: Value, path: &str, text: &str) -> Value {
    let files = work["files"].as_array_mut().unwrap();
    files.iter_mut().find(|file| file["path"] == path).unwrap()["text"] = text.into();
    work
}

fn stored(api: &Api, path: &str) -> Vec<u8> {
    api.get(&format!("{BASE}/tides/files/{path}")).body
}

#[test]
fn saving_changes_no_byte_that_was_not_changed() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    let recipe = "\u{feff}---\r\nname: tides\r\n---\r\none\ntwo  \r\nthree\rfour";
    home.write(
        "all/sea/COLLECTION.json",
        r#"{"id": "sea", "prompt_line": "The sea."}"#,
    );
    home.write("all/sea/tides/SKILL.md", recipe);
    home.write("all/sea/tides/table.bin", [0xff, 0, b'\r', b'\n']);
    let script = home.write("all/sea/tides/run.sh", "echo\r\n");
    std::fs::set_permissions(script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    home.ok(&["push", "all", "--scope", LAB]);
    let (before, tab) = (admin.live("tides"), Tab::of(admin));

    let shown = "---\nname: tides\n---\none\ntwo  \nthree\nfour";
    save(
        &tab,
        typed(work(&tab, "tides"), "SKILL.md", shown),
        "publish",
    )
    .expect(200);
    assert_eq!(admin.live("tides"), before);

    let edited = shown.replace("two  ", "2\nand a half");
    save(
        &tab,
        typed(work(&tab, "tides"), "SKILL.md", &edited),
        "publish",
    )
    .expect(200);
    assert_eq!(
        stored(admin, "SKILL.md"),
        recipe.replace("two  ", "2\r\nand a half").as_bytes()
    );
    let after = admin.live("tides");
    assert_eq!(
        after["files"].as_array().unwrap()[1..],
        before["files"].as_array().unwrap()[1..]
    );
    assert_eq!(after["collection"], "sea");
}

#[test]
fn a_merge_keeps_both_sides_and_its_markers_never_go_live() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    admin.publish("tides", "Old.");
    let mine = typed(work(&tab, "tides"), "SKILL.md", &document("tides", "Mine."));
    admin
        .put_recipe(
            "tides",
            "Theirs.",
            json!({ "files": { "new.txt": "More." } }),
        )
        .expect(201);

    let answer = save(&tab, mine, "publish").expect(409);
    assert_has(
        answer["conflict"].as_str().unwrap(),
        &["version 2", "Theirs.", "new.txt"],
    );
    let merged = &answer["merged"];
    let text = BASE64_STANDARD
        .decode(merged["files"][0]["data"].as_str().unwrap())
        .unwrap();
    assert_has(
        str::from_utf8(&text).unwrap(),
        &["<<<<<<< yours\nMine.", "Theirs.\n>>>>>>> theirs"],
    );
    assert_has(
        &save(&tab, merged.clone(), "publish").error(400, "bad_request"),
        &["markers"],
    );
    save(
        &tab,
        typed(merged.clone(), "SKILL.md", &document("tides", "Both.")),
        "publish",
    )
    .expect(200);
    assert_eq!(
        stored(admin, "SKILL.md"),
        document("tides", "Both.").as_bytes()
    );
    assert_eq!(stored(admin, "new.txt"), b"More.");
}

#[test]
fn a_new_skill_never_replaces_its_namesake_and_a_draft_may_be_broken() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    admin.publish("tides", "Old.");
    let new = |name, path, text| {
        let files = json!([{ "path": "SKILL.md", "text": document(name, "New.") }, { "path": path, "text": text }]);
        json!({ "scope": LAB, "basis": null, "files": files, "current": "SKILL.md" })
    };
    save(&tab, new("tides", "a.txt", ""), "publish").expect(409);
    assert_has(
        &save(&tab, new("winds", ".env", "A=1"), "draft").error(400, "bad_request"),
        &["left out"],
    );

    let broken = new("winds", "kernel.py", "def (");
    assert_has(
        tab.call("check", &broken).expect(200)["checks"]
            .as_str()
            .unwrap(),
        &["does not compile"],
    );
    assert!(save(&tab, broken.clone(), "publish").status >= 400);
    let saved = save(&tab, broken, "draft");
    assert_has(&tab.page(header(&saved, "location")), &["Edit winds"]);
    assert_has(&tab.page(&format!("{SKILLS}/winds")), &[">draft<"]);
    admin.get(&format!("{BASE}/winds")).expect(404);
}

#[test]
fn a_skill_that_was_deleted_meanwhile_does_not_come_back_unasked() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    admin.publish("tides", "Old.");
    let mine = typed(work(&tab, "tides"), "SKILL.md", &document("tides", "Mine."));
    admin.delete(&format!("{BASE}/tides")).expect(200);
    assert_has(
        &save(&tab, mine.clone(), "publish").error(400, "bad_request"),
        &["deleted"],
    );
    save(&tab, mine, "draft").expect(200);
    assert_has(&tab.page(&format!("{SKILLS}/tides")), &["Mine."]);
    save(&tab, work(&tab, "tides"), "publish").expect(200);
    assert_eq!(admin.live("tides")["number"], 2);
}
