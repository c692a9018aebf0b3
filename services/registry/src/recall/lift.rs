//! Ending a recall, or only the hold that it left on a name. Neither moves a pointer.

use sea_orm::{ColumnTrait, ModelTrait, QueryFilter};
use skillyard_db::{TenantTable, Write, entities::vacancy};
use skillyard_domain::{Event, ItemName, RecallState, ScopeId};
use skillyard_platform::ApiError;
use skillyard_skill::VersionId;

use super::{
    RecallError,
    reach::Reach,
    withdraw::{announce, changed, pointer_at, recalls_of},
};
use crate::error::Result;

/// Lifts every recall of the content within `reach`, and returns how far those went.
pub(super) async fn lift(
    write: &mut Write,
    reach: &Reach,
    name: &ItemName,
    id: VersionId,
) -> Result<Reach> {
    let mut recalls = recalls_of(write, id).await?;
    if recalls.iter().any(|recall| recall.purged) {
        return Err(RecallError::Purged(name.clone()).into());
    }
    if !reach.covers(&ScopeId::Org) && recalls.iter().any(|it| *it.reach == ScopeId::Org) {
        return Err(RecallError::WiderRecall(name.clone()).into());
    }
    recalls.retain(|recall| reach.covers(&recall.reach));
    if recalls.is_empty() {
        return Err(ApiError::no_such("recall of that version of", name).into());
    }
    let lifted = Reach(recalls.iter().map(|it| it.reach.0.clone()).collect());
    for version in lifted
        .versions(write.connection(), write.tenant(), id)
        .await?
    {
        let pointer = pointer_at(write, &version.scope, &version.key).await?;
        let recall = recalls.iter().find(|recall| recall.covers(&version.scope));
        let reason = recall.map_or("", |recall| &recall.reason);
        announce(write, &pointer.name, &version, RecallState::Lifted, reason);
        clear(write, &version.scope, &pointer.name, Some(id)).await?;
    }
    for recall in recalls {
        write.append(changed(&recall, RecallState::Lifted));
        recall.delete(write.connection()).await?;
    }
    Ok(lifted)
}

/// Whether a recall, of `only` if that is given, was keeping the name empty.
pub(super) async fn clear(
    write: &mut Write,
    scope: &ScopeId,
    name: &ItemName,
    only: Option<VersionId>,
) -> Result<bool> {
    let row = vacancy::Entity::of(write.tenant())
        .filter(vacancy::Column::Scope.eq(scope.to_string()))
        .filter(vacancy::Column::Key.eq(name.key()))
        .one(write.connection())
        .await?;
    let Some(row) = row.filter(|row| only.is_none_or(|id| id == *row.version_id)) else {
        return Ok(false);
    };
    let is_in_force = pointer_at(write, scope, &row.key).await?.generation == row.generation;
    row.delete(write.connection()).await?;
    if is_in_force {
        let (scope, name) = (scope.clone(), name.clone());
        write.append(Event::NameCleared { scope, name });
    }
    Ok(is_in_force)
}
