//! The routes of recalls and purges.

use std::cmp::Reverse;

use actix_web::{
    get, post,
    web::{Data, Json, Query},
};
use skillyard_api::{
    ClearName, LiftRecall, NewPurge, NewRecall, PurgeReport, RecallInfo, RecallList, RecallReport,
};
use skillyard_domain::{RecallState, ScopeId};
use skillyard_platform::{
    ApiError, Authorized, Page,
    rights::{Administer, AdministerTenant, OverseeTenant, Read, SignedIn},
};

use super::{
    checked_reason, lift, purge,
    reach::{Reach, require_stored},
    sight::places_seen,
    withdraw::Withdrawal,
};
use crate::{Registry, error::Result};

/// List the recalls of versions that the caller could see.
#[utoipa::path(tag = "recalls", params(Page), responses((status = 200, body = RecallList)))]
#[get("/api/v1/recalls")]
pub(super) async fn list_recalls(
    proof: Authorized<SignedIn>,
    page: Query<Page>,
) -> Result<Json<RecallList>> {
    let (recalls, mut seen) = (proof.recalls().await?, Vec::new());
    for recall in recalls.iter() {
        let places = places_seen(&proof.actor, recall).into_iter();
        let places: Vec<_> = places
            .map(|(scope, key)| format!("{scope}/{key}"))
            .collect();
        seen.extend((!places.is_empty()).then(|| RecallInfo {
            version_id: *recall.version_id,
            reach: recall.reach.name(),
            places,
            reason: recall.reason.clone(),
            purged: recall.purged,
            recalled_by: recall.recalled_by.0.clone(),
            recalled_at: recall.recalled_at,
        }));
    }
    seen.sort_by_key(|it| (Reverse(it.recalled_at), it.version_id, it.reach.clone()));
    let (recalls, next_offset) = page.of(seen);
    Ok(Json(RecallList {
        recalls,
        next_offset,
    }))
}

/// Recall a version, under any name, in every scope that the caller administers.
#[utoipa::path(
    tag = "recalls",
    params(("scope" = String, Query, description = "Where the name is")),
    responses((status = 200, body = RecallReport))
)]
#[post("")]
pub(super) async fn recall_version(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    body: Json<NewRecall>,
) -> Result<Json<RecallReport>> {
    let name = &body.name;
    require_stored(&proof, name)?;
    let admin = proof.also::<Administer>(proof.scope().clone())?;
    let reason = checked_reason(&body.reason)?;
    let mut transaction = admin.write().await?;
    let reach = Reach::of(&transaction.actor, &proof);
    let version_id = (registry.version_meant(&proof, &reach, name, &body.version)).await?;
    let withdrawal = Withdrawal {
        reach: &reach,
        name,
        ids: &[version_id],
        reason,
        state: RecallState::Recalled,
    };
    let moves = (registry.withdraw(&proof, &mut transaction, &withdrawal)).await?;
    transaction.commit().await?;
    Ok(Json(RecallReport {
        version_id,
        reach: reach.names(),
        moves,
    }))
}

/// Lift a recall in every scope that the caller administers. No pointer moves.
#[utoipa::path(
    tag = "recalls",
    params(("scope" = String, Query, description = "Where the name is")),
    responses((status = 200, body = RecallReport))
)]
#[post("/lift")]
pub(super) async fn lift_recall(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    body: Json<LiftRecall>,
) -> Result<Json<RecallReport>> {
    let name = &body.name;
    require_stored(&proof, name)?;
    let admin = proof.also::<Administer>(proof.scope().clone())?;
    let mut transaction = admin.write().await?;
    let reach = Reach::of(&transaction.actor, &proof);
    let version_id = (registry.version_meant(&proof, &reach, name, &body.version)).await?;
    let lifted = lift::lift(&mut transaction, &reach, name, version_id).await?;
    transaction.commit().await?;
    Ok(Json(RecallReport {
        version_id,
        reach: lifted.names(),
        moves: Vec::new(),
    }))
}

/// Let a name that a recall left empty mean the namesake that it shadows. The recall stands.
#[utoipa::path(
    tag = "recalls",
    params(("scope" = String, Query, description = "Where the name is")),
    responses((status = 200, body = ClearName))
)]
#[post("/clear")]
pub(super) async fn clear_name(
    proof: Authorized<Administer>,
    body: Json<ClearName>,
) -> Result<Json<ClearName>> {
    let mut transaction = proof.write().await?;
    if !lift::clear(&mut transaction, proof.scope(), &body.name, None).await? {
        return Err(ApiError::no_such("name left empty by a recall called", &body.name).into());
    }
    transaction.commit().await?;
    Ok(body)
}

/// Recall a version for good and erase its files or, without `confirm`, say what that would take.
#[utoipa::path(
    tag = "recalls",
    params(("scope" = String, Query, description = "Where the name is")),
    responses((status = 200, body = PurgeReport))
)]
#[post("")]
pub(super) async fn purge_version(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    body: Json<NewPurge>,
) -> Result<Json<PurgeReport>> {
    require_stored(&proof, &body.name)?;
    proof.also::<OverseeTenant>(ScopeId::Org)?;
    let (reason, reach) = (checked_reason(&body.reason)?, Reach::tenant());
    let id = (registry.version_meant(&proof, &reach, &body.name, &body.version)).await?;
    Ok(Json(if body.confirm {
        let admin = proof.also::<AdministerTenant>(ScopeId::Org)?;
        registry.purge(&admin, id, &body, reason).await?
    } else {
        let db = proof.db().snapshot().await?;
        purge::plan(&db, proof.tenant(), id, &body.files)
            .await?
            .report
    }))
}
