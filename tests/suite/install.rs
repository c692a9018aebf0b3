//! `skillyard install`: exact copies, and nothing of the user's lost.

mod dependencies;
mod failures;
mod interrupted;
mod leftovers;
mod upkeep;

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use serde_json::{Value, json};

use crate::support::{Home, LAB, Server, Tree, document, tree};

/// A machine that has pushed each of `names` from `src`.
fn pushed(server: &Server, names: &[&str]) -> Home {
    let home = server.admin.home();
    push(&home, names, "one");
    home
}

fn push(home: &Home, names: &[&str], body: &str) {
    for name in names {
        home.skill(&format!("src/{name}"), body);
        chmod(&home.write(&format!("src/{name}/bin/run.sh"), body), 0o755);
    }
    home.ok(&["push", "src"]);
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn files(home: &Home, folder: &str) -> Tree {
    tree(&home.path().join(folder))
}

fn install<'a>(args: &[&'a str]) -> Vec<&'a str> {
    [&["install", "--dir", "out"], args].concat()
}

/// `NAME OUTCOME` for each skill in place, then `NAME CODE` for each refusal.
#[track_caller]
fn results(home: &Home, args: &[&str]) -> Vec<String> {
    results_of(home, "install", args)
}

#[track_caller]
fn results_of(home: &Home, command: &str, args: &[&str]) -> Vec<String> {
    let outcome = home.run(&[&[command, "--dir", "out", "--json"], args].concat());
    let document = outcome.json();
    let lines = |list: &str, field: &str| -> Vec<_> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let line = |item: &Value| format!("{} {}", text(&item["name"]), text(&item[field]));
        let items = document[list].as_array();
        items
            .unwrap_or_else(|| panic!("{document}"))
            .iter()
            .map(line)
            .collect()
    };
    let refused = lines("refused", "code");
    assert_eq!(outcome.code, i32::from(!refused.is_empty()));
    [lines("skills", "outcome"), refused].concat()
}

#[test]
fn a_skill_comes_back_byte_for_byte_with_its_exec_bits() {
    let server = Server::start();
    let home = server.admin.home();
    home.write("src/tide_table/assets/all.bin", Vec::from_iter(0..=255));
    home.write("src/tide_table/empty", "");
    push(&home, &["tide_table"], "one\r\n");

    let said = home.ok(&install(&["tide-table"])).stdout;
    let out = home.path().join("out");
    assert_eq!(
        said,
        format!(
            "Target {}\nInstalled tide_table@1 from personal\n",
            out.display()
        )
    );
    assert_eq!(
        files(&home, "out/tide_table"),
        files(&home, "src/tide_table")
    );
    let mut entries: Vec<_> = out
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().file_name())
        .collect();
    entries.sort();
    assert_eq!(entries, [".skillyard", "tide_table"]);

    let again = home
        .ok(&install(&["tide_table", "tide_table", "--json"]))
        .json();
    let live = server.admin.get("/api/v1/skills/tide_table").expect(200);
    assert_eq!(again["targets"], json!([out]));
    assert_eq!(again["skills"][0]["path"], json!(out.join("tide_table")));
    assert_eq!(again["skills"][0]["version_id"], live["version_id"]);
    assert_eq!(again["skills"][0]["outcome"], "unchanged");
}

#[test]
fn targets_follow_the_agents_own_settings() {
    let server = Server::start();
    let home = pushed(&server, &["pdf"]);
    let check = |home: &Home, args: &str, folders: &[&str]| {
        let args: Vec<_> = "install pdf --json"
            .split(' ')
            .chain(args.split_whitespace())
            .collect();
        let expected: Vec<_> = folders.iter().map(|it| home.path().join(it)).collect();
        assert_eq!(home.ok(&args).json()["targets"], json!(expected));
        for folder in expected {
            assert_eq!(tree(&folder.join("pdf")), files(home, "src/pdf"));
        }
    };
    check(&home, "", &[".openai4s/user-skills"]);
    check(&home, "--target claude-project", &[".claude/skills"]);
    check(&home, "", &[".claude/skills"]);
    symlink(".claude", home.path().join("link")).unwrap();
    check(
        &home,
        "--target claude --dir link/skills --dir new/../.claude/skills",
        &[".claude/skills"],
    );

    let home = home
        .with_env("CLAUDE_CONFIG_DIR", "c")
        .with_env("OPENAI4S_DATA_DIR", "o");
    check(
        &home,
        "--target openai4s --target claude",
        &["c/skills", "o/user-skills"],
    );
}

