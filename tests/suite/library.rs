//! The built-in library, through every surface. Its examples run in the Python package's suite.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{
    mcp::peer::Peer,
    support::{Api, Backend, LAB, Server, column, provided, sql, tree},
};

const COLLECTION: &str = "data-science";

/// A task as a user would put it, and the skill for it. The pairs are model-labelled.
const TASKS: [(&str, &str); 11] = [
    ("quartiles and outliers of a list", "example_stats"),
    ("a skill won't load or import", "using-skillyard"),
    ("create a new skill from this procedure", "writing-skills"),
    ("review this proposal", "reviewing-skills"),
    ("improve a skill that keeps failing", "improving-skills"),
    ("run a command on our Slurm cluster", "remote-compute-ssh"),
    ("run a job on an NVIDIA GPU", "remote-compute-nvidia"),
    ("call a hosted model endpoint", "using-model-endpoint"),
    ("check a CSV for missing values", "audit-dataset"),
    ("plan train/test splits", "plan-ml-experiment"),
    ("accuracy and F1 of a classifier", "evaluate-model"),
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../skills")
}

/// The names of the skills directly in a folder, found without our reader.
fn skills_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap().map(Result::unwrap);
    let skills = entries.filter(|entry| entry.path().join("SKILL.md").exists());
    let mut names: Vec<_> = skills
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn best(api: &Api, task: &str) -> Value {
    let path = format!("/api/v1/view/search?project=lab&limit=1&q={task}");
    api.get(&path).expect(200)["results"][0].clone()
}

#[test]
fn it_passes_its_own_checks_and_costs_little() {
    let server = Server::start();
    let home = server.admin.home();
    let report = home
        .ok(&["check", "--json", source().to_str().unwrap()])
        .json();
    for skill in report["skills"].as_array().unwrap() {
        let expected = match skill["name"].as_str().unwrap() {
            "example_stats" => json!(["name_not_portable"]),
            _ => json!([]),
        };
        assert_eq!(column(&skill["warnings"], "code"), expected, "{skill}");
    }
    assert_eq!(report["findings"], json!([]));
    let costs = home.ok(&["cost", "--json"]).json();
    let prompt = home.ok(&["prompt", "--json"]).json();
    assert!(prompt["tokens"].as_u64().unwrap() < 450, "{costs}");
}

#[test]
fn its_collection_is_one_line_and_its_members_are_found() {
    let server = Server::start();
    let home = server.admin.home();
    let members = skills_in(&source().join(COLLECTION));
    let view = server.admin.get("/api/v1/view/skills").expect(200);
    assert_eq!(column(&view["skills"], "name"), json!(skills_in(&source())));

    let prompt = home.ok(&["prompt"]).stdout;
    let line = format!("- collection:{COLLECTION}: {} skills", members.len());
    assert!(prompt.contains(&line), "{prompt}");
    assert!(members.iter().all(|it| !prompt.contains(it)), "{prompt}");

    let guide = std::fs::read_to_string(source().join(COLLECTION).join("manifest.md")).unwrap();
    for mut peer in [Peer::http(&server.admin), Peer::stdio(&home, &[])] {
        let listed = peer.json("list_skills", json!({ "collection": COLLECTION }));
        assert_eq!(listed["names"], json!(members));
        let name = format!("collection:{COLLECTION}");
        let loaded = peer.text("load_skill", json!({ "name": name }));
        assert!(loaded.contains(&guide), "{loaded}");
    }
    for (task, name) in TASKS {
        assert_eq!(best(&server.admin, task)["name"], name, "{task}");
    }
}

#[test]
fn it_installs_as_it_was_written_and_members_only_when_asked() {
    let server = Server::start();
    let home = server.admin.home();
    for (choice, dir, folder) in [
        ("--all", "alone", source()),
        (
            "--collection=data-science",
            "members",
            source().join(COLLECTION),
        ),
    ] {
        home.ok(&["install", choice, "--dir", dir]);
        let installed = home.path().join(dir);
        assert_eq!(skills_in(&installed), skills_in(&folder));
        for name in skills_in(&folder) {
            let mut own = tree(&folder.join(&name));
            own.retain(|path, _| !path.contains("__pycache__"));
            assert!(tree(&installed.join(&name)) == own, "{name}");
        }
    }
}

