//! The tenant's log, newest first.

use askama::Template;
use serde_json::Value;
use skillyard_api::{AuditEntry, AuditFilter};
use skillyard_domain::Event;

use super::page;
use crate::{
    error::Result,
    fields::{Choice, choices},
    paths::Offset,
    visit::Visitor,
    words::{Moment, Prose},
};

const PAGE_SIZE: u64 = 50;
/// The fields that sum an event up.
const TELLING: [&str; 13] = [
    "user", "project", "agent", "mirror", "role", "kind", "setting", "id", "token_id", "method",
    "path", "cause", "state",
];

#[derive(Template)]
#[template(path = "settings/audit.html")]
struct Page {
    filter: AuditFilter,
    kinds: Vec<Choice>,
    entries: Vec<AuditEntry>,
    older: Option<String>,
}

fn gist(entry: &AuditEntry) -> String {
    let told = TELLING
        .iter()
        .filter_map(|field| entry.event.get(field).and_then(Value::as_str));
    let subject = entry.subject.as_deref().or(entry.event["name"].as_str());
    Vec::from_iter(subject.into_iter().chain(told)).join(" · ")
}

fn channel(entry: &AuditEntry) -> &str {
    entry.origin["channel"].as_str().unwrap_or_default()
}

fn details(entry: &AuditEntry) -> String {
    format!("{:#}", entry.event)
}

pub(super) async fn show(visit: Visitor) -> Result {
    let (filter, Offset { offset }): (AuditFilter, _) = (visit.query()?, visit.query()?);
    let log = visit
        .api
        .audit_backwards(&filter, offset, PAGE_SIZE)
        .await?;
    let kinds = Event::KINDS
        .iter()
        .map(|kind| (kind, kind.replace('_', " ")));
    let content = Page {
        kinds: choices(kinds, filter.kind.as_ref()),
        filter,
        entries: log.events,
        older: log.next_offset.map(|next| visit.at_offset(next)),
    };
    page(&visit, "Audit", content)
}
