//! Scopes that follow a source outside the registry.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{MirrorCredential, MirrorInfo, SetMirror};
use skillyard_domain::MirrorId;
use skillyard_platform::ApiError;

use super::{Row, done, page, words};
use crate::{
    error::{Result, found},
    visit::{Visit, Visitor},
    words::{Amount, Moment, Prose},
};

const TITLE: &str = "Mirrors";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/mirrors", get().to(show))
        .route("/mirrors/create", post().to(create))
        .route("/mirrors/sync", post().to(sync))
        .route("/mirrors/remove", post().to(remove));
}

#[derive(Template)]
#[template(path = "settings/mirrors.html")]
struct Page<'a> {
    visit: &'a Visit,
    mirrors: Vec<MirrorInfo>,
}

async fn show(visit: Visitor) -> Result {
    let mirrors = visit.api.mirrors().await?.mirrors;
    page(
        &visit,
        TITLE,
        Page {
            visit: &visit,
            mirrors,
        },
    )
}

#[derive(Deserialize)]
struct Wanted {
    id: MirrorId,
    source: String,
    #[serde(default)]
    include: String,
    interval_s: Option<u32>,
    secret: Option<String>,
}

async fn create(visit: Visitor) -> Result {
    let Wanted {
        id,
        source,
        include,
        interval_s,
        secret,
    } = visit.form()?;
    // The API would replace it, and this form has only some of its settings.
    if found(visit.api.mirror(&id).await)?.is_some() {
        return Err(ApiError::already_exists("mirror", id).into());
    }
    let mirror = SetMirror {
        source,
        include: words(&include).map(str::to_owned).collect(),
        exclude: Vec::new(),
        interval_s,
        recipes_go_live: false,
        credential: secret.map(|secret| MirrorCredential { user: None, secret }),
        forget_credential: false,
        forget_key: false,
    };
    visit.api.set_mirror(&id, &mirror).await?;
    done(
        &visit,
        TITLE,
        format!("The mirror `{id}` was added. What it fetches waits for review."),
    )
}

async fn sync(visit: Visitor) -> Result {
    let Row { id } = visit.form()?;
    visit.api.sync_mirror(&id).await?;
    done(&visit, TITLE, format!("The mirror `{id}` is syncing."))
}

async fn remove(visit: Visitor) -> Result {
    let Row { id } = visit.form()?;
    visit.api.remove_mirror(&id).await?;
    done(&visit, TITLE, format!("The mirror `{id}` was removed."))
}
