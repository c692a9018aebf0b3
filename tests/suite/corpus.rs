//! Real skills go in with one push and come out with one install.

use std::{collections::BTreeMap, path::Path};

use crate::support::{Backend, LAB, Server, Tree, provided, tree};

/// The skill folders at or below `folder`, by their own `SKILL.md`: found without our reader.
pub fn skills_in(folder: &Path) -> Vec<Tree> {
    if folder.join("SKILL.md").exists() {
        return vec![tree(folder)];
    }
    let inner = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir());
    let mut skills: Vec<_> = inner.flat_map(|path| skills_in(&path)).collect();
    skills.sort();
    skills
}

fn round_trip(backend: Backend, source: &str, count: usize) {
    let source = provided(source);
    let mut server = Server::start_in(backend.home());
    let pushed = server
        .admin
        .home()
        .ok(&["push", &source, "--scope", LAB, "--json"])
        .json();

    // One skill changes and is rolled back, and nothing may come from a cache.
    let name = pushed["skills"][0]["name"].as_str().unwrap();
    server.admin.publish(name, "A bad idea.");
    server.admin.home().ok(&["rollback", name, "--scope", LAB]);
    server.restart();

    let home = server.admin.home();
    home.ok(&[
        "install",
        "--all",
        "--with-collections",
        "--scope",
        LAB,
        "--dir",
        "out",
    ]);
    let installed = skills_in(&home.path().join("out"));
    assert_eq!(installed.len(), count);
    assert!(
        installed == skills_in(Path::new(&source)),
        "an installed skill differs from its source"
    );

    let again = home.ok(&["push", &source, "--scope", LAB, "--json"]).json();
    let mut changed = BTreeMap::new();
    for skill in again["skills"].as_array().unwrap() {
        *changed.entry(skill["changed"].as_bool()).or_insert(0) += 1;
    }
    assert_eq!(changed, BTreeMap::from([(Some(false), count)]));
}

#[test]
#[ignore = "needs the corpus"]
fn the_611_survive_sqlite_and_a_folder() {
    round_trip(Backend::Embedded, "SKILLYARD_TEST_CORPUS", 611);
}

#[test]
#[ignore = "needs the corpus, Postgres and S3"]
fn the_611_survive_postgres_and_s3() {
    round_trip(Backend::Team, "SKILLYARD_TEST_CORPUS", 611);
}

#[test]
#[ignore = "needs the corpus"]
fn the_88_survive_sqlite_and_a_folder() {
    round_trip(Backend::Embedded, "SKILLYARD_TEST_AGENTOS", 88);
}

#[test]
#[ignore = "needs the corpus, Postgres and S3"]
fn the_88_survive_postgres_and_s3() {
    round_trip(Backend::Team, "SKILLYARD_TEST_AGENTOS", 88);
}
