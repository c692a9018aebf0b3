//! `installed`, `outdated`, `update` and `uninstall`.

use reqwest::Method;
use serde_json::json;

use super::{files, install, push, pushed, results, results_of};
use crate::support::{Home, LAB, Response, Server, column};

fn outdated(home: &Home) -> serde_json::Value {
    let document = home.ok(&["outdated", "--dir", "out", "--json"]).json();
    column(&document["skills"], "name")
}

#[test]
fn update_follows_what_is_live_and_keeps_to_pins_and_edits() {
    let server = Server::start();
    let home = pushed(&server, &["a", "b", "c", "d"]);
    home.ok(&["tag", "d@1", "stable"]);
    home.ok(&install(&["a", "b@1", "c", "d@stable"]));
    home.write("out/c/SKILL.md", "mine");
    assert_eq!(outdated(&home), json!([]));

    push(&home, &["a", "b", "c", "d"], "two");
    home.ok(&["tag", "d@2", "stable"]);
    let before = files(&home, "out");
    assert_eq!(outdated(&home), json!(["a", "c", "d"]));
    let expected = ["a updated", "b unchanged", "d updated", "c edited"];
    assert_eq!(
        results_of(&home, "update", &["--all", "--dry-run"]),
        expected
    );
    assert_eq!(files(&home, "out"), before);

    assert_eq!(results_of(&home, "update", &["--all"]), expected);
    assert_eq!(files(&home, "out/a"), files(&home, "src/a"));
    assert_eq!(home.read("out/c/SKILL.md"), "mine");
    assert_eq!(results_of(&home, "update", &["x"]), ["x not_installed"]);

    home.ok(&["rollback", "a", "1"]);
    assert_eq!(results_of(&home, "update", &["a"]), ["a updated"]);
    assert_eq!(home.read("out/a/bin/run.sh"), "one");
    home.ok(&["delete", "a"]);
    assert_eq!(results_of(&home, "update", &["a"]), ["a skill_not_found"]);
    assert_eq!(home.read("out/a/bin/run.sh"), "one");
}

