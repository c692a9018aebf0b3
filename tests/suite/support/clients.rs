//! Other people's programs, run on a [`Home`] with their telemetry and updates off.

use std::process::Command;

use super::{Home, Outcome, program, provided};

const QUIET: [(&str, &str); 9] = [
    ("DO_NOT_TRACK", "1"),
    ("DISABLE_TELEMETRY", "1"),
    ("DISABLE_ERROR_REPORTING", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
    ("CLAWHUB_DISABLE_TELEMETRY", "1"),
    ("GEMINI_TELEMETRY_ENABLED", "false"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
const CODEX: &str = "check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
";
const GEMINI: &str = r#"{"privacy": {"usageStatisticsEnabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}"#;

impl Home {
    /// `git`, or a program of `scripts/with-agent-clients`. Our own is on its `PATH` as `skillyard`.
    pub fn client_command(&self, name: &str, args: &[&str]) -> Command {
        let settings = match name {
            "codex" => Some((".codex/config.toml", CODEX)),
            "gemini" => Some((".gemini/settings.json", GEMINI)),
            _ => None,
        };
        if let Some((path, text)) = settings.filter(|(path, _)| !self.path().join(path).exists()) {
            self.write(path, text);
        }
        let own = self.path().join(".bin");
        if std::fs::create_dir(&own).is_ok() {
            std::os::unix::fs::symlink(program("skillyard"), own.join("skillyard")).unwrap();
        }
        let mut path = format!("{}:{}", own.display(), provided("PATH"));
        if name != "git" {
            path = format!("{}:{path}", provided("SKILLYARD_TEST_AGENT_CLIENTS"));
        }
        let mut command = self.inside(name, args);
        command.envs(QUIET).env("PATH", path);
        command
    }

    /// Runs a client's command that must succeed.
    #[track_caller]
    pub fn client(&self, name: &str, args: &[&str]) -> Outcome {
        let outcome = Outcome::of(&mut self.client_command(name, args));
        assert_eq!(outcome.code, 0, "{name} {args:?}\n{outcome:#?}");
        outcome
    }
}
