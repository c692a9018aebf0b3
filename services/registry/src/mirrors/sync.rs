//! One sync of one mirror, whose lease this replica holds.

use std::{collections::HashMap, mem, sync::Arc};

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{State, SyncError, SyncReport, UpstreamRecall};
use skillyard_db::{
    TenantTable, Write,
    entities::{proposal, version},
    find_in, now,
};
use skillyard_domain::{ScopeId, TokenKind};
use skillyard_platform::{ApiError, Authorized, Transaction, rights::Contribute};
use skillyard_skill::VersionId;

use super::{
    definition::reveal,
    harvest::{Gathered, Harvest},
    memory::Memory,
    patterns::Patterns,
    peer::Peer,
    proposals, sources,
    table::{Column, Entity, Model},
};
use crate::{
    Registry,
    error::Result,
    publish::{Publication, Published},
    scanning::Waivers,
};

/// For each list of a report.
const MAX_LISTED: usize = 1000;
/// For each text in it that a source chose.
const MAX_TEXT_CHARS: usize = 500;

pub async fn run(registry: &Registry, mirror: &Model) -> SyncReport {
    let started_at = now();
    let mut report = attempt(registry, mirror).await.unwrap_or_else(|error| {
        let error = ApiError::from(error);
        let before = mirror.report.as_deref().cloned().unwrap_or_default();
        SyncReport {
            error: Some(SyncError {
                status: error.status().as_u16(),
                code: error.code().to_owned(),
                message: short(&error.to_string()),
            }),
            // An outage must not hide a warning.
            recalled: before.recalled,
            ..SyncReport::default()
        }
    });
    (report.started_at, report.ended_at) = (started_at, now());
    let (tenant, id) = (mirror.tenant.as_str(), mirror.id.as_str());
    if let Some(error) = &report.error {
        tracing::warn!(tenant, mirror = id, code = error.code, "a sync failed");
    }
    if report.recalled.iter().any(|recall| recall.live) {
        tracing::warn!(tenant, mirror = id, "a live version was recalled upstream");
    }
    report
}

async fn attempt(registry: &Registry, mirror: &Model) -> Result<SyncReport> {
    let lease = mirror.lease.as_deref().unwrap_or_default();
    let caller = registry.platform.syncing(&mirror.tenant, lease).await?;
    let proof = Authorized::<Contribute>::of(caller, &mirror.scope().name())?;
    let waivers = Waivers::load(&proof).await?;
    let memory = Memory::load(proof.reader(), mirror, &waivers).await?;
    let harvest = Harvest {
        patterns: Patterns::of(&mirror.rules)?,
        recipes_go_live: mirror.rules.recipes_go_live,
        waivers,
        live: registry.shelf(&proof).await?.1,
        memory: memory.clone(),
        gathered: Gathered::default(),
    };
    let (source, credential) = reveal(registry, mirror)?;
    let mut harvest = match source.registry() {
        Some((url, scope)) => {
            let pinned = mirror.pinned_key.as_deref().copied();
            Peer {
                registry,
                mirror,
                pinned,
                url,
                scope,
                credential,
            }
            .gather(harvest)
            .await?
        }
        None => sources::gather(registry, &source, credential, harvest).await?,
    };

    withdraw_outdated(registry, &proof, mirror, &mut harvest).await?;
    let published = publish(registry, &proof, mirror, &mut harvest, memory).await?;
    report(&proof, harvest, published).await
}

/// Approving everything in one step must not bring in what upstream has taken back, by a recall,
/// a deletion, or by going back to what is live here.
async fn withdraw_outdated(
    registry: &Registry,
    proof: &Authorized<Contribute>,
    mirror: &Model,
    harvest: &mut Harvest,
) -> Result<()> {
    let Harvest {
        gathered,
        live,
        memory,
        ..
    } = harvest;
    let is_recalled = |row: &proposal::Model| {
        let mut recalled = gathered.recalled.iter();
        recalled.any(|it| Some(it.version_id) == row.change.version_id())
    };
    let is_undone = |row: &proposal::Model| {
        let both = live.get(&row.key).zip(gathered.news.get(&row.key));
        both.is_some_and(|((_, live), news)| live.content.id == news.version_id)
    };
    let is_gone = |row: &proposal::Model| {
        *row.author_kind == TokenKind::Mirror && !gathered.present.contains(&row.key)
    };
    let mut write = proof.write().await?;
    let mut rows = proposals::waiting(write.connection(), proof.tenant(), proof.scope()).await?;
    rows.retain(|row| is_recalled(row) || is_undone(row) || is_gone(row));
    if rows.is_empty() {
        return Ok(());
    }
    // Should it come back, it is news again.
    for row in rows.iter().filter(|row| is_recalled(row) || is_gone(row)) {
        memory.offered.remove(&row.key);
    }
    proposals::withdraw(registry, &mut write, proof.scope(), rows).await?;
    let kept = Memory {
        settled: Vec::new(),
        ..memory.clone()
    };
    kept.save(write.connection(), mirror).await?;
    Ok(write.commit().await?)
}

