//! Who did what to a skill, what differs between two versions, and going back.

use actix_web::web::Path;
use askama::Template;
use serde::Deserialize;
use skillyard_api::{self as api, History, HistoryEvent, State, Terms, Version};
use skillyard_background as background;
use skillyard_domain::{
    Cause, Change, Scope, VersionRef,
    policy::{Action, Content, Denial, Verdict},
};
use skillyard_skill::VersionId;

use super::{Head, Opened};
use crate::{
    error::Result,
    frame::Section,
    paths::{Named, Pager},
    render::diff,
    visit::{Visit, Visitor},
    words::{Amount, Moment, Prose},
};

const PAGE_SIZE: u64 = 50;

#[derive(Deserialize)]
struct Asked {
    from: Option<VersionRef>,
    to: Option<VersionRef>,
    #[serde(default)]
    offset: u64,
}

/// A button that makes a stored version live.
struct Offer {
    label: &'static str,
    is_proposal: bool,
}

#[derive(Template)]
#[template(path = "skill/history.html")]
struct Page<'a> {
    visit: &'a Visit,
    head: Head,
    url: String,
    history: &'a History,
    versions: Vec<(&'a Version, Option<Offer>)>,
    may_recall: bool,
    sees_proposals: bool,
    /// Typed, and not chosen from a list, so that any two versions can be compared.
    from: String,
    to: String,
    diff: Option<Vec<diff::File>>,
    pager: Pager,
}

pub(super) async fn show(visit: Visitor, named: Path<Named>) -> Result {
    let (asked, scope, name): (Asked, _, _) = (visit.query()?, named.scope(), &named.name);
    let history = visit
        .api
        .history(&scope, name, asked.offset, PAGE_SIZE)
        .await?;
    let readable = || history.versions.iter().filter(|it| it.recalled.is_none());
    let newest = |place| {
        readable()
            .nth(place)
            .map(|it| VersionRef::Number(it.number))
    };
    let (from, to) = (asked.from.or(newest(1)), asked.to.or(newest(0)));
    let diff = match from.as_ref().zip(to.as_ref()) {
        Some((from, to)) => {
            let (diff, checks) = tokio::try_join!(
                visit.api.diff(&scope, name, from, to),
                visit.api.checks(&scope, name, to)
            )?;
            Some(background::run(move || diff::Renderer::new().files(&diff, &checks.code)).await?)
        }
        None => None,
    };
    let head = match readable().next() {
        Some(_) => Opened::of(&visit, &named).await?.head(&visit, "History"),
        None => Head::bare(&visit, &scope, name, "", "History"),
    };
    let content = Page {
        visit: &visit,
        head,
        url: visit.skill_url(&scope, name),
        history: &history,
        versions: history
            .versions
            .iter()
            .map(|it| (it, offer(&visit, &scope, it)))
            .collect(),
        may_recall: visit.administers(&scope),
        sees_proposals: visit.may_in(&scope, |scope| Action::Oversee(scope)),
        from: from.map(|it| it.to_string()).unwrap_or_default(),
        to: to.map(|it| it.to_string()).unwrap_or_default(),
        diff,
        pager: visit.pager(asked.offset, PAGE_SIZE, history.next_offset),
    };
    visit.page(Section::Catalog, &format!("History · {name}"), content)
}

fn offer(visit: &Visit, scope: &Scope, version: &Version) -> Option<Offer> {
    if version.active || version.recalled.is_some() || !version.manifest.sidecar.gate.ok {
        return None;
    }
    let version_id = version.version_id;
    let (change, labels) = if version.draft {
        (Change::Activate { version_id }, ["Publish", "Propose"])
    } else {
        (
            Change::Rollback { version_id },
            ["Roll back", "Propose rollback"],
        )
    };
    let content = Content {
        has_code: version.has_code,
        agent_wrote: version.author_kind.only_proposes(),
        has_been_live: !version.draft,
    };
    let is_proposal = match visit.verdict(scope, &change, content) {
        Verdict::Allow => false,
        Verdict::Propose | Verdict::Deny(Denial::NeedsApproval) => true,
        Verdict::Deny(_) => return None,
    };
    Some(Offer {
        label: labels[usize::from(is_proposal)],
        is_proposal,
    })
}

impl Page<'_> {
    fn deed(&self, event: &HistoryEvent) -> String {
        let called = |id: Option<VersionId>| {
            let known = self
                .history
                .versions
                .iter()
                .find(|it| Some(it.version_id) == id);
            known.map_or_else(
                || "another version".to_owned(),
                |it| format!("version {}", it.number),
            )
        };
        let (from, to) = (called(event.from_version_id), called(event.to_version_id));
        match (event.event, &event.metadata.other_name) {
            (Cause::RolledBack, _) => format!("rolled back to {to}"),
            (Cause::Deleted, _) => "deleted the skill".to_owned(),
            (Cause::Renamed, Some(other)) if event.to_version_id.is_some() => {
                format!("renamed it from `{other}`")
            }
            (Cause::Renamed, Some(other)) => format!("renamed it to `{other}`"),
            (Cause::Renamed, None) => "renamed it".to_owned(),
            (Cause::Recalled, _) => format!("recalled {from}"),
            _ if event.metadata.proposal_id.is_some() => format!("approved {to}"),
            (Cause::Installed | Cause::Upgraded | Cause::Published, _) => format!("made {to} live"),
        }
    }
}

#[derive(Deserialize)]
struct Restore {
    version: u32,
    generation: u64,
    is_draft: bool,
    propose: bool,
}

pub(super) async fn restore(visit: Visitor, named: Path<Named>) -> Result {
    let (form, scope, name): (Restore, _, _) = (visit.form()?, named.scope(), &named.name);
    let choice = api::Choice {
        version_id: VersionRef::Number(form.version),
        terms: Terms {
            expected_generation: Some(form.generation),
            propose: form.propose,
        },
    };
    let answer = if form.is_draft {
        visit.api.activate(&scope, name, &choice).await?
    } else {
        visit.api.rollback(&scope, name, &choice).await?
    };
    let text = match answer.outcome.state {
        State::Proposed => format!("Version {} waits for an administrator.", form.version),
        _ => format!("Version {} is live.", form.version),
    };
    visit.done(&format!("{}/history", visit.skill_url(&scope, name)), text)
}
