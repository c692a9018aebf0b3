//! Listing, loading and reading through the view.

use actix_web::{
    get,
    web::{Data, Json, Path, Query},
};
use serde::Deserialize;
use skillyard_api::{Detail, FileText, ListFilter, Loaded, SkillList, Viewpoint};
use skillyard_catalog::{Entry, View};
use skillyard_domain::QualifiedName;
use skillyard_platform::{ApiError, Authorized, Caller, Page, rights::SignedIn};
use skillyard_skill::{DOCUMENT, GUIDE};
use utoipa::IntoParams;

use super::{
    excerpt::{excerpt, text_of},
    listing, named, summary,
};
use crate::{Registry, error::Result, usage::Use};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct From {
    /// In characters: the `next_offset` of the piece before.
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Called {
    /// Bare, or with its scope.
    #[param(value_type = String)]
    name: QualifiedName,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct File {
    /// Without it, `SKILL.md`.
    path: Option<String>,
}

/// List what the caller is offered. A collection is one entry, unless its members are asked for.
#[utoipa::path(tag = "view", params(Viewpoint, ListFilter, Page), responses((status = 200, body = SkillList)))]
#[get("/api/v1/view/skills")]
pub(crate) async fn list_view(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    filter: Query<ListFilter>,
    page: Query<Page>,
) -> Result<Json<SkillList>> {
    let view = registry.view(&proof, &from).await?;
    Ok(Json(listing(view, filter.0, *page).await?))
}

/// Describe what a name means, without loading it.
#[utoipa::path(tag = "view", params(Viewpoint, Called), responses((status = 200, body = Detail)))]
#[get("/api/v1/view/resolve")]
pub(crate) async fn resolve_name(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    called: Query<Called>,
) -> Result<Json<Detail>> {
    Ok(Json(detail(named(
        &registry.view(&proof, &from).await?,
        &called.name,
    )?)))
}

/// Load a skill's recipe with the references that it marks, or a collection's guide.
#[utoipa::path(tag = "view", params(Viewpoint, From), responses((status = 200, body = Loaded)))]
#[get("/api/v1/view/skills/{name:.+}")]
pub(crate) async fn load_skill(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    name: Path<QualifiedName>,
    from: Query<Viewpoint>,
    at: Query<From>,
) -> Result<Json<Loaded>> {
    let view = registry.view(&proof, &from).await?;
    let entry = named(&view, &name)?;
    let excerpt = excerpt(&registry.recipe(&proof, &view, entry).await?, at.offset)?;
    if at.offset == 0 {
        registry
            .usage
            .note(&proof, entry.scope, &entry.live.name, Use::Load);
        registry.inventory.note(&proof, entry.scope, entry.live);
    }
    Ok(Json(Loaded {
        detail: detail(entry),
        excerpt,
    }))
}

/// Read one file of a skill as text.
#[utoipa::path(tag = "view", params(Viewpoint, Called, File, From), responses((status = 200, body = FileText)))]
#[get("/api/v1/view/file")]
pub(crate) async fn read_skill_file(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    called: Query<Called>,
    file: Query<File>,
    at: Query<From>,
) -> Result<Json<FileText>> {
    let view = registry.view(&proof, &from).await?;
    let entry = named(&view, &called.name)?;
    let path = file
        .path
        .as_deref()
        .unwrap_or(DOCUMENT)
        .trim_start_matches("./");
    let file = entry
        .live
        .content
        .files
        .get(path)
        .ok_or_else(|| ApiError::no_such("file", path))?;
    let bytes = registry.file(&proof, file).await?;
    let text = text_of(file, &bytes);
    Ok(Json(FileText {
        name: entry.label(),
        path: file.path.clone(),
        size: file.size,
        sha256: file.sha256,
        binary: text.is_err(),
        excerpt: match &text {
            Ok(text) => excerpt(text, at.offset)?,
            Err(description) => excerpt(description, 0)?,
        },
    }))
}

fn detail(entry: Entry<'_>) -> Detail {
    Detail {
        summary: summary(entry),
        files: entry.live.content.files.clone(),
    }
}

impl Registry {
    /// The whole text that a load gives. A collection with no guide gives its prompt line.
    async fn recipe(&self, caller: &Caller, view: &View, entry: Entry<'_>) -> Result<String> {
        let content = &entry.live.content;
        let main = if entry.live.name.is_collection() {
            GUIDE
        } else {
            DOCUMENT
        };
        let Some(main) = content.files.get(main) else {
            let members = view
                .entries()
                .filter(|member| member.collection() == Some(entry.live.name.bare()));
            return Ok(content
                .description
                .replace("{count}", &members.count().to_string()));
        };
        let references = content
            .traits
            .auto_load
            .iter()
            .filter_map(|path| content.files.get(path.as_str()));
        let mut text = String::new();
        for file in [main].into_iter().chain(references) {
            if file.path != main.path {
                text += &format!("\n\n[Loaded with this skill: `{}`]\n\n", file.path);
            }
            match text_of(file, &self.file(caller, file).await?) {
                Ok(own) => text += own,
                Err(description) => text += &description,
            }
        }
        Ok(text)
    }
}
