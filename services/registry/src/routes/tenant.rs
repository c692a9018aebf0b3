//! A tenant's rules of review, and its quota.

use actix_web::{
    get, put,
    web::{Data, Json, Path},
};
use skillyard_api::{Quota, SetQuota, SetRules};
use skillyard_db::{
    Text,
    entities::{quota, rules},
    find_rules, upsert,
};
use skillyard_domain::{Event, Rules, TenantId};
use skillyard_platform::{
    Authorized,
    rights::{AdministerTenant, Operate, OverseeTenant, SignedIn},
};

use crate::{Registry, error::Result, quota::row_of};

/// The tenant's rules of review.
#[utoipa::path(tag = "proposals", responses((status = 200, body = Rules)))]
#[get("/api/v1/policy")]
pub(super) async fn show_policy(proof: Authorized<SignedIn>) -> Json<Rules> {
    Json(proof.access().rules())
}

/// Set the tenant's rules of review.
#[utoipa::path(tag = "proposals", responses((status = 200, body = Rules)))]
#[put("/api/v1/policy")]
pub(super) async fn set_policy(
    proof: Authorized<AdministerTenant>,
    body: Json<SetRules>,
) -> Result<Json<Rules>> {
    let mut write = proof.write().await?;
    let before = find_rules(write.connection(), proof.tenant()).await?;
    let rules = Rules {
        second_reviewer: body.second_reviewer.unwrap_or(before.second_reviewer),
        ratchet: body.ratchet.unwrap_or(before.ratchet),
    };
    let row = rules::Model {
        tenant: Text(proof.tenant().clone()),
        rules: skillyard_db::Json(rules),
    };
    upsert(write.connection(), [row]).await?;
    write.append(Event::RulesChanged { rules });
    write.commit().await?;
    Ok(Json(rules))
}

/// What the tenant uses, and may use.
#[utoipa::path(tag = "quotas", responses((status = 200, body = Quota)))]
#[get("/api/v1/quota")]
pub(super) async fn show_quota(
    proof: Authorized<OverseeTenant>,
    registry: Data<Registry>,
) -> Result<Json<Quota>> {
    Ok(Json(
        registry
            .quotas
            .of(&row_of(proof.reader(), proof.tenant()).await?),
    ))
}

/// Set a tenant's quota.
#[utoipa::path(tag = "quotas", responses((status = 200, body = Quota)))]
#[put("/api/v1/quotas/{tenant}")]
pub(super) async fn set_quota(
    proof: Authorized<Operate>,
    registry: Data<Registry>,
    tenant: Path<TenantId>,
    body: Json<SetQuota>,
) -> Result<Json<Quota>> {
    let mut write = proof.write_in(&tenant).await?;
    let stored = |limit: Option<u64>| limit.map(|limit| limit.try_into().unwrap_or(i64::MAX));
    let row = quota::Model {
        max_bytes: stored(body.max_bytes),
        max_skills: stored(body.max_skills),
        ..row_of(write.connection(), &tenant).await?
    };
    let quota = registry.quotas.of(&row);
    upsert(write.connection(), [row]).await?;
    let value = format!("{} bytes, {} skills", quota.max_bytes, quota.max_skills);
    write.append(Event::SettingChanged {
        setting: "quota".to_owned(),
        id: None,
        value: Some(value),
    });
    write.commit().await?;
    Ok(Json(quota))
}
