//! A view as a person browses it.

use std::collections::HashMap;

use actix_web::{
    get,
    web::{Data, Json, Query},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use skillyard_api::{
    CatalogEntry, CatalogFilter, CatalogPage, DraftInfo, EmptiedName, Tally, Viewpoint,
};
use skillyard_catalog::{Live, Shelf, View};
use skillyard_db::entities::version;
use skillyard_domain::{ItemName, Scope};
use skillyard_platform::{
    Authorized, Page,
    rights::{Read, SignedIn},
};

use super::summary;
use crate::{Registry, error::Result, lookup::versions_in_sight};

const MAX_TAGS: usize = 100;
/// Of drafts and of emptied names, for each scope.
const MAX_NOT_LIVE: usize = 100;

type Shelves<'a> = [&'a (Scope, Shelf)];

/// List a page of the view for a person: with what is shadowed, switched off, drafted or recalled.
#[utoipa::path(tag = "view", params(Viewpoint, CatalogFilter, Page), responses((status = 200, body = CatalogPage)))]
#[get("/api/v1/view/catalog")]
pub(crate) async fn browse_view(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    filter: Query<CatalogFilter>,
    page: Query<Page>,
) -> Result<Json<CatalogPage>> {
    let view = registry.view(&proof, &from).await?;
    let is_wanted =
        |(scope, _): &&(Scope, Shelf)| filter.within.as_ref().is_none_or(|only| only == scope);
    let shelves: Vec<_> = view.shelves().iter().filter(is_wanted).collect();

    // A page lies within that many of each shelf's first keys.
    let depth = (page.offset() + page.rows_to_fetch()) as usize;
    let (mut total, mut keys) = (0, Vec::new());
    for (scope, shelf) in shelves.iter().copied() {
        let (count, first) = matching(shelf, &filter, depth);
        total += count as u64;
        let is_skill = |key| {
            shelf
                .get(key)
                .is_some_and(|(_, live)| !live.name.is_collection())
        };
        keys.extend(first.into_iter().map(|key| (is_skill(key), key, scope)));
    }
    keys.sort();
    let (keys, next_offset) = page.of(keys);
    let entries = keys
        .into_iter()
        .filter_map(|(_, key, scope)| entry(&view, scope, key));
    let scopes = view.shelves().iter().map(|(scope, shelf)| Tally {
        name: scope.to_string(),
        skills: shelf.outline().skills() as u64,
    });
    Ok(Json(CatalogPage {
        entries: entries.collect(),
        total,
        scopes: scopes.collect(),
        tags: tags(&view),
        drafts: drafts(&proof, &shelves).await?,
        recalled: emptied(&shelves),
        next_offset,
    }))
}

/// How many keys of a shelf match, and the first `depth` of them.
fn matching<'a>(shelf: &'a Shelf, filter: &CatalogFilter, depth: usize) -> (usize, Vec<&'a str>) {
    let outline = shelf.outline();
    let members = filter.collection.clone().map(|id| {
        let members = outline.members.get(&ItemName::Collection(id).key());
        members.map_or(&[][..], Vec::as_slice)
    });
    if filter.contains.is_none() && filter.tag.is_none() && filter.readiness.is_none() {
        let lists = members.map_or([&outline.collections[..], &outline.loose], |only| {
            [only, &[]]
        });
        let first = lists.into_iter().flatten().take(depth).map(String::as_str);
        return (lists[0].len() + lists[1].len(), first.collect());
    }
    let tag = filter.tag.as_deref().map(str::to_lowercase);
    let part = filter.contains.as_deref().map(|text| {
        text.to_lowercase()
            .replace("::", "-")
            .replace([' ', '_'], "-")
    });
    let admits = |key: &str, live: &Live| {
        let traits = &live.content.traits;
        let has = |wanted: &String| traits.tags.iter().any(|tag| tag.to_lowercase() == *wanted);
        !live.name.is_collection()
            && part.as_ref().is_none_or(|part| key.contains(part))
            && members.is_none_or(|keys| keys.binary_search_by(|own| own.as_str().cmp(key)).is_ok())
            && tag.as_ref().is_none_or(has)
            && filter.readiness.is_none_or(|wanted| wanted.admits(traits))
    };
    let mut keys = shelf
        .iter()
        .filter(|(key, live)| admits(key, live))
        .map(|(key, _)| key);
    let first: Vec<_> = keys.by_ref().take(depth).collect();
    (first.len() + keys.count(), first)
}

fn entry(view: &View, scope: &Scope, key: &str) -> Option<CatalogEntry> {
    let (_, shelf) = view.shelves().iter().find(|(own, _)| own == scope)?;
    let entry = view.shelved(scope, key)?;
    let count = || shelf.outline().members.get(key).map_or(0, Vec::len) as u64;
    Some(CatalogEntry {
        members: entry.live.name.is_collection().then(count),
        summary: summary(entry),
    })
}

fn tags(view: &View) -> Vec<Tally> {
    let mut counts = HashMap::<_, u64>::new();
    for (_, shelf) in view.shelves() {
        for (tag, count) in shelf.outline().tags.iter().take(MAX_TAGS) {
            *counts.entry(tag).or_default() += count;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by(|a, b| (b.1, a.0).cmp(&(a.1, b.0)));
    let tally = |(name, skills): (&String, u64)| Tally {
        name: name.clone(),
        skills,
    };
    counts.into_iter().take(MAX_TAGS).map(tally).collect()
}

async fn drafts(proof: &Authorized<SignedIn>, shelves: &Shelves<'_>) -> Result<Vec<DraftInfo>> {
    let (recalls, mut drafts) = (proof.recalls().await?, Vec::<DraftInfo>::new());
    // What a mirror fetches waits as proposals, and is nobody's draft.
    let is_written =
        |(scope, _): &&&(Scope, Shelf)| !matches!(scope, Scope::Builtin | Scope::Mirror(_));
    for (scope, shelf) in shelves.iter().filter(is_written) {
        let rows = versions_in_sight(&proof.also_in::<Read>(scope)?)
            .filter(version::Column::LastActive.is_null())
            .order_by_desc(version::Column::CreatedAt)
            .limit(MAX_NOT_LIVE as u64);
        for row in rows.all(proof.reader()).await? {
            let number = row.number as u32;
            let is_newest = shelf
                .get(&row.key)
                .is_none_or(|(_, live)| live.number < number)
                && !drafts
                    .iter()
                    .any(|it| it.scope == *scope && it.name.key() == row.key);
            if is_newest
                && recalls.get(&row.scope, *row.version_id).is_none()
                && let Ok(name) = row.key.parse()
            {
                drafts.push(DraftInfo {
                    scope: scope.clone(),
                    name,
                    number,
                });
            }
        }
    }
    Ok(drafts)
}

fn emptied(shelves: &Shelves<'_>) -> Vec<EmptiedName> {
    let names = shelves.iter().flat_map(|(scope, shelf)| {
        let names = shelf.vacant_keys().filter_map(|key| key.parse().ok());
        names.take(MAX_NOT_LIVE).map(|name| EmptiedName {
            scope: scope.clone(),
            name,
        })
    });
    names.collect()
}
