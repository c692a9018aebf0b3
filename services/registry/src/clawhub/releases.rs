//! Versions as the client knows them: one for each move of the pointer, so that a rollback is a
//! higher version and a number always means the same bytes.

use std::collections::HashSet;

use actix_web::http::StatusCode;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::Serialize;
use skillyard_api::{Viewpoint, code};
use skillyard_catalog::View;
use skillyard_db::{TenantTable, entities::event, log};
use skillyard_domain::{Event, ItemName, Scope, Timestamp, VersionRef};
use skillyard_platform::{ApiError, Authorized, rights::Right};
use skillyard_skill::VersionId;

use crate::{
    Registry,
    error::{Error, Result},
    lookup::Located,
};

/// The client starts at `1.0.0` and adds one to the patch, so the patch that it sends is the
/// generation that it saw.
const SERIES: &str = "1.0.";
/// The one tag that is served: what is live.
pub(super) const LATEST: &str = "latest";
/// How far back a copy is recognized.
const RECOGNIZED_MOVES: u64 = 50;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Version {
    pub version: String,
    pub created_at: Timestamp,
    /// Always empty.
    changelog: &'static str,
}

/// A version, under one of the numbers that it has been live as.
pub(super) struct Release {
    pub version: Version,
    pub skill: Located,
}

impl Version {
    fn of(scope: &Scope, generation: u64, created_at: Timestamp) -> Self {
        let version = match scope {
            // These have no pointer, and change with the program.
            Scope::Builtin => env!("CARGO_PKG_VERSION").to_owned(),
            _ => after(generation.saturating_sub(1)),
        };
        Self {
            version,
            created_at,
            changelog: "",
        }
    }
}

impl Release {
    pub fn of_live(skill: Located) -> Self {
        let at = skill.live.updated.as_ref().map_or(0, |(at, _)| *at);
        Self {
            version: Version::of(&skill.scope, skill.live.generation, at),
            skill,
        }
    }

    pub fn id(&self) -> VersionId {
        self.skill.content().id
    }
}

/// The number of the move that follows that generation.
pub(super) fn after(generation: u64) -> String {
    format!("{SERIES}{generation}")
}

/// The inverse of [`after`].
pub(super) fn generation_before(version: &str) -> Option<u64> {
    let generation = version.strip_prefix(SERIES)?.parse().ok()?;
    (after(generation) == version).then_some(generation)
}

pub(super) fn skill_name(slug: &str) -> Option<ItemName> {
    let name = slug.parse::<ItemName>().ok();
    name.filter(|name| !name.is_collection())
}

/// The caller's view of the proof's scope alone.
pub(super) async fn view(registry: &Registry, proof: &Authorized<impl Right>) -> Result<View> {
    let alone = Viewpoint {
        scope: Some(proof.scope().name()),
        ..Viewpoint::default()
    };
    registry.view(proof, &alone).await
}

/// What is live under a slug in that view, or the version asked for.
pub(super) async fn find(
    registry: &Registry,
    proof: &Authorized<impl Right>,
    slug: &str,
    version: Option<&str>,
) -> Result<Release> {
    let view = view(registry, proof).await?;
    let Some(name) = skill_name(slug).filter(|name| view.first(&name.key()).is_some()) else {
        // The client tells a new name by these first words, and not by the status.
        let scope = proof.scope().name();
        let message = format_args!("skill not found: there is no `{slug}` in {scope}");
        return Err(ApiError::new(StatusCode::NOT_FOUND, code::SKILL_NOT_FOUND, message).into());
    };
    let live = Release::of_live(registry.locate(proof, &name, None).await?);
    let Some(wanted) = version.filter(|wanted| *wanted != live.version.version) else {
        return Ok(live);
    };
    let absent = || ApiError::no_such("version", wanted);
    let generation = generation_before(wanted).ok_or_else(absent)?;
    // The generation is no column, so the text narrows the rows and the parsed record decides.
    let mention = format!("\"generation\":{},", generation.saturating_add(1));
    let candidates = moves_of(proof, &name).filter(event::Column::Record.contains(mention));
    let moves = read(proof, candidates).await?;
    let found = moves.into_iter().find(|(it, _)| it.version == wanted);
    let (version, id) = found.ok_or_else(absent)?;
    let at = VersionRef::Id(id);
    let skill = registry.locate(proof, &name, Some(&at)).await?;
    Ok(Release { version, skill })
}

/// The newest first. A move that left nothing live is left out.
pub(super) async fn numbers(
    proof: &Authorized<impl Right>,
    name: &ItemName,
    offset: u64,
    limit: u64,
) -> Result<Vec<(Version, VersionId)>> {
    let to_something = event::Column::Record.not_like("%\"to\":null%");
    let moves = moves_of(proof, name).filter(to_something);
    read(proof, moves.offset(offset).limit(limit)).await
}

/// Each version that has been live of late, under its highest number, `live` first.
pub(super) async fn recent(
    registry: &Registry,
    proof: &Authorized<impl Right>,
    name: &ItemName,
    live: Option<&Located>,
) -> Result<Vec<Release>> {
    let mut releases = Vec::from_iter(live.cloned().map(Release::of_live));
    let mut seen: HashSet<_> = releases.iter().map(Release::id).collect();
    for (version, id) in numbers(proof, name, 0, RECOGNIZED_MOVES).await? {
        if !seen.insert(id) {
            continue;
        }
        let at = VersionRef::Id(id);
        // A recalled copy is recognized, so that the client's `update` replaces it.
        let found = registry.locate_despite(proof, name, Some(&at), |recall| !recall.purged);
        match found.await {
            Ok(skill) => releases.push(Release { version, skill }),
            Err(Error::NoVersion { .. }) => {}
            Err(Error::Api(error)) if error.code() == code::RECALLED => {}
            Err(error) => return Err(error),
        }
    }
    Ok(releases)
}

pub(super) fn moves_of(proof: &Authorized<impl Right>, name: &ItemName) -> Select<event::Entity> {
    event::Entity::of(proof.tenant())
        .filter(event::Column::Subject.eq(log::subject(proof.scope(), &name.key())))
        .filter(log::is_move())
        .order_by_desc(event::Column::Sequence)
}

async fn read(
    proof: &Authorized<impl Right>,
    moves: Select<event::Entity>,
) -> Result<Vec<(Version, VersionId)>> {
    let (scope, mut versions) = (proof.scope().name(), Vec::new());
    for row in moves.all(proof.reader()).await? {
        let record = log::parse(&row)?;
        if let Event::PointerMoved(moved) = record.event
            && let Some(id) = moved.to
        {
            versions.push((Version::of(&scope, moved.generation, record.at), id));
        }
    }
    Ok(versions)
}
