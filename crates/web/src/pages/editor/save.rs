//! Saving the work, and what happens when someone else was quicker.

use std::collections::BTreeMap;

use actix_web::{http::StatusCode, web::Payload};
use askama::Template;
use serde::{Deserialize, Serialize};
use skillyard_api::{Outcome, Push, PushItem, State, Summary, code};
use skillyard_background as background;
use skillyard_domain::{ItemName, Scope, VersionRef};
use skillyard_skill::{Package, VersionId};

use super::{
    merge,
    work::{self, Basis, Work},
};
use crate::{
    error::{Result, found, invalid},
    frame,
    render::diff,
    visit::{Visit, Visitor},
    words::{Amount, Moment, Prose},
};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Intent {
    Draft,
    Propose,
    Publish,
}

#[derive(Deserialize)]
struct Asked {
    #[serde(flatten)]
    work: Work,
    intent: Intent,
}

#[derive(Template)]
#[template(path = "editor/conflict.html")]
struct Conflict<'a> {
    url: &'a str,
    theirs: &'a Summary,
    diff: Option<Vec<diff::File>>,
}

#[derive(Serialize)]
struct Overtaken {
    conflict: String,
    /// The work with their change in it, for when the person asks for that.
    merged: Work,
}

pub(super) async fn save(visit: Visitor, payload: Payload) -> Result {
    let (Asked { work, intent }, options) = work::receive(&visit, payload).await?;
    let Work {
        scope,
        basis,
        files,
    } = work;
    let assembled = work::assemble(&visit, &scope, basis.as_ref(), files, options).await?;
    let (package, name) = (
        assembled.package,
        ItemName::Skill(assembled.inspection.name),
    );
    if let Some(fault) = merge::unresolved(&package).filter(|_| intent != Intent::Draft) {
        return Err(invalid(fault));
    }
    let live = async || {
        Ok::<_, crate::error::Error>(
            found(visit.api.detail(&scope, &name, None).await)?.map(|it| it.summary),
        )
    };
    let before = live().await?;
    let is_gone = before.is_none() && basis.as_ref().is_some_and(|it| it.live.is_some());
    if is_gone && intent != Intent::Draft {
        return Err(invalid(
            "this skill was deleted, renamed or recalled meanwhile; save a draft to keep your text",
        ));
    }
    // With nothing live there is nobody's text to lose.
    let generation = before
        .as_ref()
        .and(basis.as_ref())
        .map_or(0, |it| it.generation);
    let item = PushItem {
        name: name.clone(),
        files: package.manifest().clone(),
        collection: before.and_then(|it| it.collection),
        expected_generation: generation,
        git: None,
    };
    let blobs: BTreeMap<_, _> = package
        .iter()
        .map(|(file, bytes)| (file.sha256, bytes.clone()))
        .collect();
    let terms = Push {
        draft: intent == Intent::Draft,
        propose: intent == Intent::Propose,
        ..Push::default()
    };
    match visit.api.push_one(&scope, item, blobs, terms).await {
        Ok(outcome) => saved(&visit, &scope, &outcome),
        Err(error) => match (error.problem().map(|it| &*it.code), live().await?) {
            (Some(code::CONFLICT), Some(theirs)) => {
                overtaken(&visit, basis.and_then(|it| it.live), package, &theirs).await
            }
            _ => Err(error.into()),
        },
    }
}

fn saved(visit: &Visit, scope: &Scope, outcome: &Outcome) -> Result {
    let (url, number) = (
        visit.skill_url(scope, &outcome.name),
        outcome.number.unwrap_or_default(),
    );
    match (outcome.state, &outcome.proposal_id, &outcome.shadowed_by) {
        (State::Proposed, Some(id), _) => {
            let text = format!("Version {number} waits for an administrator.");
            visit.done(&format!("{}/review/{id}", visit.root()), text)
        }
        (State::Draft, ..) => visit.done(
            &format!("{url}/edit?version={number}"),
            format!("Saved as version {number}, a draft that only you and administrators see."),
        ),
        _ if !outcome.changed => visit.done(&url, "Nothing was changed."),
        (.., Some(by)) => visit.done(
            &url,
            format!("Version {number} is live, but a namesake in `{by}` shadows it."),
        ),
        _ => visit.done(&url, format!("Version {number} is live.")),
    }
}

/// `seen` is what was live when the work began.
async fn overtaken(
    visit: &Visit,
    seen: Option<VersionId>,
    yours: Package,
    theirs: &Summary,
) -> Result {
    let Summary {
        scope,
        name,
        version_id,
        generation,
        ..
    } = theirs.clone();
    let (mut before, mut diff) = (None, None);
    // It may have been recalled since.
    if let Some(seen) = seen
        && let Ok(package) = work::fetch(visit, &scope, &name, seen).await
    {
        let [from, to] = [seen, version_id].map(VersionRef::Id);
        (before, diff) = (
            Some(package),
            Some(visit.api.diff(&scope, &name, &from, &to).await?),
        );
    }
    let now = work::fetch(visit, &scope, &name, version_id).await?;
    let (files, diff) = background::run(move || {
        let diff = diff.map(|diff| diff::Renderer::new().files(&diff, &[]));
        (merge::merge(before.as_ref(), &yours, &now), diff)
    })
    .await?;
    let url = visit.skill_url(&scope, &name);
    let conflict = Conflict {
        url: &url,
        theirs,
        diff,
    }
    .render()?;
    let basis = Basis {
        name,
        url,
        version: version_id,
        live: Some(version_id),
        generation,
    };
    let merged = Work {
        scope,
        basis: Some(basis),
        files,
    };
    Ok(frame::private(StatusCode::CONFLICT).json(Overtaken { conflict, merged }))
}
