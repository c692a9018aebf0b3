//! The catalog: a project's view, to search and to filter.

use askama::Template;
use serde::Deserialize;
use skillyard_api::{
    CatalogEntry, CatalogFilter, CatalogPage, ReadinessFilter, SearchQuery, Summary,
};
use skillyard_domain::{Level, Scope};
use skillyard_skill::SkillName;

use super::switches::{self, Toggle};
use crate::{
    error::Result,
    fields::{Choice, choices},
    frame::{self, Section},
    paths::{self, Pager},
    visit::{Visit, Visitor},
    words::{Amount, Badge, Moment, Prose, badge, badges_of},
};

const PAGE_SIZE: u64 = 50;
const MAX_NOT_LIVE: usize = 12;
const READINESS: [(&str, &str); 3] = [
    ("ready", "Ready anywhere"),
    ("needs_setup", "Needs setup"),
    ("gpu", "Needs a GPU"),
];

#[derive(Deserialize)]
struct Asked {
    #[serde(default)]
    q: String,
    scope: Option<Scope>,
    tag: Option<String>,
    readiness: Option<ReadinessFilter>,
    collection: Option<SkillName>,
    /// For whom the switches are.
    level: Option<Level>,
    #[serde(default)]
    offset: u64,
}

struct Row {
    url: String,
    skill: Summary,
    members: Option<u64>,
    badges: Vec<Badge>,
    toggle: Option<Toggle>,
}

/// A draft, or a name that a recall has emptied.
struct NotLive {
    url: String,
    name: String,
    badge: Badge,
}

#[derive(Template)]
#[template(path = "catalog.html")]
struct Page<'a> {
    visit: &'a Visit,
    asked: &'a Asked,
    rows: Vec<Row>,
    count: String,
    pager: Pager,
    scopes: Vec<Choice>,
    tags: Vec<Choice>,
    readiness: Vec<Choice>,
    levels: Vec<Choice>,
    not_live: Vec<NotLive>,
    /// Where a new skill would go.
    writable: Option<Scope>,
    /// The project, or without one the person, has no skills yet.
    is_new: bool,
}

pub(crate) async fn home(visit: Visitor) -> Result {
    Ok(frame::redirect(&visit.catalog_url()))
}

pub(crate) async fn show(visit: Visitor) -> Result {
    let asked: Asked = visit.query()?;
    let typed = Some(asked.q.trim()).filter(|text| !text.is_empty());
    let filter = CatalogFilter {
        contains: typed.map(str::to_owned),
        within: asked.scope.clone(),
        collection: asked.collection.clone(),
        tag: asked.tag.clone(),
        readiness: asked.readiness,
    };
    let from = visit.viewpoint(asked.scope.as_ref());
    let page = visit
        .api
        .catalog(&from, &filter, asked.offset, PAGE_SIZE)
        .await?;
    let (entries, count, pager) = if typed.is_some() {
        let hits = merged(search(&visit, &asked).await?, &page.entries);
        let count = format!("{}, best first", hits.len().of("result"));
        (hits, count, Pager::default())
    } else {
        let pager = visit.pager(asked.offset, PAGE_SIZE, page.next_offset);
        (page.entries.clone(), count(&page, asked.offset), pager)
    };

    let own = visit
        .project
        .clone()
        .map_or(Scope::Personal, Scope::Project)
        .to_string();
    let tally = |scope: &str| {
        page.scopes
            .iter()
            .find(|it| it.name == scope)
            .map(|it| it.skills)
    };
    let scopes = visit.scopes().into_iter().map(|scope| {
        let count = tally(&scope.to_string()).map(|count| format!(" ({})", count.grouped()));
        (
            scope.clone(),
            format!("{scope}{}", count.unwrap_or_default()),
        )
    });
    let tags = page.tags.iter().map(|tag| &tag.name);
    let rare = asked
        .tag
        .as_ref()
        .filter(|tag| tags.clone().all(|known| known != *tag));
    let readiness = serde_json::to_value(asked.readiness).unwrap_or_default();
    let content = Page {
        visit: &visit,
        asked: &asked,
        rows: entries
            .into_iter()
            .map(|entry| row(&visit, &asked, &page, entry))
            .collect(),
        count,
        pager,
        scopes: choices(scopes, asked.scope.as_ref()),
        tags: choices(tags.chain(rare).map(|tag| (tag, tag)), asked.tag.as_ref()),
        readiness: choices(READINESS, readiness.as_str()),
        levels: switches::levels(&visit, asked.level.as_ref()),
        not_live: not_live(&visit, &page),
        writable: visit.writable_scopes().into_iter().next(),
        is_new: tally(&own) == Some(0),
    };
    visit.page(Section::Catalog, "Catalog", content)
}

