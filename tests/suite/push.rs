//! `push` and the life cycle, from the command line.

use std::{fs, process::Command};

use serde_json::json;

use crate::{
    intake,
    support::{BASE, Backend, Home, LAB, Server, tree},
};

fn names(home: &Home) -> Vec<String> {
    let listed = home.ok(&["list", "--scope", LAB, "--json"]).json();
    listed["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| skill["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn every_intake_case_is_stored_as_checked_or_not_at_all() {
    let server = Server::start();
    for (n, case) in intake::cases()
        .iter()
        .enumerate()
        .filter(|(_, case)| !case.flags.contains(&"--strict"))
    {
        let (home, project) = (server.admin.home(), format!("p{n}"));
        server
            .admin
            .post("/api/v1/projects", json!({ "id": project }))
            .expect(201);
        let input = case.write(&home.path().join("input"));
        let input = [&[input.to_str().unwrap()], &case.flags[..]].concat();
        let scope = format!("project:{project}");
        let pushed = home.run(&[&["push", "--scope", &scope], &input[..]].concat());
        assert_eq!(
            pushed.code,
            i32::from(case.is_refused()),
            "{}: {}",
            case.name,
            pushed.stderr
        );

        let base = format!("/api/v1/projects/{project}/skills");
        let stored = server.admin.get(&base).expect(200)["skills"].clone();
        let mut checked = home
            .run(&[&["check", "--json"], &input[..]].concat())
            .json()["skills"]
            .clone();
        if case.is_refused() || case.flags.contains(&"--draft") {
            checked = json!([]);
        }
        let facts = |skills: &serde_json::Value| {
            let fields = |skill: &serde_json::Value| {
                ["name", "version_id", "description", "has_code"]
                    .map(|field| skill[field].to_string())
            };
            skills
                .as_array()
                .unwrap()
                .iter()
                .map(fields)
                .collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(facts(&stored), facts(&checked), "{}", case.name);
    }
}

#[test]
fn a_colleagues_newer_version_is_a_conflict() {
    let server = Server::start();
    let (mine, theirs) = (
        server.admin.home(),
        server.admin.user("mia", Some("member")).home(),
    );
    mine.skill("tides", "One.");
    mine.ok(&["push", "tides", "--scope", LAB]);
    theirs.ok(&["install", "tides", "--scope", LAB, "--dir", "."]);
    mine.skill("tides", "Two.");
    mine.ok(&["push", "tides", "--scope", LAB]);

    theirs.skill("tides", "Also two.");
    theirs.refused(&["push", "tides", "--scope", LAB], &["tides", "--force"]);
    theirs.ok(&["push", "tides", "--scope", LAB, "--force"]);
    mine.refused(&["push", "tides", "--scope", LAB], &["--force"]);
    assert_eq!(server.admin.live("tides")["number"], 3);
}

#[test]
fn rolling_back_goes_further_each_time_and_a_stale_checkout_does_not_undo_it() {
    let server = Server::start();
    let home = server.admin.home();
    for body in ["One.", "Two.", "Three."] {
        home.skill("tides", body);
        home.ok(&["push", "tides", "--scope", LAB]);
    }
    for number in [2, 1] {
        assert_eq!(
            home.ok(&["rollback", "tides", "--scope", LAB, "--json"])
                .json()["number"],
            number
        );
    }
    let ci = server.admin.home();
    ci.skill("tides", "Three.");
    ci.refused(
        &["push", "tides", "--scope", LAB],
        &["rolled back", "activate"],
    );

    home.skill("tides", "Mended.");
    home.ok(&["push", "tides", "--scope", LAB]);
    assert!(
        home.ok(&["diff", "tides", "3", "4", "--scope", LAB])
            .stdout
            .contains("-Three.\n+Mended.")
    );
    home.ok(&["activate", "project:lab/tides@3"]);
    home.ok(&["tag", "project:lab/tides@2", "stable"]);
    assert!(
        home.ok(&["show", "project:lab/tides@stable", "SKILL.md"])
            .stdout
            .ends_with("Two.\n")
    );
    home.ok(&["rename", "project:lab/tides", "moon"]);
    home.ok(&["delete", "project:lab/moon"]);
    assert_eq!(
        home.ok(&["rollback", "project:lab/moon", "--json"]).json()["number"],
        3
    );
    assert!(
        home.ok(&["history", "project:lab/moon"])
            .stdout
            .contains("stable")
    );
}

#[test]
fn a_push_is_all_or_nothing_unless_it_keeps_going() {
    let server = Server::start();
    let home = server.admin.home();
    server.admin.publish("taken_name", "Live.");
    home.skill("skills/good", "Fine.");
    home.skill("skills/taken-name", "Only the server can refuse this.");
    home.refused(&["push", "skills", "--scope", LAB], &["taken_name"]);
    assert_eq!(names(&home), ["taken_name"]);
    home.refused(
        &["push", "skills", "--scope", LAB, "--keep-going"],
        &["taken_name"],
    );
    assert_eq!(names(&home), ["good", "taken_name"]);
}

#[test]
fn prune_deletes_what_is_absent_and_a_dry_run_changes_nothing() {
    let server = Server::start();
    let home = server.admin.home();
    server.admin.publish("old", "Gone soon.");
    home.skill("skills/new", "Fresh.");
    let planned = home
        .ok(&[
            "push",
            "skills",
            "--scope",
            LAB,
            "--prune",
            "--dry-run",
            "--json",
        ])
        .json();
    assert_eq!(
        [0, 1].map(|n| planned["skills"][n]["state"].clone()),
        ["active", "deleted"]
    );
    assert_eq!(names(&home), ["old"]);
    server
        .admin
        .get(&format!("{BASE}/new/versions"))
        .expect(404);

    home.write("skills/unreadable/SKILL.md", "---\nname: unreadable\n");
    home.refused(
        &["push", "skills", "--scope", LAB, "--prune", "--keep-going"],
        &["unreadable"],
    );
    assert_eq!(names(&home), ["old"]);
    home.ok(&["push", "skills/new", "--scope", LAB, "--prune"]);
    assert_eq!(names(&home), ["new"]);
}

#[test]
fn a_collection_is_versioned_and_its_members_stay_in_it() {
    let server = Server::start().without_library();
    let home = server.admin.home();
    home.write(
        "all/sea/COLLECTION.json",
        r#"{"id": "sea", "prompt_line": "{count} skills for sailors"}"#,
    );
    home.skill("all/sea/tides", "One.");
    home.skill("all/moon", "Full.");
    home.write("flat/trading/manifest.md", "A guide to trading.\n");
    home.write("flat/trading/risk.md", "Size each position.\n");
    home.ok(&["push", "all", "flat", "--scope", LAB]);
    home.skill("all/sea/tides", "Two.");
    home.ok(&["push", "all/sea/tides", "--scope", LAB]);
    server.admin.publish("tides", "Three.");

    let view = server
        .admin
        .get("/api/v1/view/skills?project=lab")
        .expect(200);
    assert_eq!(
        [0, 1].map(|n| view["collections"][n]["count"].clone()),
        [1, 1]
    );
    assert_eq!(
        view["collections"][0]["description"],
        "{count} skills for sailors"
    );
    home.ok(&[
        "install",
        "--all",
        "--collection",
        "trading",
        "--scope",
        LAB,
        "--dir",
        "out",
    ]);
    let installed: Vec<_> = tree(&home.path().join("out"))
        .into_keys()
        .filter(|path| !path.starts_with('.'))
        .collect();
    assert_eq!(installed, ["moon/SKILL.md", "trading-risk/SKILL.md"]);

    home.ok(&["delete", "project:lab/collection:sea"]);
    assert_eq!(server.admin.live("tides")["collection"], json!(null));
    home.ok(&["rollback", "project:lab/collection:sea"]);
    assert_eq!(server.admin.live("tides")["collection"], "sea");
}

fn git(home: &Home, args: &[&str]) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"];
    let output = Command::new("git")
        .args(identity)
        .args(args)
        .current_dir(home.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Starts a repository in `root` with `path` as its first commit.
fn commit(home: &Home, root: &str, path: &str) {
    for args in [
        &["init"][..],
        &["add", path],
        &["commit", "-m", "Add a skill"],
    ] {
        git(home, &[&["-C", root], args].concat());
    }
}

#[test]
#[ignore = "needs git"]
fn what_git_ignores_is_published_only_on_request() {
    let server = Server::start();
    let home = server.admin.home();
    home.write("repos/one/.gitignore", "secrets.json\ncache/\n.claude/\n");
    home.skill("repos/one/tides", "One.");
    commit(&home, "repos/one", ".");
    home.write("repos/one/tides/secrets.json", "{}");
    home.write("repos/one/tides/cache/deep/data.json", "{}");
    let named = [
        "`secrets.json`",
        "`cache/deep/data.json`",
        ".skillignore",
        "--include-ignored",
    ];
    for input in ["repos/one/tides", "repos/one", "repos"] {
        home.refused(&["push", input, "--scope", LAB, "--force"], &named);
    }
    server
        .admin
        .get(&format!("{BASE}/tides/versions"))
        .expect(404);

    home.ok(&["push", "repos/one/tides", "--include-ignored"]);
    let history = home.ok(&["history", "tides", "--json"]).json();
    assert_eq!(history["versions"][0]["git"]["dirty"], true);
    home.write("repos/one/tides/.skillignore", "secrets.json\ncache\n");
    for folder in ["repos/one/.claude/skills/ignored", "repos/one/untracked"] {
        home.skill(folder, "Text.");
        home.write(&format!("{folder}/secrets.json"), "{}");
        home.ok(&["push", folder, "repos/one/tides", "--scope", LAB]);
    }
    assert_eq!(
        server.admin.live("tides")["files"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_forced_push_mends_what_the_store_has_lost() {
    let mut server = Server::start_in(Backend::Embedded.home());
    let push = |server: &Server, flags: &[&str]| {
        let home = server.admin.home();
        home.skill("tides", "One.");
        let said = home.ok(&[&["push", "tides", "--scope", LAB], flags].concat());
        (
            said.stdout,
            server
                .admin
                .get(&format!("{BASE}/tides/files/SKILL.md"))
                .status,
        )
    };
    push(&server, &[]);
    server.kill();
    for pack in tree(&server.blob_folder()).into_keys() {
        fs::remove_file(server.blob_folder().join(pack)).unwrap();
    }
    server.restart();
    let unchanged = "Pushed to project:lab: 1 skill unchanged\n".to_owned();
    assert_eq!(push(&server, &[]), (unchanged.clone(), 500));
    assert_eq!(push(&server, &["--force"]), (unchanged, 200));
}

#[test]
#[ignore = "needs git"]
fn a_version_records_the_commit_that_it_came_from() {
    let server = Server::start();
    let home = server.admin.home();
    home.skill("tides", "One.");
    commit(&home, ".", "tides");
    home.ok(&["push", "tides"]);
    home.skill("tides", "Two.");
    home.ok(&["push", "tides"]);
    let (versions, commit) = (
        &home.ok(&["history", "tides", "--json"]).json()["versions"],
        git(&home, &["rev-parse", "HEAD"]),
    );
    assert_eq!(
        versions[1]["git"],
        json!({ "commit": commit, "dirty": false })
    );
    assert_eq!(
        versions[0]["git"],
        json!({ "commit": commit, "dirty": true })
    );
}

#[test]
fn wrong_usage_exits_with_2_and_completions_are_printed() {
    let home = Home::new();
    for args in [&["push"][..], &["list", "--scope", "team"], &["frobnicate"]] {
        assert_eq!(home.run(args).code, 2, "{args:?}");
    }
    assert!(
        home.ok(&["completions", "bash"])
            .stdout
            .contains("rollback")
    );
}
