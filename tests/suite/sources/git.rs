//! Repositories, over HTTP and through the user's git.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;
use skillyard_sources::{Fetcher, Settings, Source};

use super::{
    assert_kept_nowhere, gist,
    git_server::{GitServer, Manner},
    install,
    site::{Page, Site},
};
use crate::support::{Home, Outcome, Server, column, provided, tree};

fn with_tides(manner: Manner) -> GitServer {
    let server = GitServer::start(manner);
    server.files.skill("skills/tides", "First");
    server.commit();
    server
}

#[test]
#[ignore = "needs git"]
fn a_repository_installs_whole_but_for_its_bad_skills() {
    let server = with_tides(Manner::default());
    let files = &server.files;
    let script = files.write("skills/tides/run.sh", "#!/bin/sh\n");
    fs::set_permissions(script, Permissions::from_mode(0o755)).unwrap();
    // Alike enough to be sent as deltas.
    let table: String = (0..2000).map(|n| format!("row {n}\n")).collect();
    for n in 0..4 {
        let path = format!("skills/tides/{}/{n}.txt", "long".repeat(30));
        files.write(&path, format!("{table}{n}"));
    }
    files.skill("skills/linked", "Body");
    symlink("/etc/passwd", files.path().join("skills/linked/secret")).unwrap();
    files.skill("skills/nested", "Body");
    let inner = format!("160000,{},skills/nested/vendor", server.commit());
    server.git(&["update-index", "--add", "--cacheinfo", &inner]);
    server.git(&["commit", "--quiet", "--message=Submodule"]);

    let home = Home::new().with_env("SKILLYARD_GITHUB_URL", &server.site.url);
    let outcome = install(&home, &["github:acme/skills/skills"]);
    assert_eq!(gist(&outcome), json!([["tides"], ["link", "not_a_file"]]));
    assert!(outcome.stdout.contains("is a submodule"));
    let expected = tree(&files.path().join("skills/tides"));
    assert_eq!(tree(&home.path().join("out/tides")), expected);
    let by_file = Home::new();
    install(&by_file, &[&format!("file://{}", files.path().display())]);
    assert_eq!(tree(&by_file.path().join("out/tides")), expected);
    let placed = &outcome.json()["skills"][0];
    assert_eq!(placed["url"], server.url());
    assert_eq!(placed["ref"], server.git(&["rev-parse", "HEAD"]));
    let folder = server.git(&["rev-parse", "HEAD:skills"]);
    assert_eq!(placed["digest"], format!("git:{folder}"));
}

#[test]
#[ignore = "needs git"]
fn tags_branches_and_old_commits_come_by_every_route() {
    for (only_version_0, by_file) in [(false, false), (true, false), (false, true)] {
        let server = with_tides(Manner {
            only_version_0,
            ..Manner::default()
        });
        server.git(&["tag", "--annotate", "--message=One", "v1"]);
        server.files.skill("skills/tides", "Second");
        let second = server.commit();
        server.files.skill("skills/tides", "Third");
        server.commit();
        let url = match by_file {
            true => format!("file://{}", server.files.path().display()),
            false => server.url(),
        };
        let home = Home::new();
        for (reference, body) in [("v1", "First"), (&second, "Second"), ("main", "Third")] {
            let outcome = install(&home, &[&format!("{url}//skills/tides@{reference}")]);
            assert_eq!(gist(&outcome), json!([["tides"], []]));
            assert!(home.read("out/tides/SKILL.md").contains(body));
        }
        server.files.skill("skills/tides", "Fourth");
        server.commit();
        home.ok(&["update", "--all", "--dir", "out"]);
        assert!(home.read("out/tides/SKILL.md").contains("Fourth"));
        home.refused(&["install", &format!("{url}@v9"), "--dir", "out"], &["v9"]);
        let absent = format!("{url}//absent");
        home.refused(&["install", &absent, "--dir", "out"], &["folder `absent`"]);
    }
}

