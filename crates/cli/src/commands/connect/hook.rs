//! Claude Code's `SessionStart` hook, among the user's other settings.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstNode, CstRootNode},
    json,
};

use crate::{project::files, text::shell_word};

/// After the program's path, which may have moved since.
const ARGUMENTS: &str = " sync --user --hook";
const TIMEOUT_SECONDS: u32 = 10;
const EVENT: &str = "SessionStart";

pub(super) fn add(program: &str) -> Result<PathBuf> {
    let path = settings_path()?;
    let settings = read(&path)?;
    let groups = (settings.object_value_or_create())
        .and_then(|root| root.object_value_or_create("hooks"))
        .and_then(|hooks| hooks.array_value_or_create(EVENT))
        .with_context(|| not_understood(&path))?;
    take_out(&groups);
    let command = shell_word(program) + ARGUMENTS;
    groups.append(json!({
        "matcher": "startup|resume",
        "hooks": [{ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS }],
    }));
    files::replace_own(&path, &settings.to_string())?;
    Ok(path)
}

/// The file, if it had our hook.
pub(super) fn remove() -> Result<Option<PathBuf>> {
    let path = settings_path()?;
    let settings = read(&path)?;
    let hooks = settings
        .object_value()
        .and_then(|it| it.object_value("hooks"));
    let groups = hooks.as_ref().and_then(|hooks| hooks.array_value(EVENT));
    let Some((hooks, groups)) = hooks.zip(groups.filter(take_out)) else {
        return Ok(None);
    };
    if groups.elements().is_empty() {
        groups.remove();
    }
    if hooks.properties().is_empty() {
        hooks.remove();
    }
    files::replace_own(&path, &settings.to_string())?;
    Ok(Some(path))
}

/// Whether ours was there. A group goes only if it held nothing else.
fn take_out(groups: &CstArray) -> bool {
    let mut found = false;
    for group in groups.elements() {
        let hooks = group.as_object().and_then(|it| it.array_value("hooks"));
        let hooks = hooks.map(|it| it.elements()).unwrap_or_default();
        let (ours, others): (Vec<_>, _) = hooks.into_iter().partition(is_ours);
        found |= !ours.is_empty();
        match (ours.is_empty(), others.is_empty()) {
            (false, true) => group.remove(),
            _ => ours.into_iter().for_each(CstNode::remove),
        }
    }
    found
}

/// One that runs anything more is the user's own.
fn is_ours(hook: &CstNode) -> bool {
    let words = || {
        let command = hook.as_object()?.get("command")?.value()?;
        let command = command.as_string_lit()?.decoded_value().ok()?;
        shlex::split(command.strip_suffix(ARGUMENTS)?)
    };
    words().is_some_and(|words| words.len() == 1 && Path::new(&words[0]).is_absolute())
}

fn settings_path() -> Result<PathBuf> {
    let named = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|it| !it.is_empty());
    let folder = (named.map(PathBuf::from)).or_else(|| Some(dirs::home_dir()?.join(".claude")));
    Ok(folder
        .context("there is no home folder")?
        .join("settings.json"))
}

/// As a tree that keeps every byte that is not edited.
fn read(path: &Path) -> Result<CstRootNode> {
    let text = files::read(path)?.unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}');
    // The tree's own parser takes more than Claude Code does.
    if !text.trim().is_empty() {
        serde_json::from_str::<serde::de::IgnoredAny>(text)
            .with_context(|| not_understood(path))?;
    }
    CstRootNode::parse(text, &ParseOptions::default()).with_context(|| not_understood(path))
}

fn not_understood(path: &Path) -> String {
    format!(
        "`{}` is not as expected, and was left alone",
        path.display()
    )
}
