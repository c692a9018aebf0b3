//! What a sync reports.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{State, SyncError, SyncReport, UpstreamRecall};
use skillyard_db::{TenantTable, Write, entities::version, find_in};
use skillyard_domain::ScopeId;
use skillyard_platform::{ApiError, Authorized, rights::Contribute};
use skillyard_skill::VersionId;

use super::{
    harvest::Harvest,
    proposals,
    table::{Column, Entity, Model},
};
use crate::{error::Result, publish::Published};

/// For each list of a report.
const MAX_LISTED: usize = 1000;
/// For each text in it that a source chose.
const MAX_TEXT_CHARS: usize = 500;

pub fn of_failure(mirror: &Model, error: &ApiError) -> SyncReport {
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
}

pub async fn of_success(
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
