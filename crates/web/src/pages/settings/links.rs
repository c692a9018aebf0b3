//! Read-only links.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{LinkInfo, NewLink};
use skillyard_domain::Scope;

use super::{DAY_SECONDS, Row, done, page};
use crate::{
    error::Result,
    notice::Notice,
    visit::{Visit, Visitor},
    words::Moment,
};

const TITLE: &str = "Links";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/links", get().to(show))
        .route("/links/create", post().to(create))
        .route("/links/revoke", post().to(revoke));
}

#[derive(Template)]
#[template(path = "settings/links.html")]
struct Page<'a> {
    visit: &'a Visit,
    links: Vec<LinkInfo>,
    scopes: Vec<Scope>,
}

/// Those that this person can share.
pub(super) fn scopes(visit: &Visit) -> Vec<Scope> {
    let mut scopes = visit.scopes();
    scopes.retain(|scope| visit.administers(scope));
    scopes
}

async fn show(visit: Visitor) -> Result {
    let links = visit.api.links().await?.links;
    page(
        &visit,
        TITLE,
        Page {
            visit: &visit,
            links,
            scopes: scopes(&visit),
        },
    )
}

#[derive(Deserialize)]
struct Wanted {
    scope: Scope,
    name: Option<String>,
    days: Option<u64>,
}

async fn create(visit: Visitor) -> Result {
    let Wanted { scope, name, days } = visit.form()?;
    let expires_in_s = days.map(|days| days.saturating_mul(DAY_SECONDS));
    let made = visit
        .api
        .create_link(&NewLink {
            scope,
            name,
            expires_in_s,
        })
        .await?;
    let text = format!("Whoever has this link reads `{}`.", made.link.scope);
    done(&visit, TITLE, Notice::showing(made.url, text))
}

async fn revoke(visit: Visitor) -> Result {
    let Row::<String> { id } = visit.form()?;
    visit.api.revoke_link(&id).await?;
    done(&visit, TITLE, "The link no longer works.")
}