#[test]
#[ignore = "needs git"]
fn its_repository_holds_the_members_too() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    let login = format!("://anyone:{}@", admin.token);
    let url = format!("{}/git/builtin.git", admin.url.replace("://", &login));
    let cloned = home.inside("git", &["clone", &url, "clone"]).output();
    assert!(cloned.as_ref().unwrap().status.success(), "{cloned:?}");
    let all = [skills_in(&source()), skills_in(&source().join(COLLECTION))].concat();
    let mut portable: Vec<_> = all.iter().map(|it| it.replace('_', "-")).collect();
    portable.sort();
    assert_eq!(skills_in(&home.path().join("clone/skills")), portable);
}

#[test]
fn an_upgrade_gives_way_to_a_collection_or_a_member_of_that_name() {
    let mut server = Server::start_in(Backend::Embedded.home());
    let other = server.admin.tenant("other");
    let home = server.admin.home();
    home.write("data_science/manifest.md", "Our own guide.");
    home.skill("data_science/clean", "Sweep.");
    home.ok(&["push", "data_science", "--scope", LAB]);
    let theirs = other.home();
    theirs.skill("audit-dataset", "Count.");
    theirs.ok(&["push", "audit-dataset", "--scope", "org"]);

    // As the database of a release that shipped none of them.
    server.kill();
    let database = server.home().path().join("data/skillyard.db");
    sql(
        &format!("sqlite:{}", database.display()),
        "DELETE FROM shipped_skills",
    );
    server.restart();

    let members = |api: &Api, query: &str| {
        let path = format!("/api/v1/view/skills?collection={COLLECTION}{query}");
        column(&api.get(&path).expect(200)["skills"], "name")
    };
    assert_eq!(members(&server.admin, "&project=lab"), json!(["clean"]));
    let guide = "/api/v1/view/resolve?project=lab&name=collection:data-science";
    assert_eq!(server.admin.get(guide).expect(200)["scope"], LAB);

    let other = other.at(&server.admin.url);
    let mut rest = skills_in(&source().join(COLLECTION));
    rest.retain(|name| name != "audit-dataset");
    assert_eq!(members(&other, ""), json!(rest));
    let own = other.get("/api/v1/view/resolve?name=audit-dataset");
    assert_eq!(own.expect(200)["scope"], "org");
}

#[test]
#[ignore = "needs the corpus"]
fn among_real_skills_it_answers_its_own_tasks_and_displaces_none() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    home.ok(&["push", &provided("SKILLYARD_TEST_AGENTOS"), "--scope", LAB]);
    let rows = include_str!("search/agentos.tsv").lines();
    for row in rows {
        let (name, tasks) = row.split_once('\t').unwrap();
        for task in tasks.split('\t') {
            let is_found = best(admin, &format!("{task}&scope={LAB}"))["name"] == name;
            let is_ours = best(admin, task)["scope"] == "builtin";
            assert!(!(is_found && is_ours), "{task}");
        }
    }

    home.ok(&["push", &provided("SKILLYARD_TEST_CORPUS"), "--scope", "org"]);
    for (task, name) in TASKS {
        assert_eq!(best(admin, task)["name"], name, "{task}");
    }
    let list = home.ok(&["list", "--scope", "org", "--json"]).json();
    for skill in list["skills"].as_array().unwrap() {
        let words = skill["description"].as_str().unwrap().split(' ');
        let task = words.take(12).collect::<Vec<_>>().join(" ");
        let first = best(admin, &task.replace(['#', '&', '%'], " "));
        let is_shadowed = TASKS.iter().any(|(_, name)| skill["name"] == *name);
        assert!(is_shadowed || first["scope"] != "builtin", "{task}");
    }
}
