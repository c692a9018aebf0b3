//! OpenDataSci's layout: one file for a skill, and one for a domain's guide.

use std::{fs, os::unix::fs::symlink};

use super::{doctor, ok, push};
use crate::support::{Home, Server, Tree, tree};

const INSTALL: &str = "install --all --with-collections --scope project:lab --target opendatasci";
const RISK: &str = ".opendatasci/skills/trading/risk.md";
const GUIDE: &str = ".opendatasci/skill_domains/trading/manifest.md";

/// A registry that holds a lone skill and a domain, and a home that pushed them from `from`.
fn published() -> (Server, Home) {
    let server = Server::start();
    let home = server.admin.home();
    home.write("from/skills/finance.md", "Count the money.\n");
    home.write("from/skills/trading/risk.md", "Size the position.\n");
    home.write("from/skill_domains/trading/manifest.md", "Mind the risk.\n");
    push(&home, "from");
    (server, home)
}

/// Every file that the agent would read.
fn files(home: &Home) -> Tree {
    let mut files = tree(&home.path().join(".opendatasci"));
    files.retain(|path, _| !path.starts_with('.'));
    files
}

fn refused(home: &Home, line: &str, words: &[&str]) {
    home.refused(&Vec::from_iter(line.split(' ')), words);
}

#[test]
fn skills_and_guides_are_installed_updated_and_removed() {
    let (_server, home) = published();
    let source = || tree(&home.path().join("from"));
    ok(&home, INSTALL);
    assert_eq!(files(&home), source());
    assert_eq!(doctor(&home, &[]), (0, vec![]));

    home.write("from/skills/trading/risk.md", "Halve the position.\n");
    home.write("from/skill_domains/trading/manifest.md", "Risk first.\n");
    push(&home, "from");
    ok(&home, "update --all");
    assert_eq!(files(&home), source());

    ok(&home, "uninstall --target opendatasci trading::risk");
    assert!(!home.path().join(RISK).exists());
    ok(&home, "uninstall --target opendatasci --all");
    assert_eq!(files(&home), [].into());
}

#[test]
fn only_the_recipe_of_a_folder_is_kept_and_that_is_said() {
    let home = Home::new();
    home.skill("from/pdf", "Reads.");
    home.write("from/pdf/notes.md", "Notes.");
    let said = ok(&home, "install ./from --target opendatasci").stderr;
    assert!(said.contains("other files are left out: pdf"), "{said}");
    assert_eq!(Vec::from_iter(files(&home).keys()), ["skills/pdf.md"]);
    assert_eq!(doctor(&home, &[]), (0, vec![]));
}

#[test]
fn an_edit_outlasts_update_and_uninstall_and_is_backed_up_by_force() {
    let (_server, home) = published();
    ok(&home, INSTALL);
    home.write(RISK, "Mine.\n");
    home.write("from/skills/trading/risk.md", "Halve the position.\n");
    home.write("from/skills/finance.md", "Count it twice.\n");
    push(&home, "from");
    fs::remove_file(home.path().join(GUIDE)).unwrap();
    let found = vec![format!("edited {RISK}"), format!("missing {GUIDE}")];
    assert_eq!(doctor(&home, &[]), (1, found));
    let remedy = "update trading::risk --target opendatasci --force";
    refused(&home, "doctor", &[remedy]);

    refused(&home, "update --all", &["risk.md` was edited"]);
    assert_eq!(home.read(GUIDE), "Mind the risk.\n");
    let other = home.read(".opendatasci/skills/finance.md");
    assert_eq!(other, "Count it twice.\n");
    refused(
        &home,
        "uninstall --target opendatasci trading::risk",
        &["was edited"],
    );
    assert_eq!(home.read(RISK), "Mine.\n");

    let forced = ok(&home, &format!("{remedy} --json")).json();
    let mut skills = forced["skills"].as_array().unwrap().iter();
    let backup = skills.find_map(|it| it["backup"].as_str()).unwrap();
    assert_eq!(fs::read_to_string(backup).unwrap(), "Mine.\n");
    assert_eq!(home.read(RISK), "Halve the position.\n");
}

#[test]
fn a_file_of_the_users_is_neither_replaced_nor_removed() {
    let (_server, home) = published();
    home.write(RISK, "Mine.\n");
    home.write(".opendatasci/skills/latin.md", b"caf\xe9");
    refused(
        &home,
        INSTALL,
        &["risk.md` is a file that skillyard did not"],
    );
    assert_eq!(home.read(GUIDE), "Mind the risk.\n");
    let found = vec!["unreadable .opendatasci/skills/latin.md".to_owned()];
    assert_eq!(doctor(&home, &[]), (1, found));

    ok(&home, "uninstall --target opendatasci --all");
    let left = ["skills/latin.md", "skills/trading/risk.md"];
    assert_eq!(Vec::from_iter(files(&home).keys()), left);
    assert_eq!(home.read(RISK), "Mine.\n");
}

#[test]
fn nothing_is_written_or_removed_through_a_linked_domain() {
    let (_server, home) = published();
    ok(&home, INSTALL);
    let (domain, outside) = (".opendatasci/skills/trading", home.path().join("outside"));
    fs::rename(home.path().join(domain), &outside).unwrap();
    symlink(&outside, home.path().join(domain)).unwrap();
    let before = tree(&outside);
    assert_eq!(doctor(&home, &[]), (1, vec![format!("linked {domain}")]));

    home.write("from/skills/trading/risk.md", "Halve the position.\n");
    push(&home, "from");
    for line in [
        "update --all --force",
        "uninstall --target opendatasci --all --force",
    ] {
        refused(&home, line, &["trading` is a link"]);
        assert_eq!(tree(&outside), before, "{line}");
    }
}

#[test]
fn nothing_is_written_through_a_linked_skills_folder() {
    let (_server, home) = published();
    home.write(".opendatasci/notes.txt", "");
    home.write("outside/kept.txt", "");
    symlink("../outside", home.path().join(".opendatasci/skills")).unwrap();
    refused(&home, INSTALL, &["skills` is a link"]);
    assert_eq!(tree(&home.path().join("outside")).len(), 1);
    let found = vec!["linked .opendatasci/skills".to_owned()];
    assert_eq!(doctor(&home, &[]), (1, found));
}
