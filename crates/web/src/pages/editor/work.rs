//! What the editor holds, and the exact bytes that it stands for.

use actix_web::web::Payload;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use skillyard_background as background;
use skillyard_domain::{ItemName, Scope, VersionRef};
use skillyard_skill::{
    FileEntry, Limits, Manifest, Package, VersionId,
    intake::{self, Found, Options, Report},
};

use super::line_ends;
use crate::{
    error::{Result, invalid},
    fields,
    visit::Visit,
};

/// Names a new skill whose recipe declares no name.
pub(super) const UNNAMED: &str = "my-skill";
const FETCHES_AT_ONCE: usize = 8;

#[derive(Serialize, Deserialize)]
pub(super) struct Work {
    pub scope: Scope,
    /// None for a new skill.
    pub basis: Option<Basis>,
    pub files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Basis {
    pub name: ItemName,
    /// Of the skill's page, for the script.
    pub url: String,
    /// The version that the work started from.
    pub version: VersionId,
    /// What was live then, and at which generation.
    pub live: Option<VersionId>,
    pub generation: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct File {
    pub path: String,
    pub executable: bool,
    /// It starts as the basis has it, so a browser never handles bytes that nobody touched.
    pub stored: bool,
    /// Or as these bytes, in base64.
    pub data: Option<String>,
    /// What a person made of that in a text area.
    pub text: Option<String>,
}

impl File {
    pub fn stored(entry: &FileEntry) -> Self {
        Self {
            path: entry.path.to_string(),
            executable: entry.executable,
            stored: true,
            ..Self::default()
        }
    }

    pub fn given(path: impl ToString, bytes: &[u8], executable: bool) -> Self {
        Self {
            path: path.to_string(),
            executable,
            data: Some(BASE64_STANDARD.encode(bytes)),
            ..Self::default()
        }
    }

    pub fn resolve(self, basis: Option<&Package>) -> Result<(String, Bytes, bool)> {
        let start = match (&self.data, self.stored) {
            (Some(data), _) => BASE64_STANDARD.decode(data).map_err(invalid)?.into(),
            (None, true) => (basis.and_then(|it| it.file(&self.path)).cloned())
                .ok_or_else(|| invalid(format_args!("`{}` is not a stored file", self.path)))?,
            (None, false) => Bytes::new(),
        };
        let bytes = match &self.text {
            Some(text) => line_ends::restore(str::from_utf8(&start).map_err(invalid)?, text).into(),
            None => start,
        };
        Ok((self.path, bytes, self.executable))
    }
}

/// The JSON that a script sent, and the rules by which the registry reads skills.
pub(super) async fn receive<T: DeserializeOwned>(
    visit: &Visit,
    payload: Payload,
) -> Result<(T, Options)> {
    let limits: Limits = visit.api.limits().await?;
    // A file may come both as base64 and as text, and an archive may hold clutter.
    let room = limits
        .max_skill_bytes
        .saturating_mul(3)
        .saturating_add(1 << 20);
    let body = fields::receive(payload, room as usize).await?;
    let options = Options {
        limits,
        allow_broken_kernel: true,
        max_archive_bytes: room,
        ..Options::default()
    };
    Ok((serde_json::from_slice(&body).map_err(invalid)?, options))
}

pub(super) async fn fetch(
    visit: &Visit,
    scope: &Scope,
    name: &ItemName,
    id: VersionId,
) -> Result<Package> {
    let version = VersionRef::Id(id);
    let files: Manifest = visit.api.detail(scope, name, Some(&version)).await?.files;
    let contents = stream::iter(files.files())
        .map(|file| visit.api.file(scope, name, Some(&version), &file.path))
        .buffered(FETCHES_AT_ONCE)
        .try_collect()
        .await?;
    Ok(Package::new(files, contents))
}

/// Reads the work as `skillyard push` would read a folder.
pub(super) async fn assemble(
    visit: &Visit,
    scope: &Scope,
    basis: Option<&Basis>,
    files: Vec<File>,
    options: Options,
) -> Result<Found> {
    let stored = match basis.filter(|_| files.iter().any(|file| file.stored)) {
        Some(basis) => Some(fetch(visit, scope, &basis.name, basis.version).await?),
        None => None,
    };
    let known = basis.map(|it| it.name.bare().clone());
    let read = move || {
        let files = files.into_iter().map(|file| file.resolve(stored.as_ref()));
        let files: Vec<_> = files.collect::<Result<_>>()?;
        let paths: Vec<_> = files.iter().map(|(path, ..)| path.clone()).collect();
        let folder = known.as_ref().map_or(UNNAMED, |name| name.as_str());
        let found = the_one(intake::read_files(files, folder, &options))?;
        if let Some(path) = paths.iter().find(|path| found.package.file(path).is_none()) {
            return Err(invalid(format_args!(
                "`{path}` would be left out of the skill; remove it"
            )));
        }
        match (known, &found.inspection.name) {
            (Some(known), declared) if known.portable() != declared.portable() => {
                Err(invalid(format_args!(
                    "the recipe declares the name `{declared}`, but this skill is `{known}`"
                )))
            }
            _ => Ok(found),
        }
    };
    background::run(read).await?
}

pub(super) fn the_one(mut report: Report) -> Result<Found> {
    if !report.refused.is_empty() {
        return Err(report.refused.swap_remove(0).into());
    }
    match (
        report.skills.pop(),
        report.skills.len() + report.collections.len(),
    ) {
        (Some(found), 0) => Ok(found),
        (None, _) => Err(invalid("a skill needs a `SKILL.md`")),
        _ => Err(invalid(
            "that holds several skills; `skillyard push` sends them all at once",
        )),
    }
}
