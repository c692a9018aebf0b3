//! Settings: a file for each section.

mod audit;
mod inventory;
mod links;
mod members;
mod mirrors;
mod providers;
mod quotas;
mod tokens;
mod webhooks;

use actix_web::web::{ServiceConfig, get};
use askama::Template;
use serde::Deserialize;
use skillyard_domain::policy::Action;

use crate::{
    error::Result,
    frame::{self, Section, Tab},
    notice::Notice,
    visit::{Visit, Visitor},
};

const DAY_SECONDS: u64 = 24 * 60 * 60;

pub(crate) fn routes(config: &mut ServiceConfig) {
    let first = async |visit: Visitor| frame::redirect(&url(&visit, "Members"));
    config
        .route("", get().to(first))
        .configure(members::routes)
        .configure(tokens::routes)
        .configure(links::routes)
        .configure(mirrors::routes)
        .configure(providers::routes)
        .configure(webhooks::routes)
        .configure(quotas::routes)
        .configure(inventory::routes)
        .route("/audit", get().to(audit::show));
}

/// The form of a button in a row.
#[derive(Deserialize)]
struct Row<T> {
    id: T,
}

#[derive(Template)]
#[template(path = "settings/frame.html")]
struct Frame<'a> {
    title: &'a str,
    tabs: Vec<Tab>,
    content: String,
}

fn url(visit: &Visit, section: &str) -> String {
    format!("{}/settings/{}", visit.root(), section.to_lowercase())
}

fn page(visit: &Visit, title: &str, content: impl Template) -> Result {
    let oversees = visit.may(Action::OverseeTenant);
    let tabs = [
        ("Members", true),
        ("Tokens", true),
        ("Links", !links::scopes(visit).is_empty()),
        ("Mirrors", oversees),
        ("Providers", oversees),
        ("Webhooks", oversees),
        ("Quotas", oversees || visit.project.is_some()),
        ("Inventory", true),
        ("Audit", oversees),
    ];
    let offered = tabs.into_iter().filter(|(_, is_offered)| *is_offered);
    let tab = |(label, _)| Tab {
        label,
        url: url(visit, label),
        is_current: label == title,
    };
    let frame = Frame {
        title,
        tabs: offered.map(tab).collect(),
        content: content.render()?,
    };
    visit.page(Section::Settings, &format!("{title} · Settings"), frame)
}

fn done(visit: &Visit, section: &str, notice: impl Into<Notice>) -> Result {
    visit.done(&url(visit, section), notice)
}

/// Of a field that takes several, with spaces or commas between.
fn words(field: &str) -> impl Iterator<Item = &str> {
    field.split([' ', ',']).filter(|word| !word.is_empty())
}
