//! Other people's clients, adding a repository and updating from it.

use super::*;
use crate::support::{BASE, LAB, Outcome, Server, document, provided, sha256, tree};

const MARKETPLACE: &str = "skillyard-project-lab";
const PLUGIN: &str = "project-lab@skillyard-project-lab";

/// Runs the lines that setting up printed for a client, as a shell reads them.
fn run_printed(home: &Home, printed: &Value, client: &str) {
    let mut clients = printed["clients"].as_array().unwrap().iter();
    let client = clients.find(|it| it["client"] == client).unwrap();
    for line in client["commands"].as_array().unwrap() {
        home.client("sh", &["-c", line.as_str().unwrap()]);
    }
}

fn holds(home: &Home, folder: &str, body: &str) -> bool {
    let wanted = sha256(document("tides", body));
    let files = tree(&home.path().join(folder));
    files.values().any(|(hash, _)| *hash == wanted)
}

fn adds_and_updates(folder: &str, add: impl Fn(&Home, &Api, &Value), update: impl Fn(&Home)) {
    let server = Server::start();
    server.admin.publish("tides", "High.");
    let (home, printed) = machine(&server.admin);
    add(&home, &server.admin, &printed);
    assert!(holds(&home, folder, "High."));
    assert!(server.admin.put_recipe("tides", "Low.", json!({})).status < 300);
    update(&home);
    assert!(holds(&home, folder, "Low."));
}

#[test]
#[ignore = "needs the agents' clients"]
fn claude_code_adds_and_updates() {
    adds_and_updates(
        ".claude/plugins/cache",
        |home, _, printed| run_printed(home, printed, "Claude Code"),
        |home| {
            home.client("claude", &["plugin", "marketplace", "update", MARKETPLACE]);
            home.client("claude", &["plugin", "update", PLUGIN]);
        },
    );
}

#[test]
#[ignore = "needs the agents' clients"]
fn claude_code_takes_a_project_whose_name_it_reserves() {
    let server = Server::start();
    let (api, id) = (&server.admin, "claude_official.v2");
    api.post("/api/v1/projects", json!({ "id": id }))
        .expect(201);
    let files = json!({ "files": { "SKILL.md": document("tides", "High.") } });
    api.put(&format!("{}/tides", BASE.replace("lab", id)), files)
        .expect(201);
    let (home, scope) = (api.home(), format!("project:{id}"));
    let printed = home.ok(&["git-credential", "setup", "--scope", &scope, "--json"]);
    run_printed(&home, &printed.json(), "Claude Code");
    assert!(holds(&home, ".claude/plugins/cache", "High."));
}

#[test]
#[ignore = "needs the agents' clients"]
fn codex_adds_and_updates() {
    adds_and_updates(
        ".codex/plugins/cache",
        |home, _, printed| {
            // This writes the settings that keep it quiet.
            home.client("codex", &["--version"]);
            run_printed(home, printed, "Codex");
        },
        |home| drop(home.client("codex", &["plugin", "marketplace", "upgrade"])),
    );
}

#[test]
#[ignore = "needs the agents' clients"]
fn gemini_cli_adds_and_updates() {
    let gemini = |home: &Home, args: &[&str]| {
        let agreement = std::fs::File::open(home.write("yes", "y\n")).unwrap();
        let mut command = home.client_command("gemini", args);
        let command = command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        let outcome = Outcome::of(command.stdin(agreement));
        assert_eq!(outcome.code, 0, "{outcome:#?}");
    };
    adds_and_updates(
        ".gemini/extensions",
        |home, api, _| {
            home.write(
                ".netrc",
                format!("machine 127.0.0.1 login x password {}\n", api.token),
            );
            gemini(home, &["extensions", "install", &url(api), "--consent"]);
        },
        |home| gemini(home, &["extensions", "update", MARKETPLACE]),
    );
}

#[test]
#[ignore = "needs the agents' clients and the corpus"]
fn skills_installs_the_whole_corpus() {
    let server = Server::start();
    let (home, _) = machine(&server.admin);
    home.ok(&["push", &provided("SKILLYARD_TEST_CORPUS"), "--scope", LAB]);
    let url = url(&server.admin);
    home.client(
        "skills",
        &["add", &url, "--skill", "*", "-a", "claude-code", "-y"],
    );
    let installed = home.path().join(".claude/skills").read_dir().unwrap();
    let whole = installed.filter(|it| it.as_ref().unwrap().path().join("SKILL.md").exists());
    assert_eq!(whole.count(), 611);
    assert!(!home.read("skills-lock.json").contains(&server.admin.token));
}
