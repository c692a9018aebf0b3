//! `skillyard connect`

use std::{fs, net::TcpListener};

use serde_json::{Value, json};

use super::{proxy::Proxy, revise};
use crate::support::{Home, Outcome, Server};

const SETTINGS: &str = ".claude/settings.json";
const PDF: &str = ".claude/skills/pdf/SKILL.md";
const UNIT: &str = ".config/systemd/user/skillyard-sync.service";

fn settings(home: &Home) -> Value {
    serde_json::from_str(&home.read(SETTINGS)).unwrap()
}

fn connected(server: &Server, keep: &str) -> Home {
    let (home, admin) = (Home::new(), &server.admin);
    admin.publish("pdf", "One.");
    home.ok(&[
        "connect",
        &admin.url,
        "--token",
        &admin.token,
        "--target",
        "claude",
        "--keep",
        keep,
    ]);
    home
}

#[test]
fn a_newcomer_gets_the_skills_and_a_hook_that_never_fails() {
    let server = Server::start();
    let (admin, proxy) = (&server.admin, Proxy::to(&server.admin.url));
    let (mia, home) = (admin.user("mia", Some("viewer")), Home::new());
    admin.publish("pdf", "One.");
    let own = json!({ "model": "x", "hooks": { "SessionStart": [{ "hooks": [{ "type": "command", "command": "true" }] }] } });
    home.write(SETTINGS, own.to_string());
    let first = home.ok(&[
        "connect", &proxy.url, "--token", &mia.token, "--keep", "hook", "--json",
    ]);
    assert_eq!(first.json()["skills"][0]["name"], "pdf");
    home.ok(&["connect", &proxy.url, "--keep", "hook"]);
    let groups = settings(&home)["hooks"]["SessionStart"].clone();
    assert_eq!(groups.as_array().unwrap().len(), 2);

    let command = groups[1]["hooks"][0]["command"].as_str().unwrap();
    let start = || {
        let outcome = Outcome::of(&mut home.inside("sh", &["-c", command]));
        assert_eq!((outcome.code, outcome.stdout.as_str()), (0, ""));
    };
    revise(admin, "pdf", "Two.");
    super::eventually(|| {
        start();
        home.read(PDF).contains("Two.")
    });
    proxy.cut_after(Some(0));
    start();

    home.ok(&["connect", "--undo"]);
    assert_eq!(settings(&home), own);
}

#[test]
fn a_hook_gives_up_on_a_registry_that_never_answers() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let home = Home::new()
        .with_env("SKILLYARD_URL", &url)
        .with_env("SKILLYARD_TOKEN", "x");
    home.write(super::MANIFEST, super::SUBSCRIBED);
    assert!(home.ok(&["sync", "--hook"]).stderr.contains("too long"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_service_is_written_and_removed_and_broken_settings_are_left_alone() {
    let server = Server::start();
    let home = connected(&server, "service");
    assert!(home.read(UNIT).contains("\" sync --user --watch\n"));
    if let Ok(output) = home
        .inside("systemd-analyze", &["verify", "--man=no", UNIT])
        .output()
    {
        assert!(output.status.success(), "{output:?}");
    }
    home.ok(&["connect", "--undo"]);
    assert!(!fs::exists(home.path().join(UNIT)).unwrap());

    home.write(SETTINGS, "{ broken");
    home.refused(&["connect", "--keep", "hook"], &["left alone"]);
    assert_eq!(home.read(SETTINGS), "{ broken");
}

#[test]
#[ignore = "needs the agent clients"]
fn claude_code_runs_the_hook() {
    let server = Server::start();
    let home = connected(&server, "hook").with_env("ANTHROPIC_BASE_URL", &server.admin.url);
    revise(&server.admin, "pdf", "Two.");
    home.client("claude", &["--init-only"]);
    assert!(home.read(PDF).contains("Two."));
}

#[test]
fn the_users_own_settings_and_hooks_keep_every_byte() {
    let server = Server::start();
    let (admin, home) = (&server.admin, Home::new());
    let connect = [
        "connect",
        &admin.url,
        "--token",
        &admin.token,
        "--keep",
        "hook",
    ];
    home.write(".codex/config.toml", "");
    home.refused(&connect, &["Claude Code", "--keep service"]);
    assert!(!home.path().join(".claude").exists());

    let own = r#"{
	"z": 12345678901234567890123,
	"hooks": {
		"SessionStart": [
			{"hooks": [{"command": "/bin/vpn && skillyard sync --user --hook"}]}
		]
	}
}
"#;
    home.write(SETTINGS, own);
    home.ok(&connect);
    assert!(settings(&home)["hooks"]["SessionStart"][1].is_object());
    home.ok(&["connect", "--undo"]);
    assert_eq!(home.read(SETTINGS), own);
}
