//! Proposing a change to one file. Only what differs from the live version travels.

use std::collections::BTreeMap;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use skillyard_api::{BlobRef, Detail, ProposalFilter, Push, PushItem};
use skillyard_domain::{Change, ItemName, QualifiedName, Scope, TokenKind, VersionRef};
use skillyard_skill::{DOCUMENT, Digest, FileEntry, Manifest, SkillPath};

use super::{
    parse,
    versions::{Named, proposable, report},
};
use crate::{Error, Result, Session};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Edit {
    #[serde(flatten)]
    named: Named,
    /// Within the skill, such as SKILL.md.
    path: String,
    /// The whole file or, with `old_string`, what takes its place.
    content: String,
    /// Text that occurs exactly once in the file.
    old_string: Option<String>,
    /// A misspelt `old_string` must not replace the whole file.
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

pub(super) async fn edit(session: Session, edit: Edit) -> Result<String> {
    if let Some(key) = edit.unknown.keys().next() {
        return Err(Error::refused(format_args!("unknown field `{key}`")));
    }
    let name = edit.named.qualified(&session)?;
    let path: SkillPath = parse(edit.path.trim_start_matches("./"))?;
    let creates = path.as_str() == DOCUMENT && edit.old_string.is_none();
    let (live, absence) = match live(&session, &name).await {
        Err(error) if error.is_absence() => (None, Some(error)),
        live => (Some(live?), None),
    };
    let (scope, name, collection, expected_generation) = match live.clone().map(|it| it.summary) {
        Some(live) => (live.scope, live.name, live.collection, live.generation),
        None => (
            name.scope.unwrap_or_else(|| session.home()),
            name.name,
            None,
            0,
        ),
    };
    proposable(&scope)?;
    let base = proposed(&session, &scope, &name).await?.or(live.clone());
    if let Some(absence) = absence.filter(|_| base.is_none() && !creates) {
        return Err(absence);
    }
    let before = base.as_ref().and_then(|base| base.files.get(path.as_str()));
    let text = match (&edit.old_string, base.as_ref().zip(before)) {
        (None, _) => edit.content,
        (Some(old), Some((base, file))) => {
            replace(&session.bytes(base, file).await?, old, &edit.content)?
        }
        (Some(_), None) => return Err(Error::refused(format_args!("there is no file `{path}`"))),
    };

    let (sha256, size) = (Digest::of(text.as_bytes()), text.len() as u64);
    let (mut files, mut blobs) = (Vec::new(), BTreeMap::from([(sha256, text.into())]));
    let is_live = |file: &FileEntry| {
        let same = live
            .as_ref()
            .and_then(|live| live.files.get(file.path.as_str()));
        same.is_some_and(|same| same.sha256 == file.sha256)
    };
    if let Some(base) = &base {
        for file in base.files.files().iter().filter(|file| file.path != path) {
            if !is_live(file) {
                blobs.insert(file.sha256, session.bytes(base, file).await?);
            }
            files.push(file.clone());
        }
    }
    let executable = before.is_some_and(|file| file.executable);
    files.push(FileEntry {
        path,
        sha256,
        size,
        executable,
    });
    let files = Manifest::new(files).map_err(Error::refused)?;

    let sent = blobs.iter().map(|(&sha256, bytes)| BlobRef {
        sha256,
        size: bytes.len() as u64,
    });
    let push = Push {
        items: vec![PushItem {
            name,
            files,
            collection,
            expected_generation,
            git: None,
        }],
        blobs: sent.collect(),
        propose: true,
        ..Push::default()
    };
    let pushed = session
        .client
        .push(&scope, &push, blobs.into_values().collect(), |_| ())
        .await?;
    let outcome = pushed.results.first();
    let outcome = outcome.ok_or_else(|| Error::refused("the registry reported no result"))?;
    Ok(report(&scope, outcome))
}

async fn live(session: &Session, name: &QualifiedName) -> Result<Detail> {
    match &name.scope {
        Some(scope) => Ok(session.client.detail(scope, &name.name, None).await?),
        None => session.skill(name).await,
    }
}

/// The version in the caller's open proposal. A new proposal takes the place of that one, so an edit
/// that did not build on it would lose it.
async fn proposed(session: &Session, scope: &Scope, name: &ItemName) -> Result<Option<Detail>> {
    let client = &session.client;
    let filter = ProposalFilter {
        scope: Some(scope.clone()),
        ..ProposalFilter::default()
    };
    let mut open = client.proposals(&filter).await?.proposals;
    open.retain(|it| it.name.key() == name.key() && it.author_kind == TokenKind::Agent);
    if open.is_empty() {
        return Ok(None);
    }
    let user = client.whoami().await?.user;
    let mut own = open.into_iter().filter(|it| it.author == user);
    let Some(version_id) = own.find_map(|it| match it.change {
        Change::Publish { version_id, .. } | Change::Activate { version_id } => Some(version_id),
        _ => None,
    }) else {
        return Ok(None);
    };
    Ok(Some(
        client
            .detail(scope, name, Some(&VersionRef::Id(version_id)))
            .await?,
    ))
}

fn replace(bytes: &[u8], old: &str, new: &str) -> Result<String> {
    let text = str::from_utf8(bytes).map_err(|_| Error::refused("the file is not UTF-8 text"))?;
    match text.matches(old).count() {
        1 => Ok(text.replacen(old, new, 1)),
        count => Err(Error::refused(format_args!(
            "`old_string` must occur once in the file, and occurs {count} times"
        ))),
    }
}
