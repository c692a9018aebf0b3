//! The real `clawhub`.

use std::path::Path;

use serde_json::{Value, json};

use super::{LOOSE, get, put_lossy};
use crate::support::{Api, BASE, Home, LAB, Outcome, Server, provided, tree};

fn signed_in(api: &Api) -> Home {
    let home = Home::new().with_env("CLAWHUB_SITE", &api.url).with_env(
        "CLAWHUB_REGISTRY",
        &format!("{}/clawhub/projects/lab", api.url),
    );
    home.client("clawhub", &["login", "--token", &api.token]);
    home
}

/// All that it printed.
#[track_caller]
fn clawhub(home: &Home, line: &str) -> String {
    let outcome = home.client("clawhub", &line.split(' ').collect::<Vec<_>>());
    outcome.stdout + &outcome.stderr
}

#[track_caller]
fn publish(home: &Home, folder: &str) -> Value {
    home.client("clawhub", &["publish", folder, "--json"])
        .json()
}

#[test]
#[ignore = "needs the corpus and clawhub"]
fn it_finds_inspects_and_installs_from_the_corpus() {
    let server = Server::start();
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    server.admin.home().ok(&["push", &corpus, "--scope", LAB]);
    let home = signed_in(&server.admin.user("vic", Some("viewer")));
    assert!(clawhub(&home, "whoami").contains("vic"));
    let page = home
        .client("clawhub", &["explore", "--limit", "200", "--json"])
        .json();
    let slugs: Vec<_> = page["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["slug"].as_str().unwrap())
        .collect();
    assert_eq!(slugs.len(), 200);
    assert!(
        clawhub(&home, &format!("search {}", slugs[0])).contains(&format!("{} v1.0.0", slugs[0]))
    );
    let inspected = clawhub(
        &home,
        &format!("inspect {} --versions --files --file SKILL.md", slugs[0]),
    );
    assert!(
        inspected.contains(&format!("name: {}", slugs[0])),
        "{inspected}"
    );

    for slug in slugs.iter().step_by(70) {
        clawhub(&home, &format!("install {slug}"));
        let folder = Path::new("skills").join(slug);
        let installed = tree(&home.path().join(&folder));
        let version = get(&server.admin, &format!("/skills/{slug}/versions/1.0.0")).expect(200);
        for file in version["version"]["files"].as_array().unwrap() {
            assert_eq!(installed[file["path"].as_str().unwrap()].0, file["sha256"]);
        }
        assert_eq!(
            publish(&home, folder.to_str().unwrap())["status"],
            "unchanged"
        );
    }
}

#[test]
#[ignore = "needs clawhub"]
fn it_updates_follows_a_rollback_and_publishes() {
    let server = Server::start();
    let api = &server.admin;
    let first = put_lossy(api);
    let (author, reader) = (signed_in(api), signed_in(&api.user("mia", Some("member"))));
    let (folder, recipe) = ("skills/tide-table", "skills/tide-table/SKILL.md");
    clawhub(&author, "install tide-table");
    clawhub(&reader, "install tide-table");
    assert_eq!(publish(&author, folder)["status"], "unchanged");

    author.write(recipe, author.read(recipe).replace("First.", "Second."));
    assert_eq!(publish(&author, folder)["status"], "published");
    let installed = reader.read(recipe);
    reader.write(recipe, installed.replace("First.", "Stale."));
    let stale = Outcome::of(&mut reader.client_command("clawhub", &["publish", folder]));
    assert!(stale.stderr.contains("have not downloaded"), "{stale:?}");
    clawhub(&reader, "install tide-table --force");
    assert!(reader.read(recipe).contains("Second."));
    clawhub(&reader, "install tide-table --force --version 1.0.0");
    assert!(clawhub(&reader, "update --all").contains("v1.0.1"));
    assert!(reader.read(recipe).contains("Second."));

    api.roll_back("tide_table", &first).expect(200);
    assert!(clawhub(&reader, "update --all").contains("v1.0.2"));
    assert!(reader.read(recipe).contains("First."));
    let forced = ["publish", folder, "--version", "1.0.3"];
    let stale = Outcome::of(&mut author.client_command("clawhub", &forced));
    assert!(
        stale.code == 1 && stale.stderr.contains("no longer live"),
        "{stale:?}"
    );

    reader.write("skills/tide-table/run.sh", "echo ebb\n");
    assert_eq!(publish(&reader, folder)["status"], "pending-publication");
    assert_eq!(api.live("tide_table")["version_id"], first["version_id"]);
    reader.skill("src/moon", "New.");
    assert_eq!(publish(&reader, "src/moon")["status"], "published");
    api.live("moon");
}

#[test]
#[ignore = "needs clawhub"]
fn it_agrees_on_the_order_of_paths_and_gets_a_change_that_it_does_not_hash() {
    let server = Server::start();
    let api = &server.admin;
    let mut files = json!({ "SKILL.md": LOOSE, ".editorconfig": "old" });
    let letters = " _-,;!.'()[]{}@&#%`^+=~$09bZéñßøžяΩ中あ한😀".chars();
    for (path, text) in letters.map(|letter| (format!("a{letter}b"), letter)) {
        files[path] = text.to_string().into();
    }
    let put = |files: &Value| api.put(&format!("{BASE}/tide_table"), json!({ "files": files }));
    put(&files).expect(201);
    let home = signed_in(api);
    clawhub(&home, "install tide-table");
    assert_eq!(publish(&home, "skills/tide-table")["status"], "unchanged");

    files[".editorconfig"] = "new".into();
    put(&files).expect(201);
    clawhub(&home, "update tide-table");
    assert_eq!(home.read("skills/tide-table/.editorconfig"), "new");
}
