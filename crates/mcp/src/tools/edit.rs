//! Proposing a change to one file. Only what differs from the live version travels.

use std::collections::BTreeMap;

use bytes::Bytes;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use skillyard_api::{Amends, Decide, Detail, Problem, Push, PushItem, Ruling, code};
use skillyard_domain::{Change, QualifiedName, VersionRef};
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

/// Of the edits that race for one proposal, one wins each round.
const MAX_ROUNDS: usize = 64;

pub(super) async fn edit(session: Session, edit: Edit) -> Result<String> {
    if let Some(key) = edit.unknown.keys().next() {
        return Err(Error::refused(format_args!("unknown field `{key}`")));
    }
    for _ in 1..MAX_ROUNDS {
        match attempt(&session, &edit).await {
            Err(Error::Registry(error)) if error.problem().is_some_and(is_overtaken) => {}
            done => return done,
        }
    }
    attempt(&session, &edit).await
}

fn is_overtaken(problem: &Problem) -> bool {
    let causes = problem.refused.iter().map(|it| &it.code);
    causes
        .chain([&problem.code])
        .any(|it| it == code::PROPOSAL_CHANGED)
}

async fn attempt(session: &Session, edit: &Edit) -> Result<String> {
    let (client, name) = (&session.client, edit.named.qualified(session)?);
    let path: SkillPath = parse(edit.path.trim_start_matches("./"))?;
    let creates = path.as_str() == DOCUMENT && edit.old_string.is_none();
    let (live, absence) = match live(session, &name).await {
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

    // A new proposal takes the place of this one, so an edit that did not build on it would lose it.
    let open = client
        .own_proposals(&client.whoami().await?, &scope, &name, false)
        .await?
        .pop();
    let base = match open.as_ref().map(|it| &it.change) {
        Some(&(Change::Publish { version_id, .. } | Change::Activate { version_id })) => Some(
            client
                .detail(&scope, &name, Some(&VersionRef::Id(version_id)))
                .await?,
        ),
        _ => live.clone(),
    };
    if let Some(absence) = absence.filter(|_| base.is_none() && !creates) {
        return Err(absence);
    }
    let (files, blobs) = edited(session, edit, path, base.as_ref(), live.as_ref()).await?;
    let item = PushItem {
        name,
        files,
        collection,
        expected_generation,
        git: None,
    };
    let proposal_id = open.map(|it| it.id);
    let terms = Push {
        propose: true,
        amends: Some(Amends {
            proposal_id: proposal_id.clone(),
        }),
        ..Push::default()
    };
    let outcome = client.push_one(&scope, item, blobs, terms).await?;
    let is_undone =
        outcome.proposal_id.is_none() && base.map(|it| it.files) != live.map(|it| it.files);
    if let Some(id) = proposal_id.filter(|_| is_undone) {
        let withdrawal = Decide {
            ruling: Ruling::Withdraw,
            ids: vec![parse(&id)?],
            comment: None,
        };
        client.decide(&withdrawal).await?;
    }
    Ok(report(&scope, &outcome))
}

/// The manifest of `base` after the edit, and those of its blobs that the live version lacks.
async fn edited(
    session: &Session,
    edit: &Edit,
    path: SkillPath,
    base: Option<&Detail>,
    live: Option<&Detail>,
) -> Result<(Manifest, BTreeMap<Digest, Bytes>)> {
    let before = base.and_then(|base| base.files.get(path.as_str()));
    let text = match (&edit.old_string, base.zip(before)) {
        (None, _) => edit.content.clone(),
        (Some(old), Some((base, file))) => {
            replace(&session.bytes(base, file).await?, old, &edit.content)?
        }
        (Some(_), None) => return Err(Error::refused(format_args!("there is no file `{path}`"))),
    };
    let (sha256, size) = (Digest::of(text.as_bytes()), text.len() as u64);
    let (mut files, mut blobs) = (Vec::new(), BTreeMap::from([(sha256, text.into())]));
    if let Some(base) = base {
        for file in base.files.files().iter().filter(|file| file.path != path) {
            if live.and_then(|live| live.files.get(file.path.as_str())) != Some(file) {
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
    Ok((Manifest::new(files).map_err(Error::refused)?, blobs))
}

async fn live(session: &Session, name: &QualifiedName) -> Result<Detail> {
    match &name.scope {
        Some(scope) => Ok(session.client.detail(scope, &name.name, None).await?),
        None => session.skill(name).await,
    }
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
