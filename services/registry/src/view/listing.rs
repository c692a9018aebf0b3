//! A view as a list.

use std::collections::HashMap;

use itertools::{Either, Itertools};
use skillyard_api::{CollectionSummary, ListFilter, SkillList, Standing, Summary, SwitchedOff};
use skillyard_catalog::{Entry, View};
use skillyard_domain::{ItemName, QualifiedName};
use skillyard_platform::Page;
use skillyard_skill::SkillName;

use super::{names::absent, through};
use crate::{error::Result, lookup::Located};

pub(crate) fn summary(entry: Entry<'_>) -> Summary {
    let standing = Standing {
        needs_scope: entry.label().scope.is_some(),
        shadows: entry.shadows(),
        shadowed_by: entry.shadowed_by().cloned(),
        switched_off: entry.switched_off().map(|(level, state)| SwitchedOff {
            level: level.clone(),
            state,
        }),
    };
    Summary {
        standing,
        ..Located::from(entry).summary()
    }
}

pub(crate) async fn listing(view: View, filter: ListFilter, page: Page) -> Result<SkillList> {
    through(view, move |view| page_of(view, &filter, page)).await?
}

fn page_of(view: &View, filter: &ListFilter, page: Page) -> Result<SkillList> {
    let only = filter
        .collection
        .as_ref()
        .map(|id| collection_key(view, id))
        .transpose()?;
    let skills = || {
        let entries = match filter.hidden {
            true => Either::Left(view.everything()),
            false => Either::Right(view.entries()),
        };
        let skills = entries.filter(|entry| !entry.live.name.is_collection());
        skills.map(|skill| (skill, skill.collection().map(SkillName::portable)))
    };
    let collections = view.collections();
    let collections = Vec::from_iter(collections.filter(|it| filter.hidden || it.is_offered()));
    // Only this goes through the whole view.
    let counts = match collections.is_empty() {
        true => HashMap::new(),
        false => skills().filter_map(|(_, collection)| collection).counts(),
    };
    let listed = skills().filter(|(_, collection)| match &only {
        Some(_) => *collection == only,
        None => filter.members || collection.is_none(),
    });

    let collections = collections.into_iter().map(|entry| {
        let id = entry.live.name.bare().clone();
        let count = counts.get(&id.portable()).map_or(0, |&count| count as u64);
        CollectionSummary {
            id,
            count,
            summary: summary(entry),
        }
    });
    let (skills, next_offset) = page.of(listed.map(|(skill, _)| skill));
    Ok(SkillList {
        skills: skills.into_iter().map(summary).collect(),
        collections: collections.collect(),
        next_offset,
    })
}

/// The portable id of a collection that is in the view.
pub(crate) fn collection_key(view: &View, id: &SkillName) -> Result<String> {
    let name = QualifiedName {
        scope: None,
        name: ItemName::Collection(id.clone()),
    };
    view.first(&name.name.key())
        .map(|_| id.portable())
        .ok_or_else(|| absent(view, &name))
}
