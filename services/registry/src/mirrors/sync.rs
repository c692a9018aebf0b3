//! One sync of one mirror, whose lease this replica holds.

use std::{mem, sync::Arc};

use skillyard_api::SyncReport;
use skillyard_db::{entities::proposal, now};
use skillyard_domain::TokenKind;
use skillyard_platform::{Authorized, Transaction, rights::Contribute};

use super::{
    definition::reveal,
    harvest::{Gathered, Harvest},
    memory::Memory,
    patterns::Patterns,
    peer::Peer,
    proposals, report, sources,
    table::Model,
};
use crate::{
    Registry,
    error::Result,
    publish::{Publication, Published},
    scanning::Waivers,
};

pub async fn run(registry: &Registry, mirror: &Model) -> SyncReport {
    let started_at = now();
    let mut report = attempt(registry, mirror)
        .await
        .unwrap_or_else(|error| report::of_failure(mirror, &error.into()));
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
    report::of_success(&proof, harvest, published).await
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
