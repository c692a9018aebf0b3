//! Which folder each target is, and which is chosen.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::ok;
use crate::support::{Home, Outcome};

fn targets(home: &Home) -> Value {
    ok(home, "targets --json").json()
}

#[track_caller]
fn assert_folders(home: &Home, expected: &[(&str, &str)]) {
    let listed = targets(home);
    for (name, folder) in expected {
        let mut rows = listed["targets"].as_array().unwrap().iter();
        let row = rows.find(|row| row["name"] == *name).expect(name);
        assert_eq!(row["path"], json!(home.path().join(folder)), "{name}");
    }
}

fn make(home: &Home, folder: &str) {
    fs::create_dir_all(home.path().join(folder)).unwrap();
}

#[test]
fn every_target_takes_a_skill_where_it_says_at_its_level() {
    let home = Home::new();
    home.skill("from/pdf", "Reads.");
    make(&home, "work");
    let in_work = |args: &[&str]| {
        let mut command = home.command(args);
        let outcome = Outcome::of(command.current_dir(home.path().join("work")));
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome
    };
    let listed = in_work(&["targets", "--json"]).json();
    let rows = listed["targets"].as_array().unwrap();
    assert_eq!(rows.len(), 84 + 83);

    let names = rows.iter().map(|row| row["name"].as_str().unwrap());
    let mut args = vec!["install", "../from"];
    args.extend(names.flat_map(|name| ["--target", name]));
    in_work(&args);
    for row in rows {
        let folder = Path::new(row["path"].as_str().unwrap());
        assert!(folder.starts_with(home.path()), "{row}");
        let is_in_project = folder.starts_with(home.path().join("work"));
        assert_eq!(is_in_project, row["level"] == "project", "{row}");
        let recipe = match row["layout"] == "flat" {
            true => "skills/pdf.md",
            false => "pdf/SKILL.md",
        };
        assert!(folder.join(recipe).is_file(), "{row}");
    }
    let after = in_work(&["targets", "--json"]).json();
    let mut rows = after["targets"].as_array().unwrap().iter();
    assert!(rows.all(|row| row["in_use"] == true));
}

#[test]
fn folders_are_the_agents_own() {
    assert_folders(
        &Home::new(),
        &[
            ("claude", ".claude/skills"),
            ("claude-code-project", ".claude/skills"),
            ("codex", ".agents/skills"),
            ("cursor", ".cursor/skills"),
            ("cursor-project", ".agents/skills"),
            ("goose", ".config/goose/skills"),
            ("eve", "agent/skills"),
            ("openai4s", ".openai4s/user-skills"),
            ("openprogram", ".openprogram/skills"),
            ("openprogram-project", "skills"),
            ("agentos", ".codex/skills"),
            ("opendatasci", ".opendatasci"),
        ],
    );
}

#[test]
fn a_variable_moves_only_the_folders_that_follow_it() {
    let home = Home::new();
    let absolute = home.path().join("xdg").display().to_string();
    let home = (home.with_env("XDG_CONFIG_HOME", &absolute))
        .with_env("CLAUDE_CONFIG_DIR", "~/c")
        .with_env("OPENAI4S_DATA_DIR", "data")
        .with_env("AGENTOS_SKILLS_DIR", "mine")
        .with_env("CODEX_HOME", "cx")
        .with_env("GROK_HOME", "");
    assert_folders(
        &home,
        &[
            ("goose", "xdg/goose/skills"),
            ("amp", "xdg/agents/skills"),
            ("crush", ".config/crush/skills"),
            ("claude", "c/skills"),
            ("claude-project", ".claude/skills"),
            ("openai4s", "data/user-skills"),
            ("agentos", "mine"),
            ("codex", ".agents/skills"),
            ("grok", ".grok/skills"),
        ],
    );
}

#[test]
fn openclaw_keeps_to_the_folder_of_an_earlier_name() {
    let home = Home::new();
    assert_folders(&home, &[("openclaw", ".openclaw/skills")]);
    for root in [".moltbot", ".clawdbot", ".openclaw"] {
        make(&home, root);
        assert_folders(&home, &[("openclaw", &format!("{root}/skills"))]);
    }
}

#[test]
fn claude_is_chosen_before_any_other_agent_and_openai4s_after() {
    let home = Home::new();
    for (folder, chosen) in [
        // These show no agent of this user's.
        (".agents/skills", "openai4s"),
        (".config/agents/skills", "openai4s"),
        (".opendatasci", "openai4s"),
        (".openai4s", "openai4s"),
        (".warp", "warp"),
        (".cursor", "cursor"),
        (".codex", "codex"),
        (".claude", "claude"),
    ] {
        make(&home, folder);
        assert_eq!(targets(&home)["default"], chosen, "with {folder}");
    }
    // Warp shares its folder with Codex, and `claude-code` is `claude`.
    let detected = json!(["claude", "codex", "cursor", "openai4s"]);
    assert_eq!(targets(&home)["detected"], detected);

    let moved = home.with_env("CLAUDE_CONFIG_DIR", "elsewhere");
    assert_eq!(targets(&moved)["default"], "codex");
    make(&moved, "elsewhere");
    moved.skill("from/pdf", "Reads.");
    let said = ok(&moved, "install ./from").stdout;
    let folder = moved.path().join("elsewhere/skills");
    assert!(said.starts_with(&format!("Target {}\n", folder.display())));
    assert!(folder.join("pdf/SKILL.md").is_file());
}

#[test]
fn the_table_marks_what_is_set_up_and_survives_a_file_in_the_way() {
    let home = Home::new();
    make(&home, ".codex");
    home.write(".roo", "");
    let said = ok(&home, "targets");
    let row = |name: &str| {
        let mut rows = said.stdout.lines().map(|it| it.split_whitespace());
        let row = rows.find(|words| words.clone().next() == Some(name));
        Vec::from_iter(row.unwrap()).join(" ")
    };
    let root = home.path().display();
    assert_eq!(row("codex"), format!("codex set up {root}/.agents/skills"));
    assert_eq!(row("zed"), format!("zed {root}/.agents/skills"));
    assert_eq!(row("roo"), "roo -");
    assert!(said.stderr.contains("skills go to `codex`"));
}
