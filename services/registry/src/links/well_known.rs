//! The well-known index, in its 0.2 and its legacy form.

use actix_web::{
    HttpRequest, HttpResponse, get,
    web::{Data, Path},
};
use serde::Serialize;
use skillyard_platform::{LinkUse, Platform};

use super::{files::Listing, visit::Visit};
use crate::{Registry, error::Result};

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

#[derive(Serialize)]
struct Index {
    #[serde(rename = "$schema")]
    schema: &'static str,
    skills: Vec<Artifact>,
}

#[derive(Serialize)]
struct Artifact {
    name: String,
    description: String,
    r#type: &'static str,
    /// Relative, so that no body holds the secret.
    url: String,
    digest: String,
}

/// A link's well-known index. `link` is its secret, alone or followed by `/NAME` or
/// `/collection:ID`.
#[utoipa::path(tag = "links", security(()), responses((status = 200, description = "An index of version 0.2")))]
#[get("/links/{link:[^/]+/?[^/]*}/.well-known/agent-skills/index.json")]
pub(super) async fn link_index(
    platform: Data<Platform>,
    registry: Data<Registry>,
    request: HttpRequest,
    link: Path<String>,
) -> Result<HttpResponse> {
    let visit = Visit::begin(platform, &registry, &request, &link, LinkUse::Index).await?;
    let skills = visit.skills();
    let digests = registry.archive_digests(&visit.proof, &skills).await?;
    let artifacts = skills.iter().zip(digests).map(|(skill, digest)| Artifact {
        name: skill.portable_name(),
        description: skill.strict_description(),
        r#type: "archive",
        url: format!("{}/skill.zip", skill.portable_name()),
        digest: format!("sha256:{digest}"),
    });
    visit.answer_json(&Index {
        schema: SCHEMA,
        skills: artifacts.collect(),
    })
}

/// The live version of a skill in a link's index.
#[utoipa::path(tag = "links", security(()), responses((status = 200, description = "Its strict rendition", content_type = "application/zip")))]
#[get("/links/{link:[^/]+/?[^/]*}/.well-known/agent-skills/{name}/skill.zip")]
pub(super) async fn link_archive(
    platform: Data<Platform>,
    registry: Data<Registry>,
    request: HttpRequest,
    path: Path<(String, String)>,
) -> Result<HttpResponse> {
    let (link, name) = path.into_inner();
    let visit = Visit::begin(platform, &registry, &request, &link, LinkUse::Artifact).await?;
    let skill = visit.skill(&name)?;
    let zip = registry.archive(&visit.proof, &skill).await?;
    (registry.inventory).note(&visit.proof, &skill.scope, &skill.live);
    Ok(visit.answer("application/zip", zip))
}

/// A link's well-known index, in the form that lists files.
#[utoipa::path(tag = "links", security(()), responses((status = 200, description = "A legacy index")))]
#[get("/links/{link:[^/]+/?[^/]*}/.well-known/skills/index.json")]
pub(super) async fn legacy_link_index(
    platform: Data<Platform>,
    registry: Data<Registry>,
    request: HttpRequest,
    link: Path<String>,
) -> Result<HttpResponse> {
    let visit = Visit::begin(platform, &registry, &request, &link, LinkUse::Index).await?;
    visit.answer_json(&Listing::of(&visit.skills()))
}