#[test]
#[ignore = "needs git"]
fn a_password_is_used_and_never_kept_or_sent_elsewhere() {
    let server = with_tides(Manner {
        login: Some("ann:hunter2"),
        ..Manner::default()
    });
    let with_login = |url: &str| url.replace("://", "://ann:hunter2@");
    let home = Home::new();
    let outcome = install(&home, &[&with_login(&server.url())]);
    assert_eq!(gist(&outcome), json!([["tides"], []]));
    assert_kept_nowhere(&home, &outcome, "hunter2");

    let update = ["update", "--all", "--dir", "out"];
    home.refused(&update, &["needs a credential"]);
    home.write(".gitconfig", "[credential]\nhelper = store\n");
    home.write(".git-credentials", with_login(&server.site.url) + "\n");
    home.ok(&update);

    let (other, refs) = (Site::start(), "/info/refs?service=git-upload-pack");
    let moved = Page::status(302, &format!("Location: {}{refs}", server.url()));
    other.put(&format!("/r.git{refs}"), moved);
    server.site.asked();
    let outcome = install(&home, &[&format!("{}/r.git", with_login(&other.url))]);
    assert_eq!(outcome.json()["code"], "source_unauthorized");
    assert!(other.asked()[0].headers.contains_key("authorization"));
    assert!(!server.site.asked()[0].headers.contains_key("authorization"));
}

#[test]
#[ignore = "needs git"]
fn a_folder_named_a_billion_times_is_refused() {
    let server = with_tides(Manner::default());
    let mut id = server.git(&["rev-parse", "HEAD:skills"]);
    for _ in 0..9 {
        let lines: String = (0..10).map(|n| format!("40000 tree {id}\t{n}\n")).collect();
        let input = fs::File::open(server.files.write("listing", lines)).unwrap();
        let made = Outcome::of(server.files.inside("git", &["mktree"]).stdin(input));
        id = made.stdout.trim().to_owned();
    }
    let commit = server.git(&["commit-tree", "-m", "Bomb", &id]);
    server.git(&["update-ref", "HEAD", &commit]);
    let outcome = install(&Home::new(), &[&server.url()]);
    assert_eq!(outcome.json()["code"], "too_large");
}

#[test]
fn our_own_repository_installs_without_git() {
    let server = Server::start();
    server.admin.publish("tides", "Body");
    let login = format!("://x:{}@", server.admin.token);
    let url = server.admin.url.replace("://", &login) + "/git/project-lab.git";
    let home = Home::new().with_env("PATH", "");
    let outcome = install(&home, &[&url]);
    assert_eq!(gist(&outcome), json!([["tides"], []]));
    assert_kept_nowhere(&home, &outcome, &server.admin.token);
}

/// Through the library, as a mirror reads it.
#[tokio::test]
#[ignore = "needs git"]
async fn an_unchanged_repository_sends_no_pack_and_a_lock_gets_its_commit() {
    let server = with_tides(Manner::default());
    server.files.write("LICENSE.txt", "Terms");
    let licensed = "---\nname: waves\ndescription: Use when: waves\nlicense: MIT\n---\nBody\n";
    server.files.write("skills/waves/SKILL.md", licensed);
    server.commit();
    let source: Source = server.url().parse().unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let (settings, client) = (Settings::default(), client.build().unwrap());
    let fetch = async |locked, known| {
        let fetcher = Fetcher::new(&source, &settings, &client, None).unwrap();
        let fetcher = fetcher.locked_to(locked);
        let listing = fetcher.list().await.unwrap();
        fetcher.download(&listing.artifacts, known).await.unwrap()
    };
    let first = fetch(None, &[]).await;
    let licences: Vec<_> = first.items.iter().map(|it| it.licence()).collect();
    assert_eq!(json!(licences), json!(["LICENSE.txt", "MIT"]));

    let known = [first.items[0].upstream.clone()];
    server.site.asked();
    assert_eq!(fetch(None, &known).await.unchanged, known);
    let bodies = server.site.asked().into_iter().flat_map(|it| it.body);
    let bodies = String::from_utf8(bodies.collect()).unwrap();
    assert!(!bodies.contains("want"), "{bodies}");

    server.files.skill("skills/tides", "Second");
    server.commit();
    assert_ne!(fetch(None, &known).await.items[0].upstream, known[0]);
    let locked = fetch(Some(&known[0]), &[]).await;
    assert_eq!(locked.items[0].found.package, first.items[0].found.package);
}

#[test]
#[ignore = "needs git and the corpus"]
fn the_corpus_arrives_by_git_as_it_does_from_its_folder() {
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    let server = GitServer::start(Manner::default());
    server.git(&["--work-tree", &corpus, "add", "--all", "--force"]);
    server.git(&["commit", "--quiet", "--message=Corpus"]);
    let [by_git, by_folder] = [server.url(), corpus].map(|source| {
        let home = Home::new();
        let outcome = install(&home, &[&source]);
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        let skills = outcome.json()["skills"].take();
        column(&skills, "version_id")
    });
    assert_eq!(by_git.as_array().unwrap().len(), 611);
    assert_eq!(by_git, by_folder);
}
