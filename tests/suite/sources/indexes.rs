//! Well-known and JSON indexes, and single files by URL.

use serde_json::{Value, json};
use skillyard_sources::{Fetcher, Settings, Source};

use super::{
    assert_kept_nowhere, depending, gist, install,
    site::{Page, Site},
    zip_of,
};
use crate::support::{Home, LAB, Server, column, document, sha256};

const INDEX: &str = "/team/.well-known/agent-skills/index.json";

/// Serves an archive, and gives its entry.
fn entry(site: &Site, name: &str, document: &str) -> Value {
    let zip = zip_of(&[("SKILL.md", document)]);
    let hash = sha256(&zip);
    site.put(&format!("/team/a/{hash}.zip"), Page::of(zip));
    json!({"name": name, "description": format!("About {name}"), "type": "archive",
           "url": format!("../../a/{hash}.zip"), "digest": format!("sha256:{hash}")})
}

fn list(site: &Site, skills: &[Value]) -> String {
    let schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
    let index = json!({"$schema": schema, "skills": skills});
    site.put(INDEX, Page::of(index.to_string()));
    format!("{}/team", site.url)
}

#[test]
fn only_what_is_named_or_needed_is_downloaded_and_each_digest_is_checked() {
    let site = Site::start();
    let mut forged = entry(&site, "forged", &document("forged", "Body"));
    forged["digest"] = json!(format!("sha256:{}", sha256("other")));
    let entries = [
        entry(&site, "tides", &depending("tides", "moon")),
        entry(&site, "moon", &document("moon", "Body")),
        entry(&site, "poser", &document("tides", "Another")),
        entry(&site, "bomb", &"0".repeat(33 << 20)),
        json!({"name": "broken"}),
        forged,
    ];
    let (home, source) = (Home::new(), list(&site, &entries));
    let outcome = install(&home, &["tides", "--source", &source]);
    assert_eq!(gist(&outcome), json!([["moon", "tides"], []]));
    assert_eq!(site.asked().len(), 3);

    let found = home.ok(&["search", "moon", "--source", &source, "--json"]);
    assert_eq!(column(&found.json()["results"], "name"), json!(["moon"]));
    assert_eq!(site.asked().len(), 1);

    let refused = ["source_invalid", "too_large", "wrong_hash"];
    let outcome = install(&home, &[&source]);
    assert_eq!(gist(&outcome), json!([["moon", "poser", "tides"], refused]));
}

#[test]
fn a_path_never_falls_back_to_the_root_index() {
    let site = Site::start();
    let index = json!({"skills": [{"name": "tides", "files": ["SKILL.md"]}]});
    site.put(
        "/.well-known/skills/index.json",
        Page::of(index.to_string()),
    );
    site.put("/team", Page::of("<!DOCTYPE html><p>Sign in"));
    let outcome = install(&Home::new(), &[&format!("{}/team", site.url)]);
    assert_eq!(outcome.json()["code"], "source_invalid");
}

#[test]
fn lists_of_files_install_and_cannot_escape() {
    for (index, folder, source) in [
        (
            "/.well-known/skills/index.json",
            "/.well-known/skills/tides",
            "",
        ),
        ("/op/index.json", "/op", "/op/index.json"),
    ] {
        let site = Site::start();
        let skills = json!({"skills": [
            {"name": "tides", "files": ["SKILL.md", "r/a b.md"]},
            {"name": "escapes", "files": ["SKILL.md", "../../x"]},
            {"name": "partial", "files": ["SKILL.md", "absent.md"]},
        ]});
        site.put(index, Page::of(skills.to_string()));
        site.put(
            &format!("{folder}/SKILL.md"),
            Page::of(document("tides", "Body")),
        );
        site.put(&format!("{folder}/r/a%20b.md"), Page::of("Notes"));
        let home = Home::new();
        let outcome = install(&home, &[&format!("{}{source}", site.url)]);
        assert_eq!(
            gist(&outcome),
            json!([["tides"], ["source_invalid", "source_not_found"]])
        );
        assert_eq!(home.read("out/tides/r/a b.md"), "Notes");
    }
}