async fn search(visit: &Visit, asked: &Asked) -> Result<Vec<CatalogEntry>> {
    let mut from = visit.viewpoint(asked.scope.as_ref());
    from.scope.clone_from(&asked.scope);
    let query = SearchQuery {
        q: asked.q.clone(),
        limit: Some(SearchQuery::MAX_LIMIT),
        tag: asked.tag.clone(),
        collection: asked.collection.clone(),
    };
    let hits = visit.api.search(&from, &query).await?.results.into_iter();
    let hits = hits.filter(|hit| {
        asked
            .readiness
            .is_none_or(|it| it.admits(&hit.summary.traits))
    });
    Ok(hits
        .map(|hit| CatalogEntry {
            summary: hit.summary,
            members: None,
        })
        .collect())
}

/// The names that hold what was typed come first. Search alone would miss those that are shadowed
/// or switched off.
fn merged(hits: Vec<CatalogEntry>, by_name: &[CatalogEntry]) -> Vec<CatalogEntry> {
    let is_among = |all: &[CatalogEntry], CatalogEntry { summary, .. }: &CatalogEntry| {
        all.iter()
            .any(|it| (&it.summary.scope, &it.summary.name) == (&summary.scope, &summary.name))
    };
    let (both, others): (Vec<_>, Vec<_>) = hits.into_iter().partition(|hit| is_among(by_name, hit));
    let unranked: Vec<_> = by_name
        .iter()
        .filter(|it| !is_among(&both, it))
        .cloned()
        .collect();
    both.into_iter()
        .chain(unranked)
        .chain(others)
        .take(PAGE_SIZE as usize)
        .collect()
}

fn count(page: &CatalogPage, offset: u64) -> String {
    let (shown, total) = (page.entries.len() as u64, page.total);
    if shown == total || shown == 0 {
        return total.of("item");
    }
    let (first, last) = ((offset + 1).grouped(), (offset + shown).grouped());
    format!("{first}–{last} of {}", total.of("item"))
}

fn row(visit: &Visit, asked: &Asked, page: &CatalogPage, entry: CatalogEntry) -> Row {
    let CatalogEntry {
        summary: mut skill,
        members,
    } = entry;
    let (mut badges, key) = (badges_of(&skill), skill.name.key());
    let has_draft = page
        .drafts
        .iter()
        .any(|it| it.scope == skill.scope && it.name.key() == key);
    badges.extend(has_draft.then(|| badge("warn", "draft")));
    let url = match members {
        Some(count) => {
            skill.description = skill.description.replace("{count}", &count.to_string());
            paths::query([
                ("collection", Some(skill.name.bare().to_string())),
                ("scope", Some(skill.scope.to_string())),
            ])
        }
        None => visit.skill_url(&skill.scope, &skill.name),
    };
    let toggle = Toggle::of(visit, &skill, asked.level.as_ref());
    Row {
        url,
        skill,
        members,
        badges,
        toggle,
    }
}

fn not_live(visit: &Visit, page: &CatalogPage) -> Vec<NotLive> {
    let recalled = page.recalled.iter().map(|it| NotLive {
        url: format!("{}/history", visit.skill_url(&it.scope, &it.name)),
        name: it.name.to_string(),
        badge: badge("bad", "recalled"),
    });
    let drafts = page.drafts.iter().map(|it| NotLive {
        url: format!(
            "{}?version={}",
            visit.skill_url(&it.scope, &it.name),
            it.number
        ),
        name: it.name.to_string(),
        badge: badge("warn", "draft"),
    });
    recalled
        .take(MAX_NOT_LIVE)
        .chain(drafts.take(MAX_NOT_LIVE))
        .collect()
}
