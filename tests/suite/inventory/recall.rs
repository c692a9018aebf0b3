//! A recalled version leaves every machine that makes contact.

use std::process::Stdio;

use super::{REASON, await_copies, copies, install, recall};
use crate::{
    projects::{SUBSCRIBED, eventually, project, recipe, revise, watch::Watcher},
    support::{Home, LAB, Server, tree},
};

fn has(home: &Home, path: &str) -> bool {
    home.path().join(path).exists()
}

/// The files in the home folder whose paths hold `part`.
fn files(home: &Home, part: &str) -> Vec<String> {
    let paths = tree(home.path()).into_keys();
    paths.filter(|path| path.contains(part)).collect()
}

fn watch(home: &Home) -> Watcher {
    let mut command = home.command(&["sync", "--watch"]);
    Watcher(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    )
}

#[test]
fn any_contact_clears_every_folder_and_keeps_the_users_work() {
    let server = Server::start();
    let admin = &server.admin;
    let home = admin.user("mia", Some("viewer")).home();
    admin.publish("pdf", "Bad.");
    admin.publish("csv", "Fine.");
    for dir in ["pinned", "edited", "added"] {
        install(&home, "pdf@1", dir);
    }
    home.write("edited/pdf/SKILL.md", "My edit.");
    home.write("added/pdf/notes.txt", "My notes.");
    recall(admin, "pdf@1");
    eventually(|| copies(admin, "unreached=true").len() == 3);

    let csv = ["install", "csv", "--scope", LAB, "--dir", "new", "--quiet"];
    home.ok(&[&csv[..], &["--dry-run"]].concat());
    assert!(has(&home, "pinned/pdf"));
    assert_eq!(home.ok(&csv).stderr.matches(REASON).count(), 3);
    assert!(
        !["pinned/pdf", "edited/pdf", "added/pdf"]
            .iter()
            .any(|it| has(&home, it))
    );
    let kept: Vec<_> = files(&home, "backups/")
        .iter()
        .map(|it| home.read(it))
        .collect();
    assert_eq!(kept.len(), 3, "{kept:?}");
    assert!(
        ["My edit.", "My notes."]
            .iter()
            .all(|it| kept.contains(&(*it).to_owned()))
    );
    await_copies(admin, "", &["mia cli ~/new csv@1 live"]);
}

#[test]
fn an_edited_copy_is_replaced_by_what_is_live() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "Good.");
    revise(admin, "pdf", "Bad.");
    let (synced, installed) = (project(admin, SUBSCRIBED), admin.home());
    synced.ok(&["sync"]);
    install(&installed, "pdf", "out");
    revise(admin, "pdf", "Mended.");
    recall(admin, "pdf@2");
    for (home, args) in [
        (synced, &["sync"][..]),
        (installed, &["update", "--all", "--dir", "out"]),
    ] {
        home.write("out/pdf/SKILL.md", "My edit.");
        assert!(home.ok(args).stderr.contains(REASON));
        assert!(recipe(&home, "pdf").contains("Mended."));
        assert_eq!(home.read(&files(&home, "backups/")[0]), "My edit.");
    }
}

#[test]
fn a_lockfile_does_not_bring_it_back_until_it_is_lifted() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "Bad.");
    let home = project(admin, SUBSCRIBED);
    home.ok(&["sync"]);
    assert_eq!(files(&home, "versions-v1/").len(), 1);
    recall(admin, "pdf@1");
    for mode in ["--frozen", "--offline", "--frozen"] {
        home.refused(&["sync", mode, "--quiet"], &[REASON]);
        assert!(!has(&home, "out/pdf") && files(&home, "versions-v1/").is_empty());
    }
    await_copies(admin, "", &[]);

    admin.home().ok(&["recall", "project:lab/pdf@1", "--lift"]);
    home.ok(&["sync", "--frozen"]);
    home.ok(&["sync", "--offline"]);
    assert!(recipe(&home, "pdf").contains("Bad."));
}

#[test]
fn it_reaches_someone_who_has_lost_the_scope() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "Bad.");
    let home = admin.user("mia", Some("viewer")).home();
    install(&home, "pdf", "out");
    await_copies(admin, "", &["mia cli ~/out pdf@1 live"]);
    assert!(admin.delete("/api/v1/projects/lab/members/mia").status < 300);
    recall(admin, "pdf@1");
    home.refused(&["update", "--all", "--dir", "out"], &[REASON]);
    assert!(!has(&home, "out/pdf"));
    await_copies(admin, "", &[]);
}

#[test]
fn a_watcher_gives_up_a_pinned_version_that_is_not_live() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "Bad.");
    revise(admin, "pdf", "Mended.");
    let home = admin.home();
    home.ok(&["add", "project:lab/pdf@1", "--dir", "out"]);
    install(&home, "pdf", "other");
    home.ok(&["uninstall", "pdf", "--dir", "out"]);
    let _watcher = watch(&home);
    await_copies(
        admin,
        "",
        &[
            "admin cli ~/other pdf@2 live",
            "admin cli ~/out pdf@1 behind",
        ],
    );
    // Past the sync that the feed's greeting starts, so that only the recall can start the next.
    std::thread::sleep(std::time::Duration::from_millis(500));
    recall(admin, "pdf@1");
    await_copies(admin, "", &["admin cli ~/other pdf@2 live"]);
    assert!(!has(&home, "out/pdf"));
}

#[test]
#[ignore = "needs room for 200 processes"]
fn it_reaches_200_watchers() {
    const WATCHERS: usize = 200;
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "Bad.");
    let user = |number| admin.user(&format!("user-{number}"), Some("viewer"));
    let homes: Vec<_> = (0..WATCHERS)
        .map(|it| project(&user(it), SUBSCRIBED))
        .collect();
    let _watchers: Vec<_> = homes.iter().map(watch).collect();
    eventually(|| copies(admin, "name=pdf").len() == WATCHERS);
    recall(admin, "pdf@1");
    eventually(|| copies(admin, "unreached=true").is_empty());
    assert!(!homes.iter().any(|home| has(home, "out/pdf")));
}

#[test]
fn another_folder_gets_what_is_live_and_a_stray_copy_fails_to_verify() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    admin.publish("tides", "One.");
    admin
        .put_recipe("tides", "Two.", serde_json::json!({}))
        .expect(201);
    for dir in ["a", "b", "c"] {
        home.ok(&["install", "project:lab/tides", "--dir", dir]);
    }
    std::fs::rename(home.path().join("c"), home.path().join("moved")).unwrap();
    admin
        .home()
        .ok(&["recall", "project:lab/tides@2", "--reason", REASON]);
    home.ok(&["update", "--all", "--dir", "a"]);
    assert!(home.read("b/tides/SKILL.md").contains("One."));
    let verified = home.refused(&["verify", "--dir", "moved"], &[]);
    assert!(verified.stdout.contains(REASON), "{verified:?}");

    let listed = |dir| home.ok(&["installed", "--dir", dir]).stdout;
    assert!(listed("moved").contains("(recalled)") && !listed("b").contains("recalled"));
    let json = home.ok(&["installed", "--dir", "moved", "--json"]).json();
    assert_eq!(json["skills"][0]["recalled"], REASON);
    let doctor = ["doctor", "--dir", "moved"];
    home.refused(
        &doctor,
        &["recalled:", REASON, "skillyard update tides --dir"],
    );
    home.ok(&["update", "tides", "--dir", "moved"]);
    home.ok(&doctor);
}