#[test]
fn an_archive_or_a_document_installs_by_its_url() {
    let (site, home) = (Site::start(), Home::new());
    let zip = zip_of(&[("wrap/tides/SKILL.md", &document("tides", "Body"))]);
    site.put("/a.zip?token=hunter2", Page::of(zip.clone()));
    site.put("/moon/SKILL.md", Page::of("Tells the phase.\n"));
    let urls = ["/a.zip?token=hunter2", "/moon/SKILL.md"].map(|it| format!("{}{it}", site.url));
    let outcome = install(&home, &[&urls[0], &urls[1]]);
    assert_eq!(gist(&outcome), json!([["moon", "tides"], []]));
    assert!(outcome.stdout.contains(&sha256(zip)));
    assert_kept_nowhere(&home, &outcome, "hunter2");
    home.refused(&["update", "tides", "--dir", "out"], &["was not kept"]);
}

/// Through the library, as a mirror and a lockfile read it.
#[tokio::test]
async fn what_is_known_is_not_downloaded_and_what_is_locked_is() {
    let site = Site::answering(|asked| match asked.headers.get("if-none-match") {
        Some(tag) if tag == "\"one\"" => Page::status(304, "ETag: \"one\""),
        _ => Page {
            body: document("moon", "Body").into(),
            ..Page::status(200, "ETag: \"one\"")
        },
    });
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let (settings, client) = (Settings::default(), client.build().unwrap());
    let fetch = async |source: &str, locked: Option<_>, known: Vec<_>| {
        let source: Source = source.parse().unwrap();
        let fetcher = Fetcher::new(&source, &settings, &client, None).unwrap();
        let fetcher = fetcher.locked_to(locked.as_ref());
        let listing = fetcher.list().await.unwrap();
        fetcher.download(&listing.artifacts, &known).await.unwrap()
    };
    let index = list(&site, &[entry(&site, "tides", &document("tides", "First"))]);
    for source in [&index, &format!("{}/moon.md", site.url)] {
        let known = vec![fetch(source, None, vec![]).await.items.remove(0).upstream];
        site.asked();
        assert_eq!(fetch(source, None, known.clone()).await.unchanged, known);
        assert_eq!(site.asked().len(), 1);
    }
    let first = fetch(&index, None, vec![]).await.items.remove(0).upstream;
    list(
        &site,
        &[entry(&site, "tides", &document("tides", "Second"))],
    );
    let locked = fetch(&index, Some(first.clone()), vec![]).await;
    assert_eq!(locked.items[0].upstream, first);
}

#[test]
fn a_link_of_our_own_works_once_and_its_secret_is_not_kept() {
    let server = Server::start();
    server.admin.publish("tides", "Body");
    let link = server.admin.post("/api/v1/links", json!({"scope": LAB}));
    let url = link.expect(201)["url"].as_str().unwrap().to_owned();
    let secret = url.rsplit(['/', '_']).next().unwrap();
    let indexes = ["", "/.well-known/skills/index.json", "/tides/index.json"];
    for source in indexes.map(|index| format!("{url}{index}")) {
        let home = Home::new();
        let outcome = install(&home, &[&source]);
        assert_eq!(gist(&outcome), json!([["tides"], []]));
        assert_kept_nowhere(&home, &outcome, secret);
    }
}

#[test]
fn another_registry_is_read_with_its_own_login() {
    let (own, other) = (Server::start(), Server::start());
    own.admin.publish("only-here", "Body");
    other.admin.publish("tides", "Body");
    let (home, url) = (own.admin.home(), &other.admin.url);
    let spelled = format!("skillyard+{url}#{LAB}");
    home.refused(
        &["search", "tides", "--source", &spelled],
        &["not signed in"],
    );
    home.ok(&["login", url, "--token", &other.admin.token]);
    for source in [&spelled, url] {
        let outcome = install(
            &home,
            &["tides", "only-here", "--source", source, "--scope", LAB],
        );
        assert_eq!(gist(&outcome), json!([["tides"], ["skill_not_found"]]));
    }
    let found = home.ok(&["search", "tides", "--source", &spelled, "--json"]);
    assert_eq!(found.json()["results"][0]["name"], "tides");
}