#[test]
fn a_mistyped_agent_gets_one_guess_and_no_list() {
    let home = Home::new();
    for (typed, guess) in [("cluade", true), ("vim", false)] {
        let refused = home.run(&["install", "pdf", "--target", typed]);
        let said = &refused.stderr;
        assert_eq!(refused.code, 2);
        assert_eq!(said.contains("Did you mean `claude`?"), guess, "{said}");
        assert!(
            said.contains("`skillyard targets`") && !said.contains("codex"),
            "{said}"
        );
    }
}

#[test]
fn what_installs_nothing_creates_nothing() {
    let mut server = Server::start();
    let home = pushed(&server, &["pdf"]);
    let before = home.path().read_dir().unwrap().count();
    assert_eq!(home.run(&install(&[])).code, 2);
    assert_eq!(home.run(&["install", "pdf", "--target", "nobody"]).code, 2);
    assert_eq!(results(&home, &["pdf", "--dry-run"]), ["pdf installed"]);
    home.refused(&install(&["nothing"]), &["nothing", "skillyard list"]);
    home.refused(&install(&["pdf@9"]), &["pdf", "9"]);
    server.kill();
    home.refused(&install(&["pdf"]), &[&server.admin.url]);
    assert_eq!(home.path().read_dir().unwrap().count(), before);
}

#[test]
fn what_is_foreign_or_edited_stops_its_skill_until_it_is_forced() {
    let server = Server::start();
    let ours = ["added", "clean", "edited", "mode"];
    let names = [&ours[..], &["file", "folder"]].concat();
    let home = pushed(&server, &names);
    home.ok(&install(&ours));
    home.write("out/added/notes.md", "mine");
    home.write("out/edited/bin/run.sh", "uno");
    chmod(&home.path().join("out/mode/bin/run.sh"), 0o644);
    home.write("out/file", "mine");
    home.write("out/folder/SKILL.md", "mine");
    let users = ["added", "edited", "folder", "mode"]
        .map(|name| (name, files(&home, &format!("out/{name}"))));
    push(&home, &names, "two");

    let named = [
        "added/notes.md` was added",
        "edited/bin/run.sh` was edited",
        "mode/bin/run.sh` had its exec bit changed",
        "out/file` is a file",
        "out/folder` is a folder",
        "--force",
    ];
    home.refused(&install(&["--all"]), &named);
    home.ok(&install(&["--all", "--force", "--dry-run"]));
    assert_eq!(files(&home, "out/clean"), files(&home, "src/clean"));
    for (name, before) in &users {
        assert_eq!(&files(&home, &format!("out/{name}")), before);
    }

    let said = home.ok(&install(&["--all", "--force", "--quiet"])).stdout;
    let backups: Vec<_> = said
        .lines()
        .map(|line| Path::new(line.trim_start_matches("  backup: ")))
        .collect();
    let backup = |name| *backups.iter().find(|path| path.ends_with(name)).unwrap();
    assert_eq!(backups.len(), 5);
    assert!(
        backups
            .iter()
            .all(|path| !path.starts_with(home.path().join("out")))
    );
    assert_eq!(fs::read(backup("file")).unwrap(), b"mine");
    for (name, before) in users {
        assert_eq!(tree(backup(name)), before);
    }
    for name in names {
        assert_eq!(
            files(&home, &format!("out/{name}")),
            files(&home, &format!("src/{name}"))
        );
    }
}

#[test]
fn a_deleted_file_is_restored_only_if_nothing_is_edited() {
    let server = Server::start();
    let home = pushed(&server, &["a", "b"]);
    home.ok(&install(&["a", "b"]));
    for name in ["a", "b"] {
        fs::remove_dir_all(home.path().join(format!("out/{name}/bin"))).unwrap();
    }
    home.write("out/b/SKILL.md", "mine");
    assert_eq!(results(&home, &["a", "b"]), ["a restored", "b edited"]);
    assert_eq!(files(&home, "out/a"), files(&home, "src/a"));
    assert_eq!(files(&home, "out/b").len(), 1);
}

#[test]
fn clutter_is_no_edit_and_what_may_be_the_users_survives_an_update() {
    let server = Server::start();
    let home = pushed(&server, &["pdf"]);
    home.ok(&install(&["pdf"]));
    home.write("out/pdf/__pycache__/kernel.cpython-312.pyc", "cache");
    home.write("out/pdf/bin/.DS_Store", "cache");
    let kept = [
        ".env",
        ".git/HEAD",
        ".skillignore",
        "node_modules/x/index.js",
    ];
    for path in kept {
        home.write(&format!("out/pdf/{path}"), "mine");
    }
    assert_eq!(results(&home, &["pdf"]), ["pdf unchanged"]);

    push(&home, &["pdf"], "two");
    assert_eq!(results(&home, &["pdf"]), ["pdf updated"]);
    for path in kept {
        home.write(&format!("src/pdf/{path}"), "mine");
    }
    assert_eq!(files(&home, "out/pdf"), files(&home, "src/pdf"));
}

