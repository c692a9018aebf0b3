//! The README and the tutorial, followed in an empty home folder.

use serde_json::json;

use super::{page::Page, reader::Reader};
use crate::support::{Home, Process, column, eventually, tree};

const AGENTS: [&str; 2] = [".claude/skills/tide-table", ".agents/skills/tide-table"];

/// Starts the server as the README does, and gives the README's other `skillyard` commands.
fn start() -> (Reader<'static>, Process, Vec<String>) {
    let reader = Reader::at(Home::new());
    let mut lines = Page::at("README.md").shell_lines(|heading| heading == "Skillyard");
    lines.retain(|line| line.starts_with("skillyard "));
    let serve = format!("exec {}", lines.remove(0));
    let mut serve = reader.home.inside("sh", &["-c", &serve]);
    serve.env("SKILLYARD_LISTEN", "127.0.0.1:0");
    let server = Process::spawn(&reader.home, serve);
    (reader, server, lines)
}

#[track_caller]
fn step(reader: &Reader, heading: &str) -> String {
    reader.type_in(&Page::at("docs/tutorial.md").shell_lines(|it| it == heading))
}

#[test]
fn the_readme_publishes_installs_and_opens_the_catalog() {
    let (reader, server, lines) = start();
    let home = &reader.home;
    assert!(reader.type_in(&lines).contains("example_stats"));

    assert_eq!(home.ok(&["show", "my-skill", "--json"]).json()["number"], 1);
    assert_eq!(
        tree(&home.path().join(".claude/skills/my-skill")),
        tree(&home.path().join("my-skill"))
    );
    eventually("a browser opened the catalog", || {
        std::fs::read_to_string(home.path().join("browsed"))
            .is_ok_and(|address| address.starts_with(&server.url))
    });
}

#[test]
fn the_tutorial_approves_a_change_and_takes_it_back_from_two_agents() {
    let (mut reader, _server, _) = start();
    reader.ask("ID", &["proposal", "list"], "/proposals/0/id");
    let home = &reader.home;
    let folder = || tree(&home.path().join("tide-table"));
    let installed = || AGENTS.map(|path| tree(&home.path().join(path)));

    step(&reader, "Publish a skill");
    step(&reader, "Install it for two agents");
    let first = folder();
    assert_eq!(installed(), [first.clone(), first.clone()]);

    let printed = step(&reader, "Approve a change");
    assert!(printed.contains("+def spread"), "{printed}");
    let all = home.ok(&["proposal", "list", "--all", "--json"]).json();
    assert_eq!(column(&all["proposals"], "state"), json!(["approved"]));
    assert_ne!(folder(), first);
    assert_eq!(installed(), [folder(), folder()]);

    assert!(step(&reader, "Roll back").contains("Installed copies follow"));
    assert_eq!(installed(), [first.clone(), first]);

    step(&reader, "Tidy up");
    assert!(AGENTS.iter().all(|it| !home.path().join(it).exists()));
}

#[test]
fn a_step_that_is_left_out_leads_to_a_hint() {
    let (reader, _server, _) = start();
    let home = &reader.home;
    assert!(home.ok(&["--help"]).stdout.contains("First steps"));
    assert!(!home.ok(&["list"]).stderr.contains("--project"));
    step(&reader, "Publish a skill");
    assert!(home.ok(&["list"]).stderr.contains("yours: lab"));
    home.refused(&["job", "run", "--", "true"], &["skillyard provider set"]);
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn the_tutorial_runs_a_job_as_it_is_followed_from_end_to_end() {
    let (mut reader, _server, _) = start();
    reader.ask("ID", &["proposal", "list"], "/proposals/0/id");
    reader.type_in(&Page::at("docs/tutorial.md").shell_lines(|_| true));
    assert_eq!(reader.home.read("results/mean.txt"), "3.0\n");
}