#[test]
fn an_update_is_sent_only_the_files_that_changed() {
    let server = Server::start();
    let home = server.admin.home();
    let mut noise = vec![0; 200_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    home.write("src/pdf/noise.png", &noise);
    push(&home, &["pdf"], "one");
    home.ok(&install(&["pdf"]));
    let first = server.admin.get("/api/v1/skills/pdf").expect(200);
    push(&home, &["pdf"], "two");
    home.ok(&["push", "src", "--scope", LAB]);

    let bytes_sent = |scope: &str| {
        let have = json!([{"name": "pdf", "version_id": first["version_id"]}]);
        let request = server.admin.request(Method::POST, "/api/v1/bundles");
        let body = json!({"scope": scope, "all": true, "have": have});
        Response::of(request.json(&body)).body.len()
    };
    assert!(bytes_sent("personal") < 2_000);
    // That version was never live there, so the answer tells nothing about it.
    assert!(bytes_sent(LAB) > noise.len());

    assert_eq!(results_of(&home, "update", &["pdf"]), ["pdf updated"]);
    assert_eq!(files(&home, "out/pdf"), files(&home, "src/pdf"));
}

#[test]
fn uninstall_removes_only_what_it_wrote() {
    let server = Server::start();
    let home = pushed(&server, &["a", "b", "c", "d"]);
    home.ok(&install(&["--all", "--scope", "personal"]));
    home.write("out/a/__pycache__/x.pyc", "cache");
    home.write("out/b/.env", "KEY=1");
    home.write("out/c/SKILL.md", "mine");
    std::fs::remove_dir_all(home.path().join("out/d")).unwrap();
    home.skill("out/foreign", "mine");
    assert_eq!(home.run(&["uninstall", "--dir", "out"]).code, 2);

    let before = files(&home, "out");
    let expected = ["a removed", "d removed", "b edited", "c edited"];
    assert_eq!(
        results_of(&home, "uninstall", &["--all", "--dry-run"]),
        expected
    );
    assert_eq!(files(&home, "out"), before);
    assert_eq!(results_of(&home, "uninstall", &["--all"]), expected);
    assert!(!home.path().join("out/a").exists());
    let forced = ["foreign", "--force"];
    assert_eq!(
        results_of(&home, "uninstall", &forced),
        ["foreign not_installed"]
    );

    let edited = files(&home, "out/b");
    let forced = home.ok(&["uninstall", "b", "c", "--force", "--dir", "out", "--json"]);
    let backup = forced.json()["skills"][0]["backup"].clone();
    assert_eq!(files(&home, backup.as_str().unwrap()), edited);
    let left = files(&home, "out").into_keys();
    let left: Vec<_> = left.filter(|path| !path.starts_with('.')).collect();
    assert_eq!(left, ["foreign/SKILL.md"]);
}

#[test]
fn uninstall_names_the_agents_that_keep_a_copy() {
    let server = Server::start();
    let home = pushed(&server, &["a", "b"]);
    home.ok(&["install", "a", "b", "--target", "claude"]);
    home.ok(&["install", "a", "--target", "codex-project"]);
    let said = |name| home.ok(&["uninstall", name]).stderr;
    assert!(!said("b").contains("still has"));
    let said = said("a");
    let (_, advice) = said
        .split_once("still has a; repeat this with `")
        .expect(&said);
    let flags = advice.split('`').next().unwrap().split(' ');
    home.ok(&Vec::from_iter(["uninstall", "a"].into_iter().chain(flags)));
    assert_eq!(
        home.ok(&["installed", "--json"]).json()["skills"],
        json!([])
    );
}

#[test]
fn a_namesake_from_another_registry_needs_another_name_and_its_own_login() {
    let (ours, theirs) = (Server::start(), Server::start());
    let home = pushed(&ours, &["pdf"]);
    home.ok(&install(&["pdf"]));
    let their_home = theirs.admin.home();
    push(&their_home, &["pdf"], "theirs");

    // The environment's token is for our registry alone.
    let source = format!("skillyard+{}", theirs.admin.url);
    home.refused(&install(&["pdf", "--source", &source]), &["not signed in"]);
    let token = home.write("token", &theirs.admin.token);
    let mut login = home.command(&["login", &theirs.admin.url]);
    let login = login
        .env_remove("SKILLYARD_TOKEN")
        .env_remove("SKILLYARD_URL");
    let token = std::fs::File::open(token).unwrap();
    assert!(login.stdin(token).output().unwrap().status.success());

    home.refused(
        &install(&["pdf", "--source", &source]),
        &["another source", "--as NAME"],
    );
    home.ok(&install(&["pdf", "--source", &source, "--as", "their-pdf"]));
    assert_eq!(results(&home, &["pdf"]), ["pdf unchanged"]);

    push(&their_home, &["pdf"], "newer");
    home.ok(&["update", "--all", "--dir", "out"]);
    assert_eq!(home.read("out/their-pdf/bin/run.sh"), "newer");
    assert_eq!(home.read("out/pdf/bin/run.sh"), "one");
    let listed = home.ok(&["installed", "--dir", "out"]).stdout;
    for heading in [&ours.admin.url, &theirs.admin.url] {
        assert!(listed.contains(&format!("{heading} (1 skill)")), "{listed}");
    }
    assert!(listed.contains("2 (of pdf)"), "{listed}");
}

#[test]
fn without_a_target_every_agents_folder_is_listed_and_updated() {
    let server = Server::start();
    let home = pushed(&server, &["a", "b"]);
    home.ok(&["install", "a", "--target", "claude"]);
    home.ok(&["install", "b", "--target", "openai4s"]);
    push(&home, &["a", "b"], "two");
    home.ok(&["update", "--all"]);
    let skills = &home.ok(&["installed", "--json"]).json()["skills"];
    assert_eq!(column(skills, "name"), json!(["a", "b"]));
    assert_eq!(column(skills, "number"), json!([2, 2]));
}