#[test]
fn versions_can_be_pinned_and_a_draft_needs_its_flag() {
    let server = Server::start();
    let first = server.admin.publish("pdf", "one");
    for (body, draft) in [("two", false), ("three", true)] {
        assert!(
            server
                .admin
                .put_recipe("pdf", body, json!({ "draft": draft }))
                .status
                < 300
        );
    }
    let home = server.admin.home();
    let check = |args: &[&str], body| {
        home.ok(&install(&[args, &["--project", "lab"]].concat()));
        assert_eq!(home.read("out/pdf/SKILL.md"), document("pdf", body));
    };
    check(&["pdf@1"], "one");
    check(&["pdf"], "two");
    check(
        &[&format!("pdf@{}", first["version_id"].as_str().unwrap())],
        "one",
    );
    check(&["--all"], "two");
    check(&["--all", "pdf@1"], "one");
    home.refused(&install(&["project:lab/pdf@3"]), &["--allow-draft"]);
    check(&["pdf@3", "--allow-draft"], "three");
}

#[test]
fn another_scope_takes_a_folder_only_when_it_is_asked_for() {
    let server = Server::start();
    server.admin.publish("pdf", "the lab's");
    let home = pushed(&server, &["pdf"]);
    home.ok(&install(&["--all", "--scope", LAB]));
    home.refused(&install(&["--all"]), &["from project:lab"]);
    home.refused(&install(&["project:lab/pdf", "personal/pdf"]), &["pdf"]);
    assert_eq!(home.read("out/pdf/SKILL.md"), document("pdf", "the lab's"));

    let said = home.ok(&install(&["pdf"])).stdout;
    assert!(
        said.contains("in place of the one from project:lab"),
        "{said}"
    );
    assert_eq!(files(&home, "out/pdf"), files(&home, "src/pdf"));
}

#[test]
fn collections_are_installed_only_on_request() {
    let server = Server::start();
    let home = server.admin.home();
    for id in ["bio", "geo"] {
        let collection = json!({ "id": id, "prompt_line": "Recipes." });
        home.write(&format!("src/{id}/COLLECTION.json"), collection.to_string());
    }
    push(&home, &["pdf", "bio/blast", "geo/maps"], "one");
    let own = |args: &[&str]| results(&home, &[args, &["--scope", "personal"]].concat());
    assert_eq!(own(&["--all"]), ["pdf installed"]);
    assert_eq!(own(&["--collection", "bio"]), ["blast installed"]);
    assert_eq!(
        own(&["--all", "--with-collections"]),
        ["blast unchanged", "maps installed", "pdf unchanged"]
    );
    home.refused(&install(&["--collection", "astro"]), &["astro"]);
}

#[test]
fn an_installed_folder_is_pushed_at_the_generation_it_was_installed_at() {
    let server = Server::start();
    let (author, colleague) = (pushed(&server, &["pdf"]), server.admin.home());
    colleague.ok(&install(&["pdf"]));
    push(&author, &["pdf"], "two");
    colleague.skill("out/pdf", "mine");
    colleague.refused(&["push", "out/pdf"], &["pdf"]);

    colleague.ok(&install(&["pdf", "--force"]));
    colleague.skill("out/pdf", "two, and mine");
    colleague.ok(&["push", "out/pdf"]);
    assert_eq!(results(&colleague, &["pdf"]), ["pdf unchanged"]);
}

#[test]
fn two_tenants_at_one_address_are_two_sources() {
    let server = Server::start();
    let (home, other) = (
        pushed(&server, &["pdf"]),
        server.admin.tenant("acme").home(),
    );
    push(&other, &["pdf"], "theirs");
    home.ok(&install(&["pdf"]));
    let out = home.path().join("out");
    other.refused(
        &["install", "pdf", "--dir", out.to_str().unwrap()],
        &["tenant `default`"],
    );
    assert_eq!(files(&home, "out/pdf"), files(&home, "src/pdf"));
}

#[test]
fn a_home_that_cannot_be_written_costs_one_warning() {
    let server = Server::start();
    server.admin.publish("tides", "One.");
    // Nobody, not even root, makes a folder below a file.
    let home = server.admin.home();
    let blocked = home.write("file", "").join("home");
    let home = home.with_env("HOME", blocked.to_str().unwrap());
    home.skill("src/pdf", "One.");
    for args in [
        vec!["push", "src", "--wait"],
        install(&["pdf", "project:lab/tides"]),
    ] {
        let said = home.ok(&args).stderr;
        assert_eq!(said.matches("warning:").count(), 1, "{said}");
    }
    assert_eq!(files(&home, "out/pdf"), files(&home, "src/pdf"));
}
