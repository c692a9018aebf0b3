//! Telling a registry what this machine holds from it.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use skillyard_api::{FolderReport, MachineReport, Recalled};
use skillyard_installer::Contact;
use skillyard_skill::Digest;
use tokio::time::timeout;

use super::state::State;
use crate::context::{Context, parse_address};

const REPEAT_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// The command's own work is done by then, and a later run makes up for a lost report.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn is_on() -> bool {
    let setting = std::env::var("SKILLYARD_INVENTORY").unwrap_or_default();
    !["off", "0", "false", "no"].contains(&setting.to_lowercase().as_str())
}

/// Reports if that is due, or in any case if `insists`. Gives what it holds that is recalled.
pub(super) async fn send(
    ctx: &Context,
    contact: &Contact,
    state: &mut State,
    insists: bool,
) -> Result<Vec<Recalled>> {
    let Some(machine) = &state.machine else {
        return Ok(Vec::new());
    };
    let home = dirs::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    let folders = state.folders.iter().map(|it| FolderReport {
        folder: folder_label(&it.dir, home.as_deref()),
        skills: it.skills.clone(),
    });
    let report = MachineReport {
        tenant: contact.tenant.clone(),
        host: label(&whoami::hostname().unwrap_or_default()),
        folders: folders.collect(),
    };
    let digest = Digest::of(&serde_json::to_vec(&report)?);
    let is_told = state.reported.is_some_and(|(told, at)| {
        let is_recent = at.elapsed().is_ok_and(|age| age < REPEAT_AFTER);
        told == digest && (report.folders.is_empty() || (is_recent && !insists))
    });
    if is_told {
        return Ok(Vec::new());
    }
    // A report may arrive although its answer does not.
    state.reported = None;
    let client = ctx.client_for(parse_address(&contact.address)?)?;
    let answer = timeout(PATIENCE, client.report(machine, &report)).await??;
    state.reported = Some((digest, SystemTime::now()));
    Ok(answer.recalled)
}

fn folder_label(dir: &Path, home: Option<&Path>) -> String {
    let inner = home.and_then(|home| dir.strip_prefix(home).ok());
    let shown = inner.map_or_else(|| dir.to_owned(), |inner| Path::new("~").join(inner));
    label(&shown.to_string_lossy())
}

fn label(text: &str) -> String {
    let plain = text
        .chars()
        .map(|it| if it.is_control() { '?' } else { it });
    plain.take(MachineReport::MAX_LABEL_CHARS).collect()
}
