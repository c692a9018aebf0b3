//! Who is calling, and what a scope holds.

use std::{cmp::Reverse, sync::Arc};

use actix_web::{
    get,
    web::{Data, Json, Path, Query},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillyard_api::SearchQuery;
use skillyard_catalog::{Entry, View};
use skillyard_domain::Scope;
use skillyard_platform::{Authorized, rights::Read};
use utoipa::IntoParams;

use super::{
    printable,
    releases::{self, Release},
};
use crate::{Registry, error::Result, view::through};

const DEFAULT_LIMIT: u32 = 25;
const MAX_LIMIT: u32 = 200;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct Slug {
    /// A skill's portable name.
    pub slug: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    /// At most 200; 25 without it.
    limit: Option<u32>,
    /// The `nextCursor` of the page before.
    cursor: Option<u32>,
}

impl Paging {
    fn offset(&self) -> usize {
        self.cursor.unwrap_or_default() as usize
    }

    /// One more than a page, to tell whether another follows.
    fn to_fetch(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT) as usize + 1
    }

    fn page(&self, mut items: Vec<impl Serialize>) -> Json<Value> {
        let limit = self.to_fetch() - 1;
        let next = (items.len() > limit).then(|| (self.offset() + limit).to_string());
        items.truncate(limit);
        Json(json!({ "items": items, "nextCursor": next }))
    }
}

/// The caller's id.
#[utoipa::path(tag = "clawhub", responses((status = 200, body = Object)))]
#[get("/whoami")]
pub(super) async fn clawhub_whoami(proof: Authorized<Read>) -> Json<Value> {
    Json(json!({ "user": { "handle": proof.user() } }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    q: String,
    /// At most 50; 25 without it.
    limit: Option<u32>,
    /// `exact` finds only the skill of that name.
    mode: Option<String>,
}

/// Find the skills that fit a task, some keywords or a name.
#[utoipa::path(tag = "clawhub", params(Search), responses((status = 200, body = Object)))]
#[get("/search")]
pub(super) async fn clawhub_search(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    search: Query<Search>,
) -> Result<Json<Value>> {
    let Search { q, limit, mode } = search.into_inner();
    let view = Arc::new(releases::view(&registry, &proof).await?);
    let found = if mode.as_deref() == Some("exact") {
        Vec::from_iter(releases::skill_name(&q).map(|name| (name, 1.0)))
    } else {
        let query = SearchQuery {
            q,
            limit: Some(limit.unwrap_or(DEFAULT_LIMIT).min(SearchQuery::MAX_LIMIT)),
            tag: None,
            collection: None,
        };
        let hits = registry.search(&proof, Arc::clone(&view), query).await?;
        let scored = hits.into_iter().map(|hit| (hit.summary.name, hit.score));
        scored.collect()
    };
    let results = found.into_iter().filter_map(|(name, score)| {
        let release = release_of(view.first(&name.key())?)?;
        let mut result = describe(&release);
        result["score"] = score.into();
        result["version"] = release.version.version.into();
        result["ownerHandle"] = proof.tenant().as_str().into();
        Some(result)
    });
    Ok(Json(json!({ "results": results.collect::<Vec<_>>() })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Prefix {
    /// Only the names that start so, in their order. Without it, the last changed come first.
    prefix: Option<String>,
}

/// What is live.
#[utoipa::path(tag = "clawhub", params(Prefix, Paging), responses((status = 200, body = Object)))]
#[get("/skills")]
pub(super) async fn clawhub_list(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    only: Query<Prefix>,
    paging: Query<Paging>,
) -> Result<Json<Value>> {
    let view = releases::view(&registry, &proof).await?;
    through(view, move |view| paging.page(listed(view, &only, &paging))).await
}

fn listed(view: &View, only: &Prefix, paging: &Paging) -> Vec<Value> {
    let mut entries: Vec<_> = view.entries().collect();
    match only.prefix.as_deref().map(str::to_lowercase) {
        Some(prefix) => entries.retain(|entry| entry.key.starts_with(&prefix)),
        None => entries.sort_by_key(|it| Reverse(it.live.updated.as_ref().map(|(at, _)| *at))),
    }
    let releases = entries.into_iter().filter_map(release_of);
    let page = releases.skip(paging.offset()).take(paging.to_fetch());
    let items = page.map(|release| {
        let mut item = describe(&release);
        item["latestVersion"] = json!(release.version);
        item
    });
    items.collect()
}

/// One skill, and its live version.
#[utoipa::path(tag = "clawhub", params(Slug), responses((status = 200, body = Object)))]
#[get("/skills/{slug}")]
pub(super) async fn clawhub_skill(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Slug>,
) -> Result<Json<Value>> {
    let live = releases::find(&registry, &proof, &path.slug, None).await?;
    Ok(Json(json!({
        "skill": describe(&live),
        "latestVersion": live.version,
        "owner": { "handle": proof.tenant() },
    })))
}

/// One version for each time that something went live, the newest first.
#[utoipa::path(tag = "clawhub", params(Slug, Paging), responses((status = 200, body = Object)))]
#[get("/skills/{slug}/versions")]
pub(super) async fn clawhub_versions(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Slug>,
    paging: Query<Paging>,
) -> Result<Json<Value>> {
    let live = releases::find(&registry, &proof, &path.slug, None).await?;
    if live.skill.scope == Scope::Builtin {
        return Ok(paging.page(vec![live.version]));
    }
    let (offset, limit) = (paging.offset() as u64, paging.to_fetch() as u64);
    let numbers = releases::numbers(&proof, &live.skill.live.name, offset, limit).await?;
    Ok(paging.page(numbers.into_iter().map(|(version, _)| version).collect()))
}

/// None for a collection, which the client has no word for.
fn release_of(entry: Entry<'_>) -> Option<Release> {
    (!entry.live.name.is_collection()).then(|| Release::of_live(entry.into()))
}

fn describe(Release { version, skill }: &Release) -> Value {
    json!({
        "slug": skill.portable_name(),
        "displayName": skill.live.name,
        "summary": printable(&skill.strict_description()),
        "tags": { releases::LATEST: version.version },
        "stats": {},
        "createdAt": version.created_at,
        "updatedAt": version.created_at,
    })
}
