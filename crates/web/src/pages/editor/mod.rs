//! The editor. Its script holds the work, and sends it here to be checked and saved.

mod check;
mod line_ends;
mod merge;
mod save;
mod work;

use actix_web::web::{Path, ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_domain::Scope;
use skillyard_platform::ApiError;
use skillyard_skill::DOCUMENT;

use self::work::{Basis, File, Work};
use super::skill::Opened;
use crate::{
    assets,
    error::Result,
    fields::{Choice, choices},
    frame::Section,
    paths::Named,
    visit::{Visit, Visitor},
};

const STARTER: &str = include_str!("../../../templates/editor/starter.md");

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .route("", get().to(create))
        .route("/check", post().to(check::check))
        .route("/unpack", post().to(check::unpack))
        .route("/save", post().to(save::save));
}

#[derive(Template)]
#[template(path = "editor/page.html")]
struct Page<'a> {
    visit: &'a Visit,
    title: &'a str,
    /// As JSON.
    work: String,
    /// Where a new skill can go.
    scopes: Vec<Choice>,
    /// Where to go back to.
    back: String,
    /// The number of the live version, if the work starts from another.
    bypassed: Option<u32>,
}

fn json(work: &Work) -> Result<String> {
    Ok(serde_json::to_string(work).map_err(ApiError::internal)?)
}

fn not_allowed() -> crate::error::Error {
    ApiError::forbidden("you may not write skills there").into()
}

async fn create(visit: Visitor) -> Result {
    #[derive(Deserialize)]
    struct Asked {
        scope: Option<Scope>,
    }
    let (Asked { scope }, mut scopes) = (visit.query()?, visit.writable_scopes());
    let scope = scope.or(scopes.first().cloned());
    let scope = scope
        .filter(|it| visit.may_write(it))
        .ok_or_else(not_allowed)?;
    if !scopes.contains(&scope) {
        scopes.insert(0, scope.clone());
    }
    let files = vec![File {
        path: DOCUMENT.to_owned(),
        text: Some(STARTER.to_owned()),
        ..File::default()
    }];
    let content = Page {
        visit: &visit,
        title: "New skill",
        scopes: choices(scopes.iter().map(|it| (it, it)), Some(&scope)),
        work: json(&Work {
            scope,
            basis: None,
            files,
        })?,
        back: visit.catalog_url(),
        bypassed: None,
    };
    visit.page(Section::Catalog, "New skill", content)
}

pub(crate) async fn edit(visit: Visitor, named: Path<Named>) -> Result {
    let opened = Opened::of(&visit, &named).await?;
    let skill = opened.skill();
    let history = opened.history.as_ref();
    let history = history.filter(|_| !skill.name.is_collection() && visit.may_write(&skill.scope));
    let history = history.ok_or_else(not_allowed)?;
    let basis = Basis {
        name: skill.name.clone(),
        url: opened.url.clone(),
        version: skill.version_id,
        live: history.status.active_version_id,
        generation: history.status.generation,
    };
    let files = opened.files().files().iter().map(File::stored).collect();
    let live = history
        .versions
        .iter()
        .find(|it| it.active && it.number > skill.number);
    let title = format!("Edit {}", skill.name);
    let content = Page {
        visit: &visit,
        title: &title,
        work: json(&Work {
            scope: skill.scope.clone(),
            basis: Some(basis),
            files,
        })?,
        scopes: Vec::new(),
        back: format!("{}{}", opened.url, opened.pin),
        bypassed: live.map(|it| it.number),
    };
    visit.page(Section::Catalog, &title, content)
}
