//! The corpus, from another Skillyard and from a real git server.

use serde_json::json;

use super::{MIRROR, SKILLS, counts, decide, home, peers::follow, served, sync};
use crate::{
    sources::git_server::{GitServer, Manner},
    support::{Api, LAB, Outcome, Server, column, provided},
};

/// The skills, and the one collection.
const ITEMS: u64 = 612;

/// `change` adds the recipe `news` upstream.
fn mirror_the_corpus(admin: &Api, change: impl FnOnce()) {
    let first = sync(admin);
    assert_eq!(
        (counts(&first), &first["refused"]),
        ([ITEMS, 0, 0], &json!([]))
    );
    decide(admin, "approve", &first);
    // The plan of a push compares the version ids of the folder with those that are live.
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    let home = admin.home();
    let plan = home
        .ok(&[
            "push",
            &corpus,
            "--scope",
            "mirror:up",
            "--dry-run",
            "--json",
        ])
        .json();
    assert_eq!(column(&plan["skills"], "changed"), json!(vec![false; 611]));

    let again = sync(admin);
    assert_eq!(
        (counts(&again), &again["fetched_bytes"]),
        ([0, 0, ITEMS], &json!(0))
    );
    change();
    let changed = sync(admin);
    assert_eq!(
        (counts(&changed), served(admin, "news")),
        ([1, 0, ITEMS], None)
    );
    decide(admin, "approve", &changed);
    assert_eq!(served(admin, "news").unwrap(), "New.");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_comes_from_another_skillyard() {
    let (upstream, server) = (Server::start(), Server::start_in(home()));
    upstream
        .admin
        .home()
        .ok(&["push", &provided("SKILLYARD_TEST_CORPUS"), "--scope", LAB]);
    follow(&server.admin, &upstream.admin, json!({}));
    mirror_the_corpus(&server.admin, || {
        drop(upstream.admin.publish("news", "New."))
    });
}

#[test]
#[ignore = "needs the corpus and git"]
fn the_corpus_comes_from_git() {
    let git = GitServer::start(Manner {
        login: Some("ada:sesame"),
        ..Manner::default()
    });
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    assert_eq!(
        Outcome::of(&mut git.files.inside("cp", &["-RL", &corpus, "skills"])).code,
        0
    );
    let commit = git.commit();
    let server = Server::start_in(home().with_env("SKILLYARD_GITHUB_URL", &git.site.url));
    let credential = json!({ "user": "ada", "secret": "sesame" });
    let body = json!({ "source": "github:acme/skills", "credential": credential });
    server.admin.put(MIRROR, body).expect(201);
    mirror_the_corpus(&server.admin, || {
        let bodies = git.site.asked().into_iter().map(|asked| asked.body);
        let packs =
            bodies.filter(|body| String::from_utf8_lossy(body).contains(&format!("want {commit}")));
        assert_eq!(packs.count(), 1);
        git.files.skill("skills/news", "New.");
        git.commit();
    });
    let history = server
        .admin
        .get(&format!("{SKILLS}/news/versions"))
        .expect(200);
    assert_eq!(
        history["versions"][0]["mirrored"]["ref"],
        git.git(&["rev-parse", "HEAD"])
    );
}
