//! Real Chromium, driven through `walks.mjs`. Run with `scripts/with-browser`.

use std::{io::Write, os::unix::fs::symlink, path::Path};

use super::*;
use crate::{
    compute::{self, shell},
    support::{BASE, Home, LAB, Outcome, Server, document, provided},
};

/// Runs one walk. It gets `given`, and a token for each of `admin`, `author` and `viewer`.
fn walk(server: &Server, home: &Home, name: &str, given: Value) {
    let admin = &server.admin;
    let tokens = json!({
        "admin": admin.token,
        "author": admin.user("author", Some("member")).token,
        "viewer": admin.user("viewer", Some("viewer")).token,
    });
    home.write("driver.mjs", include_str!("driver.mjs"));
    home.write("walks.mjs", include_str!("walks.mjs"));
    let modules = Path::new(&provided("SKILLYARD_TEST_BROWSER")).join("node_modules");
    symlink(modules, home.path().join("node_modules")).unwrap();
    let setting = json!({
        "url": admin.url, "tokens": tokens, "given": given,
        "chromium": provided("SKILLYARD_TEST_CHROMIUM"),
    });
    let outcome = Outcome::of(
        home.inside("node", &["walks.mjs", name])
            .env("WALK", setting.to_string()),
    );
    assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
}

fn recipe(api: &Api) -> String {
    api.get(&format!("{BASE}/tides/files/SKILL.md")).text()
}

#[test]
#[ignore = "needs Chromium"]
fn a_member_writes_code_an_admin_approves_it_and_the_member_rolls_back_a_recipe() {
    let server = Server::start();
    let first = server.admin.publish("tides", "Right.");
    server.admin.publish("tides", "Wrong.");
    walk(&server, &Home::new(), "write", json!({}));
    let kernel = server.admin.get(&format!("{BASE}/winds/files/kernel.py"));
    assert_eq!(kernel.text(), "def gust():\n    return 7\n");
    assert_eq!(
        server.admin.live("tides")["version_id"],
        first["version_id"]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn two_editors_collide_and_neither_loses_text() {
    let server = Server::start();
    let text = format!(
        "\u{feff}{}",
        document("tides", "High.\n\nSlack.\n\nLow.").replace('\n', "\r\n")
    );
    server
        .admin
        .put(
            &format!("{BASE}/tides"),
            json!({ "files": { "SKILL.md": text } }),
        )
        .expect(201);
    walk(&server, &Home::new(), "collide", json!({}));
    let both = text
        .replace("High.", "High at noon.")
        .replace("Low.", "Low at six, or so.");
    assert_eq!(recipe(&server.admin), both);
}

#[test]
#[ignore = "needs Chromium"]
fn a_folder_or_a_zip_is_dropped_into_the_editor() {
    let (server, home) = (Server::start(), Home::new());
    home.write("tides/SKILL.md", document("tides", "From a folder.\r"));
    home.write("tides/data/table.png", [0x89, 0, 0xff]);
    home.write("tides/.DS_Store", "clutter");
    let mut zip =
        zip::ZipWriter::new(std::fs::File::create(home.path().join("winds.zip")).unwrap());
    zip.start_file("winds/SKILL.md", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(document("winds", "From a zip.").as_bytes())
        .unwrap();
    zip.finish().unwrap();
    walk(&server, &home, "drop", json!({}));
    for (name, path) in [("tides", "tides"), ("winds", "winds.zip")] {
        let checked = home.ok(&["check", path, "--json"]).json();
        assert_eq!(
            server.admin.live(name)["version_id"],
            checked["skills"][0]["version_id"]
        );
    }
}

/// A server with something on every page.
fn furnished() -> (Server, Value) {
    let server = compute::with_local();
    let admin = &server.admin;
    admin.publish("tides", "# Tides\n\nSee `a.py`.\n\n| a |\n|---|\n| b |");
    admin
        .put_code(
            "tides",
            "# Heights.\ndef height(hour):\n    return 'high'\n",
        )
        .expect(201);
    let proposal = admin
        .agent()
        .put_code("tides", "height = 2  # \u{202e}\n")
        .expect(202);
    admin
        .home()
        .ok(&["install", "tides", "--scope", LAB, "--dir", "out"]);
    let job = admin
        .agent()
        .post(compute::JOBS, shell("echo early; sleep 600", json!({})));
    let ended = compute::run(
        admin,
        shell("echo late > out.txt", json!({ "outputs": ["out.txt"] })),
    );
    let given = json!({ "proposal": proposal["proposal_id"], "job": job.json()["id"], "ended": ended["id"] });
    (server, given)
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn a_viewer_sees_no_control_that_would_be_refused() {
    let (server, given) = furnished();
    walk(&server, &Home::new(), "view", given);
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn every_page_passes_axe_and_fits_a_phone() {
    let (server, given) = furnished();
    walk(&server, &Home::new(), "inspect", given);
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn it_works_by_keyboard_and_a_log_is_live() {
    let (server, given) = furnished();
    walk(&server, &Home::new(), "type", given);
}
