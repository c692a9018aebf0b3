//! A version's files, and which version a folder holds.

use actix_web::{
    HttpResponse, get,
    http::header::ContentType,
    web::{Data, Json, Path, Query},
};
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_platform::{ApiError, Authorized, rights::Read};
use skillyard_skill::{Digest, FileEntry};
use utoipa::IntoParams;

use super::{
    browse::Slug,
    copy::Installed,
    releases::{self, Release},
};
use crate::{Registry, error::Result, usage::Use};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Numbered {
    slug: String,
    version: String,
}

/// One version, and the files of its rendition.
#[utoipa::path(tag = "clawhub", params(Numbered), responses((status = 200, body = Object)))]
#[get("/skills/{slug}/versions/{version}")]
pub(super) async fn clawhub_version(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Numbered>,
) -> Result<Json<Value>> {
    let release = releases::find(&registry, &proof, &path.slug, Some(&path.version)).await?;
    let Installed { release, files, .. } = Installed::of(&registry, &proof, release).await?;
    let listed = |it: &FileEntry| json!({ "path": it.path, "size": it.size, "sha256": it.sha256 });
    let mut version = json!(release.version);
    version["files"] = files.iter().map(listed).collect();
    let skill = &release.skill;
    let skill = json!({ "slug": skill.portable_name(), "displayName": skill.live.name });
    Ok(Json(json!({ "version": version, "skill": skill })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileOf {
    path: String,
    /// The live one without it.
    version: Option<String>,
    /// Only `latest`.
    tag: Option<String>,
}

/// One file of a rendition.
#[utoipa::path(tag = "clawhub", params(Slug, FileOf), responses((status = 200, content_type = "application/octet-stream")))]
#[get("/skills/{slug}/file")]
pub(super) async fn clawhub_file(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Slug>,
    of: Query<FileOf>,
) -> Result<HttpResponse> {
    let release = releases::find(&registry, &proof, &path.slug, of.version.as_deref()).await?;
    if let Some(tag) = of.tag.as_ref().filter(|tag| *tag != releases::LATEST) {
        return Err(ApiError::no_such("tag", tag).into());
    }
    let package = registry.rendition(&proof, &release.skill).await?;
    let file = package.file(&of.path).cloned();
    Ok(HttpResponse::Ok()
        .content_type(ContentType::octet_stream())
        .body(file.ok_or_else(|| ApiError::no_such("file", &of.path))?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Folder {
    slug: String,
    /// The client's fingerprint of the folder.
    #[param(value_type = String)]
    hash: Digest,
}

/// The highest version that a folder is a copy of, and the live one.
#[utoipa::path(tag = "clawhub", params(Folder), responses((status = 200, body = Object)))]
#[get("/resolve")]
pub(super) async fn clawhub_resolve(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    folder: Query<Folder>,
) -> Result<Json<Value>> {
    let live = releases::find(&registry, &proof, &folder.slug, None).await?;
    let name = &live.skill.live.name;
    let recent = releases::recent(&registry, &proof, name, Some(&live.skill)).await?;
    let mut copies = Installed::all(&registry, &proof, recent).await?;
    copies.retain(|copy| copy.has_fingerprint(folder.hash));
    let matched = match &copies[..] {
        // They differ only in what the client does not hash, such as a dot-file. Told of no match,
        // it goes by its own record of what it installed, and so gets the change.
        [first, _, ..] if first.release.id() == live.id() => None,
        copies => copies.first(),
    };
    let number = |release: &Release| json!({ "version": release.version.version });
    Ok(Json(json!({
        "match": matched.map(|copy| number(&copy.release)),
        "latestVersion": number(&live),
    })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    slug: String,
    /// The live one without it.
    version: Option<String>,
}

/// A rendition as a zip, with its files at the root.
#[utoipa::path(tag = "clawhub", params(Wanted), responses((status = 200, content_type = "application/zip")))]
#[get("/download")]
pub(super) async fn clawhub_download(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    wanted: Query<Wanted>,
) -> Result<HttpResponse> {
    let Release { skill, .. } =
        releases::find(&registry, &proof, &wanted.slug, wanted.version.as_deref()).await?;
    let zip = registry.archive(&proof, &skill).await?;
    let usage = &registry.usage;
    usage.note(&proof, &skill.scope, &skill.live.name, Use::Install);
    registry.inventory.note(&proof, &skill.scope, &skill.live);
    Ok(HttpResponse::Ok().content_type("application/zip").body(zip))
}