/// The proposals and the memory of them are one transaction, so a crash repeats none.
async fn publish(
    registry: &Registry,
    proof: &Authorized<Contribute>,
    mirror: &Model,
    harvest: &mut Harvest,
    mut stored: Memory,
) -> Result<Published> {
    let spool = Arc::new(mem::take(&mut harvest.gathered.spool));
    let publication = Publication {
        requests: mem::take(&mut harvest.gathered.requests),
        keep_going: true,
        ..Publication::default()
    };
    let also = async |write: &Transaction, published: &Published| {
        let mut opened = published.outcomes.iter().filter(|it| it.changed);
        if let Some(push_id) = opened.find_map(|it| it.push_id.as_ref()) {
            proposals::regroup(write, proof.scope(), push_id).await?;
        }
        stored = harvest.memory_after(&published.refused);
        Ok(stored.clone().save(write.connection(), mirror).await?)
    };
    let published = registry
        .publish_with(proof, spool, publication, also)
        .await?;
    let memory = harvest.memory_after(&published.refused);
    if memory != stored {
        let write = proof.write().await?;
        memory.save(write.connection(), mirror).await?;
        write.commit().await?;
    }
    Ok(published)
}

async fn report(
    proof: &Authorized<Contribute>,
    harvest: Harvest,
    published: Published,
) -> Result<SyncReport> {
    let recalled = recalled(proof, &harvest).await?;
    let Harvest { gathered, live, .. } = harvest;
    let count = |state| {
        let outcomes = published.outcomes.iter();
        outcomes
            .filter(|it| it.changed && it.state == state)
            .count() as u64
    };
    let (proposed, activated) = (count(State::Proposed), count(State::Active));
    let mut refused = gathered.refused;
    refused.extend(
        published
            .refused
            .iter()
            .map(|(name, error)| error.about(name)),
    );
    refused.truncate(MAX_LISTED);
    for it in &mut refused {
        (it.name, it.code, it.message) = (short(&it.name), short(&it.code), short(&it.message));
    }
    let missing = live
        .iter()
        .filter(|(key, _)| !gathered.present.contains(*key));
    let waiting = proposals::waiting(proof.reader(), proof.tenant(), proof.scope()).await?;
    Ok(SyncReport {
        proposed,
        activated,
        unchanged: gathered.unchanged + published.outcomes.len() as u64 - proposed - activated,
        fetched_bytes: gathered.fetched_bytes,
        waiting: waiting.len() as u64,
        push_id: waiting.into_iter().next().map(|row| row.push_id),
        refused,
        missing: missing
            .map(|(_, live)| live.name.clone())
            .take(MAX_LISTED)
            .collect(),
        recalled,
        ..SyncReport::default()
    })
}

/// Of the upstream's recalls, those of versions that this mirror holds; the live ones first.
async fn recalled(
    proof: &Authorized<Contribute>,
    harvest: &Harvest,
) -> Result<Vec<UpstreamRecall>> {
    let recalls = harvest.gathered.recalled.iter();
    let reasons: HashMap<_, _> = recalls.map(|it| (it.version_id, &it.reason)).collect();
    let select = version::Entity::of(proof.tenant())
        .filter(version::Column::Scope.eq(proof.scope().to_string()));
    let rows = find_in(
        proof.reader(),
        select,
        version::Column::VersionId,
        reasons.keys(),
    )
    .await?;
    let describe = |row: version::Model| {
        let live = harvest.live.get(&row.key);
        Some(UpstreamRecall {
            live: live.is_some_and(|(_, live)| live.content.id == *row.version_id),
            reason: short(reasons.get(&row.version_id)?),
            version_id: *row.version_id,
            name: row.key,
        })
    };
    let mut recalled: Vec<_> = rows.into_iter().filter_map(describe).collect();
    recalled.sort_by_key(|recall| !recall.live);
    recalled.truncate(MAX_LISTED);
    Ok(recalled)
}

/// The versions of a mirror's scope that its source had recalled at the last sync.
pub(crate) async fn recalled_upstream(write: &Write, scope: &ScopeId) -> Result<Vec<VersionId>> {
    let ScopeId::Mirror(id) = scope else {
        return Ok(Vec::new());
    };
    let row = Entity::of(write.tenant()).filter(Column::Id.eq(id.as_str()));
    let report = row
        .one(write.connection())
        .await?
        .and_then(|row| row.report);
    let recalled = report.into_iter().flat_map(|report| report.0.recalled);
    Ok(recalled.map(|it| it.version_id).collect())
}

fn short(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).collect()
}
