//! Skills file by file, as the legacy well-known index and OpenProgram's JSON index offer them.

use actix_web::{
    HttpRequest, HttpResponse, get,
    web::{Data, Path},
};
use serde::Serialize;
use skillyard_platform::{ApiError, LinkUse, Platform};
use skillyard_skill::DOCUMENT;

use super::visit::Visit;
use crate::{Registry, error::Result, lookup::Located};

/// A skill may have a file of the first name, which then wins. None can have one of the second.
const INDEX_NAMES: [&str; 2] = ["index.json", "skill:index.json"];

#[derive(Serialize)]
pub(super) struct Listing<'a> {
    skills: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: String,
    description: String,
    files: Vec<&'a str>,
}

impl<'a> Listing<'a> {
    /// Leaves out a skill that would not arrive whole. Clients put a path into a URL unescaped, and
    /// `skills` drops the whole index over one path with two dots in a row.
    pub fn of(skills: &'a [Located]) -> Self {
        let listed = skills.iter().map(|skill| {
            let files = skill.content().files.files().iter();
            Listed {
                name: skill.portable_name(),
                description: skill.strict_description(),
                files: files.map(|file| file.path.as_str()).collect(),
            }
        });
        let travels = |path: &&str| !path.contains(['#', '%']) && !path.contains("..");
        let whole = listed.filter(|skill| skill.files.iter().all(travels));
        Self {
            skills: whole.collect(),
        }
    }
}

/// A file of a skill in a link's legacy index.
#[utoipa::path(tag = "links", security(()), responses((status = 200, description = "The bytes", content_type = "*/*")))]
#[get("/links/{link:[^/]+/?[^/]*}/.well-known/skills/{name}/{path:.*}")]
pub(super) async fn legacy_link_file(
    platform: Data<Platform>,
    registry: Data<Registry>,
    request: HttpRequest,
    path: Path<(String, String, String)>,
) -> Result<HttpResponse> {
    let (link, name, path) = path.into_inner();
    let visit = Visit::begin(platform, &registry, &request, &link, LinkUse::Artifact).await?;
    file(&registry, &visit, &visit.skill(&name)?, &path).await
}

/// One skill's JSON index, at `index.json`, and its files beside it.
#[utoipa::path(tag = "links", security(()), responses((status = 200, description = "The index, or a file's bytes", content_type = "*/*")))]
#[get("/links/{link}/{name}/{path:.*}")]
pub(super) async fn link_skill_file(
    platform: Data<Platform>,
    registry: Data<Registry>,
    request: HttpRequest,
    path: Path<(String, String, String)>,
) -> Result<HttpResponse> {
    let (link, name, path) = path.into_inner();
    let visit = Visit::begin(platform, &registry, &request, &link, LinkUse::Artifact).await?;
    let skill = visit.skill(&name)?;
    if !INDEX_NAMES.contains(&&*path) || skill.content().files.get(&path).is_some() {
        return file(&registry, &visit, &skill, &path).await;
    }
    let listing = Listing::of(std::slice::from_ref(&skill));
    if listing.skills.is_empty() {
        let message =
            "a JSON index cannot list this skill, since a path in it has `#`, `%` or `..`";
        return Err(ApiError::conflict(message).into());
    }
    visit.answer_json(&listing)
}

async fn file(
    registry: &Registry,
    visit: &Visit,
    skill: &Located,
    path: &str,
) -> Result<HttpResponse> {
    let entry = skill.content().files.get(path);
    let entry = entry.ok_or_else(|| ApiError::not_found("that skill has no such file"))?;
    let stored = registry.file(&visit.proof, entry).await?;
    (registry.inventory).note(&visit.proof, &skill.scope, &skill.live);
    let strict = (path == DOCUMENT).then(|| skill.strict_document(&stored));
    // No type that a browser would run, whatever the file's name.
    let bytes = strict.flatten().unwrap_or(stored);
    Ok(visit.answer("application/octet-stream", bytes))
}
