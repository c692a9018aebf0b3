//! One skill: its recipe, its files and its history.

mod chart;
mod files;
mod history;
mod install;
mod overview;

use actix_web::web::{ServiceConfig, get, post};
use serde::Deserialize;
use skillyard_api::{Detail, History, Summary, Version};
use skillyard_client::Client;
use skillyard_domain::{ItemName, Scope, VersionRef};
use skillyard_skill::{Manifest, SkillPath};

use super::editor;
use crate::{
    error::{Result, found},
    frame::Tab,
    paths::{Named, encoded},
    render::markdown::Place,
    visit::Visit,
    words::{Badge, badge, badges_of},
};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .route("/skills/{name}", get().to(overview::show))
        .route("/skills/{name}/files", get().to(files::show))
        .route("/skills/{name}/files/{path:.+}", get().to(files::show))
        .route("/skills/{name}/raw/{path:.+}", get().to(files::raw))
        .route("/skills/{name}/history", get().to(history::show))
        .route("/skills/{name}/restore", post().to(history::restore))
        .route("/skills/{name}/edit", get().to(editor::edit));
}

#[derive(Deserialize)]
struct AtVersion {
    version: Option<VersionRef>,
}

/// The version that a page is about.
pub(crate) struct Opened {
    pub detail: Detail,
    /// None for a built-in skill.
    pub history: Option<History>,
    pub url: String,
    /// The query that names this version, unless it is the live one.
    pub pin: String,
}

impl Opened {
    /// The version in the query, else the live one, else the newest that is not recalled.
    pub async fn of(visit: &Visit, named: &Named) -> Result<Self> {
        let (scope, name, AtVersion { mut version }) = (named.scope(), &named.name, visit.query()?);
        let history = found(
            visit
                .api
                .history(&scope, name, 0, Client::HISTORY_PAGE)
                .await,
        )?;
        if let Some(history) = history.as_ref().filter(|it| !it.status.active) {
            let newest = history.versions.iter().find(|it| it.recalled.is_none());
            version = version.or(newest.map(|it| VersionRef::Number(it.number)));
        }
        let detail = visit.api.detail(&scope, name, version.as_ref()).await?;
        let url = visit.skill_url(&scope, &detail.summary.name);
        let mut opened = Self {
            detail,
            history,
            url,
            pin: String::new(),
        };
        if !opened.is_live() {
            opened.pin = format!("?version={}", opened.skill().number);
        }
        Ok(opened)
    }

    pub fn skill(&self) -> &Summary {
        &self.detail.summary
    }

    pub fn files(&self) -> &Manifest {
        &self.detail.files
    }

    pub fn is_live(&self) -> bool {
        let is_active = |it: &History| it.status.active_version_id == Some(self.skill().version_id);
        self.history.as_ref().is_none_or(is_active)
    }

    /// Its row in the history.
    pub fn version(&self) -> Option<&Version> {
        let versions = &self.history.as_ref()?.versions;
        versions
            .iter()
            .find(|it| it.version_id == self.skill().version_id)
    }

    fn id(&self) -> VersionRef {
        VersionRef::Id(self.skill().version_id)
    }

    async fn read(&self, visit: &Visit, path: &SkillPath) -> Result<bytes::Bytes> {
        let Summary { scope, name, .. } = self.skill();
        Ok(visit.api.file(scope, name, Some(&self.id()), path).await?)
    }

    fn place_of(&self, path: &SkillPath) -> Place {
        Place {
            files: self.files().clone(),
            path: path.to_string(),
            page: Some((self.url.clone(), self.pin.clone())),
        }
    }

    /// `kind` is `files` or `raw`.
    fn file_url(&self, kind: &str, path: impl ToString) -> String {
        format!("{}/{kind}/{}{}", self.url, encoded(path), self.pin)
    }

    fn head(&self, visit: &Visit, tab: &str) -> Head {
        let (skill, version) = (self.skill(), self.version());
        let state = match version {
            _ if self.is_live() => badge("good", "live"),
            Some(version) if version.recalled.is_some() => badge("bad", "recalled"),
            Some(version) if version.draft => badge("warn", "draft"),
            _ => badge("", "not live"),
        };
        let number = self
            .history
            .as_ref()
            .map(|_| badge("", format_args!("v{}", skill.number)));
        let may_edit = !skill.name.is_collection() && visit.may_write(&skill.scope);
        Head {
            description: skill.description.clone(),
            badges: number
                .into_iter()
                .chain([state])
                .chain(badges_of(skill))
                .collect(),
            edit_url: may_edit.then(|| format!("{}/edit{}", self.url, self.pin)),
            ..Head::bare(visit, &skill.scope, &skill.name, &self.pin, tab)
        }
    }
}

/// What stands above each of a skill's pages.
struct Head {
    scope: Scope,
    name: ItemName,
    description: String,
    badges: Vec<Badge>,
    edit_url: Option<String>,
    tabs: Vec<Tab>,
}

impl Head {
    fn bare(visit: &Visit, scope: &Scope, name: &ItemName, pin: &str, current: &str) -> Self {
        let url = visit.skill_url(scope, name);
        let tabs = [
            ("Overview", ""),
            ("Files", "/files"),
            ("History", "/history"),
        ]
        .into_iter();
        let tabs = tabs.filter(|(label, _)| *label != "History" || *scope != Scope::Builtin);
        let tab = |(label, page)| Tab {
            label,
            url: format!("{url}{page}{pin}"),
            is_current: label == current,
        };
        Self {
            scope: scope.clone(),
            name: name.clone(),
            description: String::new(),
            badges: Vec::new(),
            edit_url: None,
            tabs: tabs.map(tab).collect(),
        }
    }
}
