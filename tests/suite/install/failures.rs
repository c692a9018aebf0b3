//! A server that is gone, and a disk that is full.

use super::{files, install, push, pushed};
use crate::support::{Home, Outcome, Server};

#[test]
fn an_unreachable_server_changes_nothing() {
    let mut server = Server::start();
    let home = pushed(&server, &["pdf"]);
    home.ok(&install(&["pdf"]));
    let before = files(&home, "out");
    server.kill();
    for command in ["install", "update", "outdated"] {
        home.refused(&[command, "pdf", "--dir", "out"], &[&server.admin.url]);
    }
    home.refused(&["install", "pdf", "--dir", "new"], &[&server.admin.url]);
    assert_eq!(files(&home, "out"), before);
    assert!(!home.path().join("new").exists());
}

#[test]
#[ignore = "needs unshare, and user namespaces"]
fn a_full_disk_leaves_the_old_version_whole() {
    let server = Server::start();
    let home = pushed(&server, &["pdf"]);
    let old = files(&home, "src/pdf");
    home.write("src/pdf/large.png", vec![1; 1 << 20]);
    push(&home, &["pdf"], "two");

    let script = r#"mkdir out && mount -t tmpfs -o size=256k small out &&
        "$0" install pdf@1 --dir out || exit 9
        "$0" install pdf --dir out; status=$?
        "$0" install pdf@1 --dir out && cp -a out kept; exit $status"#;
    let skillyard = home.command(&[]);
    let args = [
        "-rm",
        "sh",
        "-c",
        script,
        skillyard.get_program().to_str().unwrap(),
    ];
    let outcome = Outcome::of(&mut home.inside("unshare", &args));
    assert_eq!(outcome.code, 1, "{outcome:?}");
    assert!(outcome.stderr.contains("No space left"), "{outcome:?}");
    assert!(outcome.stdout.contains("Unchanged pdf@1"), "{outcome:?}");
    assert_eq!(files(&home, "kept/pdf"), old);
    assert_eq!(files(&home, "kept/.skillyard").len(), 2);
}

#[test]
fn a_secret_goes_neither_to_another_registry_nor_into_an_error() {
    let (ours, theirs) = (Server::start(), Server::start());
    let home = ours.admin.home();
    home.refused(&["list", "--url", &theirs.admin.url], &["not signed in"]);

    let source = "https://me:hunter2@127.0.0.1:1/r.git@bad..ref";
    for args in [
        &["install", source][..],
        &["search", "x", "--source", source],
    ] {
        let outcome = home.run(args);
        assert_eq!(outcome.code, 2);
        assert!(outcome.stderr.contains("the ref is not"), "{outcome:?}");
        assert!(!outcome.stderr.contains("hunter2"), "{outcome:?}");
    }
}

#[test]
fn a_source_is_never_its_own_target() {
    let home = Home::new();
    home.skill("out/mine", "The only copy.");
    for source in ["./out/mine", "./out", "./"] {
        home.refused(&install(&[source, "--force"]), &["its own source"]);
    }
    home.run(&["uninstall", "--all", "--force", "--dir", "out"]);
    assert!(home.read("out/mine/SKILL.md").contains("The only copy."));
}

#[test]
fn what_a_cloned_target_has_in_staging_stays_in_the_target() {
    let home = Home::new();
    home.skill("out/.skillyard/staging-x/parked-link%planted", "Planted.");
    let elsewhere = home.write("elsewhere/note", "mine");
    std::os::unix::fs::symlink(elsewhere.parent().unwrap(), home.path().join("out/link")).unwrap();
    home.ok(&["update", "--all", "--dir", "out"]);
    assert_eq!(files(&home, "elsewhere").len(), 1);
}
