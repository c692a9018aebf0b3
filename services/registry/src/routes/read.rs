//! Reading one scope.

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse, get,
    http::header::{self, ETag, EntityTag, HeaderValue, IfNoneMatch},
    web::{Data, Json, Path, Query},
};
use serde::Deserialize;
use skillyard_api::{Checks, Detail, Diff, History, ListFilter, SkillList};
use skillyard_domain::{ItemName, VersionRef};
use skillyard_platform::{ApiError, Authorized, Page, rights::Read};
use skillyard_skill::Warning;
use utoipa::IntoParams;

use super::Named;
use crate::{Registry, error::Result, scanning::findings, view::listing};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct AtVersion {
    /// An id, a number or a tag. Without it, the live version.
    #[param(value_type = Option<String>)]
    version: Option<VersionRef>,
}

/// List what is live, the members of collections included.
#[utoipa::path(tag = "skills", params(ListFilter, Page), responses((status = 200, body = SkillList)))]
#[get("")]
pub(super) async fn list_skills(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    filter: Query<ListFilter>,
    page: Query<Page>,
) -> Result<Json<SkillList>> {
    let filter = ListFilter {
        members: true,
        ..filter.0
    };
    let view = registry.scope_view(&proof).await?;
    Ok(Json(listing(view, filter, *page).await?))
}

/// Describe a version and its files.
#[utoipa::path(tag = "skills", params(Named, AtVersion), responses((status = 200, body = Detail)))]
#[get("/{name}")]
pub(super) async fn show_skill(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Named>,
    at: Query<AtVersion>,
) -> Result<Json<Detail>> {
    Ok(Json(
        registry
            .locate_to_read(&proof, &path.name, at.version.as_ref())
            .await?
            .detail(),
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct FileOf {
    #[param(value_type = String)]
    name: ItemName,
    /// May hold slashes.
    path: String,
}

/// Read one file, byte for byte.
#[utoipa::path(
    tag = "skills",
    params(FileOf, AtVersion),
    responses(
        (status = 200, description = "The bytes, with their SHA-256 as the `ETag`", content_type = "*/*"),
        (status = 304, description = "`If-None-Match` named these bytes"),
    )
)]
#[get("/{name}/files/{path:.*}")]
pub(super) async fn read_file(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    of: Path<FileOf>,
    at: Query<AtVersion>,
    request: HttpRequest,
) -> Result<HttpResponse> {
    let version = registry
        .locate_to_read(&proof, &of.name, at.version.as_ref())
        .await?;
    let file = version
        .content()
        .files
        .get(&of.path)
        .ok_or_else(|| ApiError::no_such("file", &of.path))?;
    let tag = EntityTag::new_strong(file.sha256.to_string());
    let is_held = match request.get_header() {
        Some(IfNoneMatch::Any) => true,
        Some(IfNoneMatch::Items(held)) => held.iter().any(|held| held.weak_eq(&tag)),
        None => false,
    };
    let mut response = if is_held {
        HttpResponse::NotModified()
    } else {
        HttpResponse::Ok()
    };
    response.insert_header(ETag(tag)).insert_header((
        header::CACHE_CONTROL,
        HeaderValue::from_static("private, no-cache"),
    ));
    if is_held {
        return Ok(response.finish());
    }
    // No type that a browser would run, whatever the file's name.
    let kind = if of.path.ends_with(".md") {
        "text/markdown; charset=utf-8"
    } else {
        "application/octet-stream"
    };
    Ok(response
        .content_type(HeaderValue::from_static(kind))
        .body(registry.file(&proof, file).await?))
}

/// The versions of a name and the moves of its pointer, whether or not anything is live.
#[utoipa::path(tag = "skills", params(Named, Page), responses((status = 200, body = History)))]
#[get("/{name}/versions")]
pub(super) async fn history(
    proof: Authorized<Read>,
    path: Path<Named>,
    page: Query<Page>,
) -> Result<Json<History>> {
    Ok(Json(
        crate::history::read(&proof, &path.name, page.sized(50, 200)).await?,
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Between {
    #[param(value_type = String)]
    from: VersionRef,
    /// Without it, the live version.
    #[param(value_type = Option<String>)]
    to: Option<VersionRef>,
}

/// Compare two versions.
#[utoipa::path(tag = "skills", params(Named, Between), responses((status = 200, body = Diff)))]
#[get("/{name}/diff")]
pub(super) async fn diff(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Named>,
    between: Query<Between>,
) -> Result<Json<Diff>> {
    let from = registry
        .locate_to_read(&proof, &path.name, Some(&between.from))
        .await?;
    let to = registry
        .locate_to_read(&proof, &path.name, between.to.as_ref())
        .await?;
    Ok(Json(
        registry
            .diff(&proof, Some(from.content()), Some(to.content()))
            .await?,
    ))
}

/// Say what makes a version code, and what today's checks and scanning find in it.
#[utoipa::path(tag = "skills", params(Named, AtVersion), responses((status = 200, body = Checks)))]
#[get("/{name}/checks")]
pub(super) async fn show_checks(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Named>,
    at: Query<AtVersion>,
) -> Result<Json<Checks>> {
    let version = registry
        .locate_to_read(&proof, &path.name, at.version.as_ref())
        .await?;
    let content = version.content();
    let reading = registry.reading(&proof, &path.name, content).await?;
    let (findings, _) = findings(&proof, content.id, &reading).await?;
    let (code, warnings) = reading.verdict.clone().unwrap_or_else(|refusal| {
        let warning = Warning::new("refused_today", refusal.to_string());
        (Vec::new(), vec![warning])
    });
    Ok(Json(Checks {
        code,
        warnings,
        findings,
    }))
}
