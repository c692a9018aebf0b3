//! The reports on a skill, for those who could improve it.

use actix_web::{
    get,
    web::{Data, Json, Query},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use skillyard_api::{Insights, InsightsFilter, ReportedFailure, VersionInsights, Viewpoint};
use skillyard_db::{TenantTable, find_in};
use skillyard_domain::ScopeId;
use skillyard_platform::{
    Authorized,
    rights::{Contribute, Read, SignedIn},
};

use super::{
    skill,
    tables::{count, failure},
};
use crate::{Registry, error::Result};

const VERSIONS_SHOWN: u64 = 20;

/// Show how real runs of a skill went, with the newest failures of each version.
#[utoipa::path(tag = "view", params(Viewpoint, InsightsFilter), responses((status = 200, body = Insights)))]
#[get("/api/v1/view/insights")]
pub(super) async fn show_insights(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    filter: Query<InsightsFilter>,
) -> Result<Json<Insights>> {
    let view = registry.view(&proof, &from).await?;
    let entry = skill(&view, &filter.name)?;
    let scope = proof.also_in::<Read>(entry.scope)?.scope().clone();
    // Nobody changes a built-in skill, but whoever writes `org` can put another in its place.
    proof.also::<Contribute>(match &scope {
        ScopeId::Builtin => ScopeId::Org,
        other => other.clone(),
    })?;

    let counts = count::Entity::of(proof.tenant())
        .filter(count::Column::Scope.eq(scope.to_string()))
        .filter(count::Column::Key.eq(entry.key))
        .order_by_desc(count::Column::Number)
        .limit(VERSIONS_SHOWN)
        .all(proof.reader())
        .await?;
    let select = failure::Entity::of(proof.tenant())
        .filter(failure::Column::Scope.eq(scope.to_string()))
        .filter(failure::Column::Key.eq(entry.key))
        .order_by_desc(failure::Column::Id);
    let ids = counts.iter().map(|row| *row.version_id);
    let mut failures = find_in(proof.reader(), select, failure::Column::VersionId, ids).await?;

    let versions = counts.into_iter().map(|row| {
        let own = failures.extract_if(.., |failure| failure.version_id == row.version_id);
        let own = own.map(|failure| ReportedFailure {
            note: failure.note,
            reporter: failure.reporter.0,
            reporter_kind: *failure.reporter_kind,
            created_at: failure.created_at,
        });
        VersionInsights {
            version_id: *row.version_id,
            number: row.number as u32,
            live: *row.version_id == entry.live.content.id,
            successes: row.successes,
            failures: row.failures,
            recent_failures: own.collect(),
        }
    });
    Ok(Json(Insights {
        name: entry.live.name.clone(),
        scope: entry.scope.clone(),
        versions: versions.collect(),
    }))
}
