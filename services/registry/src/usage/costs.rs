//! The costs and uses of the skills in a view.

use std::collections::HashMap;

use actix_web::{
    get,
    web::{Data, Json, Query},
};
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{Cost, CostFilter, CostList, Standing, Summary, Viewpoint};
use skillyard_background as background;
use skillyard_catalog::{Content, Entry, View};
use skillyard_db::{TenantTable, find_in};
use skillyard_domain::{ItemName, Scope};
use skillyard_platform::{
    Authorized, Caller, Page,
    rights::{Read, SignedIn},
};
use skillyard_prompt::{VOCABULARY, line_of};
use skillyard_skill::{DOCUMENT, Digest, FileEntry, SkillName};

use super::table::{Column, Entity, Model};
use crate::{
    Registry,
    error::Result,
    prompt::tokens,
    storage::in_batches,
    view::{named, summary},
};

/// A skill that has not been counted yet is read and tokenized, so pages are small.
const DEFAULT_PAGE: u32 = 150;
const MAX_PAGE: u32 = 500;
const BATCH_BYTES: u64 = 4 << 20;

/// List what each skill costs in tokens, and how often it was loaded and installed.
#[utoipa::path(tag = "view", params(Viewpoint, CostFilter, Page), responses((status = 200, body = CostList)))]
#[get("/api/v1/view/costs")]
pub(super) async fn list_costs(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    filter: Query<CostFilter>,
    page: Query<Page>,
) -> Result<Json<CostList>> {
    let view = registry.view(&proof, &from).await?;
    let (entries, next_offset) = page
        .sized(DEFAULT_PAGE, MAX_PAGE)
        .of(chosen(&view, &filter)?);
    Ok(Json(CostList {
        skills: registry.costs(&proof, &entries).await?,
        vocabulary: VOCABULARY.to_owned(),
        next_offset,
    }))
}

fn chosen<'a>(view: &'a View, filter: &CostFilter) -> Result<Vec<Entry<'a>>> {
    let collection = match filter
        .name
        .as_ref()
        .map(|name| named(view, name))
        .transpose()?
    {
        Some(skill) if !skill.live.name.is_collection() => return Ok(vec![skill]),
        collection => collection.map(|entry| entry.live.name.bare().portable()),
    };
    let entries = view.entries().filter(|entry| {
        !entry.live.name.is_collection()
            && (collection.is_none() || entry.collection().map(SkillName::portable) == collection)
    });
    Ok(entries.collect())
}

fn body(content: &Content) -> Option<&FileEntry> {
    content.files.get(DOCUMENT)
}

fn references(content: &Content) -> impl Iterator<Item = &FileEntry> {
    content
        .traits
        .auto_load
        .iter()
        .filter_map(|path| content.files.get(path.as_str()))
}

/// The files that arrive with each load.
fn loaded(content: &Content) -> impl Iterator<Item = &FileEntry> {
    body(content).into_iter().chain(references(content))
}

impl Registry {
    /// [`Cost::total_tokens`] of any stored version, as if it were offered outside a collection.
    pub(crate) async fn context_tokens(
        &self,
        caller: &Caller,
        name: &ItemName,
        content: &Content,
    ) -> Result<u64> {
        let of_file = self.file_tokens(caller, loaded(content)).await?;
        let files: usize = loaded(content).map(|file| of_file[&file.sha256]).sum();
        let line = if content.traits.hidden_from_model {
            0
        } else {
            let (tenant, line) = (caller.tenant().clone(), line_of(&alone(name, content)));
            background::run(move || tokens::of_text(&tenant, &line)).await?
        };
        Ok((line + files) as u64)
    }

    async fn costs(
        &self,
        proof: &Authorized<SignedIn>,
        entries: &[Entry<'_>],
    ) -> Result<Vec<Cost>> {
        let files = entries.iter().flat_map(|entry| loaded(&entry.live.content));
        let (of_file, uses) = (
            self.file_tokens(proof, files).await?,
            uses(proof, entries).await?,
        );
        let tenant = proof.tenant().clone();
        let lines: Vec<_> = entries
            .iter()
            .map(|&entry| line_of(&summary(entry)))
            .collect();
        let lines: Vec<_> = background::run(move || {
            lines
                .iter()
                .map(|line| tokens::of_text(&tenant, line))
                .collect()
        })
        .await?;

        let costs = entries.iter().zip(lines).map(|(&entry, line_tokens)| {
            let used = uses.get(&(entry.scope, entry.key.to_owned()));
            Cost {
                name: entry.live.name.clone(),
                scope: entry.scope.clone(),
                in_prompt: entry.collection().is_none()
                    && !entry.live.content.traits.hidden_from_model,
                line_tokens,
                body_tokens: body(&entry.live.content).map_or(0, |file| of_file[&file.sha256]),
                reference_tokens: references(&entry.live.content)
                    .map(|file| of_file[&file.sha256])
                    .sum(),
                loads: used.map_or(0, |row| row.loads),
                installs: used.map_or(0, |row| row.installs),
                last_used_at: used.map(|row| row.last_used_at),
            }
        });
        Ok(costs.collect())
    }

    /// A count for each of `files`. Only those that were never counted are read.
    async fn file_tokens(
        &self,
        caller: &Caller,
        files: impl Iterator<Item = &FileEntry>,
    ) -> Result<HashMap<Digest, usize>> {
        let (mut counts, mut unknown) = (HashMap::new(), Vec::new());
        for file in files {
            match tokens::known(caller.tenant(), file.sha256) {
                Some(count) => counts.extend([(file.sha256, count)]),
                None => unknown.push(file),
            }
        }
        for batch in in_batches(unknown, BATCH_BYTES, |file| file.size) {
            let (fetched, tenant) = (
                self.files(caller, batch.iter().copied()).await?,
                caller.tenant().clone(),
            );
            let blobs = batch
                .iter()
                .map(|file| Ok((file.sha256, fetched.get(file)?)));
            let blobs = blobs.collect::<Result<Vec<_>>>()?;
            let counted = background::run(move || {
                let counted = blobs
                    .iter()
                    .map(|(digest, bytes)| (*digest, tokens::of_file(&tenant, *digest, bytes)));
                counted.collect::<Vec<_>>()
            });
            counts.extend(counted.await?);
        }
        Ok(counts)
    }
}

/// Only its name and its description reach its line.
fn alone(name: &ItemName, content: &Content) -> Summary {
    Summary {
        name: name.clone(),
        scope: Scope::Org,
        description: content.description.clone(),
        version_id: content.id,
        number: 0,
        generation: 0,
        has_code: content.has_code,
        collection: None,
        updated_at: None,
        updated_by: None,
        traits: content.traits.clone(),
        standing: Standing::default(),
    }
}

async fn uses<'a>(
    proof: &Authorized<SignedIn>,
    entries: &[Entry<'a>],
) -> Result<HashMap<(&'a Scope, String), Model>> {
    let mut keys: HashMap<_, Vec<_>> = HashMap::new();
    for entry in entries {
        keys.entry(entry.scope).or_default().push(entry.key);
    }
    let mut uses = HashMap::new();
    for (scope, keys) in keys {
        let stored = proof.also_in::<Read>(scope)?.scope().to_string();
        let select = Entity::of(proof.tenant()).filter(Column::Scope.eq(stored));
        let rows = find_in(proof.reader(), select, Column::Key, keys).await?;
        uses.extend(rows.into_iter().map(|row| ((scope, row.key.clone()), row)));
    }
    Ok(uses)
}
