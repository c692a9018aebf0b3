//! A user service that runs `sync --user --watch`. Only files are written; nothing is started.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use crate::{printer::Printer, project::files, text::shell_word};

const ARGUMENTS: [&str; 3] = ["sync", "--user", "--watch"];
const UNIT: &str = "skillyard-sync.service";
const LABEL: &str = "skillyard.sync";
/// What moves the files that a sync reads and writes. No secret is among them.
const INHERITED: [&str; 6] = [
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "OPENAI4S_DATA_DIR",
];
const IS_LAUNCHD: bool = cfg!(target_os = "macos");

pub(super) fn add(program: &str, printer: &Printer) -> Result<()> {
    ensure!(
        cfg!(unix),
        "a service needs systemd or launchd; use `--keep hook`"
    );
    let inherited = INHERITED.map(|name| Some((name, std::env::var(name).ok()?)));
    let (path, variables) = (path()?, Vec::from_iter(inherited.into_iter().flatten()));
    let start = if IS_LAUNCHD {
        files::replace_own(&path, &plist(program, &variables))?;
        format!("launchctl load {}", shell_word(path.display()))
    } else {
        files::replace_own(&path, &unit(program, &variables))?;
        format!("systemctl --user enable --now {UNIT}")
    };
    printer.status("Service", path.display());
    printer.remedy(format_args!("Start it with `{start}`"));
    Ok(())
}

/// The file, if there was one.
pub(super) fn remove(printer: &Printer) -> Result<Option<PathBuf>> {
    let path = path()?;
    if !path.exists() {
        return Ok(None);
    }
    fs_err::remove_file(&path)?;
    let enabled = path.with_file_name("default.target.wants").join(UNIT);
    if enabled.is_symlink() {
        fs_err::remove_file(enabled)?;
    }
    printer.remedy(match IS_LAUNCHD {
        true => format!("If it is running, stop it with `launchctl remove {LABEL}`"),
        false => format!("If it is running, stop it with `systemctl --user stop {UNIT}`"),
    });
    Ok(Some(path))
}

fn path() -> Result<PathBuf> {
    let (base, inner) = match IS_LAUNCHD {
        true => (
            dirs::home_dir(),
            format!("Library/LaunchAgents/{LABEL}.plist"),
        ),
        false => (dirs::config_dir(), format!("systemd/user/{UNIT}")),
    };
    Ok(base
        .context("there is no home folder")?
        .join(Path::new(&inner)))
}

fn unit(program: &str, variables: &[(&str, String)]) -> String {
    let quoted = |text: &str| {
        let text = text.replace('\\', r"\\").replace('"', "\\\"");
        format!("\"{}\"", text.replace('\n', r"\n").replace('%', "%%"))
    };
    let line =
        |(name, value): &(_, _)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    format!(
        "[Unit]\nDescription=Keep agents' skills current\n\n\
         [Service]\nExecStart={} {}\n{}Restart=on-failure\nRestartSec=60\n\n\
         [Install]\nWantedBy=default.target\n",
        quoted(program),
        ARGUMENTS.join(" "),
        variables.iter().map(line).collect::<String>(),
    )
}

fn plist(program: &str, variables: &[(&str, String)]) -> String {
    let string = |text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!("<string>{}</string>", text.replace('>', "&gt;"))
    };
    let arguments: String = [program].into_iter().chain(ARGUMENTS).map(string).collect();
    let pair = |(name, value): &(_, String)| format!("<key>{name}</key>{}", string(value));
    let variables: String = variables.iter().map(pair).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key><dict>{variables}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>60</integer>
</dict>
</plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_argument() {
        let program = "/a b/100%/<&>/skillyard";
        let variables = [("CODEX_HOME", "/\"x\"\n".to_owned())];
        let unit = unit(program, &variables);
        assert!(unit.contains(r#"ExecStart="/a b/100%%/<&>/skillyard" sync --user --watch"#));
        assert!(unit.contains(r#"Environment="CODEX_HOME=/\"x\"\n""#));
        let expected = "<string>/a b/100%/&lt;&amp;&gt;/skillyard</string><string>sync</string>";
        assert!(plist(program, &variables).contains(expected));
    }
}
