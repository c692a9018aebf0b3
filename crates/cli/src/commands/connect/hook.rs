//! Claude Code's `SessionStart` hook, among the user's other settings.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use crate::{project::files, text::shell_word};

/// How our hook is told from the user's own, wherever the program has moved.
const ARGUMENTS: &str = " sync --user --hook";
const TIMEOUT_SECONDS: u32 = 10;

pub(super) fn add(program: &str) -> Result<PathBuf> {
    let path = settings_path()?;
    let mut settings = read(&path)?.unwrap_or_else(|| json!({}));
    let groups = groups(&mut settings).with_context(|| not_understood(&path))?;
    take_out(groups);
    let command = shell_word(program) + ARGUMENTS;
    groups.push(json!({
        "matcher": "startup|resume",
        "hooks": [{ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS }],
    }));
    write(&path, &settings)?;
    Ok(path)
}

/// The file, if it had our hook.
pub(super) fn remove() -> Result<Option<PathBuf>> {
    let path = settings_path()?;
    let Some(mut settings) = read(&path)? else {
        return Ok(None);
    };
    if !groups(&mut settings).is_some_and(take_out) {
        return Ok(None);
    }
    for (parent, key, empty) in [
        ("/hooks", "SessionStart", json!([])),
        ("", "hooks", json!({})),
    ] {
        if let Some(Value::Object(parent)) = settings.pointer_mut(parent) {
            parent.retain(|name, value| name != key || *value != empty);
        }
    }
    write(&path, &settings)?;
    Ok(Some(path))
}

fn groups(settings: &mut Value) -> Option<&mut Vec<Value>> {
    let hooks = settings
        .as_object_mut()?
        .entry("hooks")
        .or_insert(json!({}));
    let groups = hooks.as_object_mut()?.entry("SessionStart");
    groups.or_insert(json!([])).as_array_mut()
}

/// Whether ours was there. A group goes only if it held nothing else.
fn take_out(groups: &mut Vec<Value>) -> bool {
    let is_ours = |hook: &mut Value| {
        (hook.get("command").and_then(Value::as_str)).is_some_and(|it| it.ends_with(ARGUMENTS))
    };
    let mut found = false;
    groups.retain_mut(|group| {
        let Some(Value::Array(hooks)) = group.get_mut("hooks") else {
            return true;
        };
        let had_ours = hooks.extract_if(.., is_ours).count() > 0;
        found |= had_ours;
        !had_ours || !hooks.is_empty()
    });
    found
}

fn settings_path() -> Result<PathBuf> {
    let named = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|it| !it.is_empty());
    let folder = (named.map(PathBuf::from)).or_else(|| Some(dirs::home_dir()?.join(".claude")));
    Ok(folder
        .context("there is no home folder")?
        .join("settings.json"))
}

fn read(path: &Path) -> Result<Option<Value>> {
    let text = files::read(path)?.unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}').trim();
    let parsed = (!text.is_empty()).then(|| serde_json::from_str(text));
    parsed.transpose().with_context(|| not_understood(path))
}

fn write(path: &Path, settings: &Value) -> Result<()> {
    files::replace_own(path, &format!("{settings:#}\n"))
}

fn not_understood(path: &Path) -> String {
    format!(
        "`{}` is not as expected, and was left alone",
        path.display()
    )
}
