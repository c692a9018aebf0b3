//! Files that wait for their publish. They are rows, so any replica finds them, and they stay apart
//! from the tenant's blobs, so that nothing here depends on what the tenant holds.

use std::collections::HashMap;

use bytes::Bytes;
use sea_orm::{QuerySelect, entity::prelude::*};
use skillyard_blobs::BlobError;
use skillyard_db::{TenantTable, Text, entities::lease, insert_new, new_id};
use skillyard_domain::{ScopeId, TenantId, UserId};
use skillyard_platform::{ApiError, Authorized, rights::Contribute};

use crate::{Registry, error::Result};

const LIFETIME_MINUTES: i64 = 30;
/// One user may have this many of the largest skills waiting.
const WAITING_SKILLS: u64 = 4;
/// A row's id is also that of the lease that charges it to the quota.
const ID_PREFIX: &str = "clawhub-";

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "clawhub_uploads")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub uploader: Text<UserId>,
    pub scope: Text<ScopeId>,
    pub size: i64,
    /// A publish has named it, and it stays only for a retry of that.
    pub spent: bool,
    pub expires_at: i64,
    pub bytes: Vec<u8>,
}

skillyard_db::tenant_table!();

/// Gives the id by which a publish names it.
pub(super) async fn put(
    registry: &Registry,
    proof: &Authorized<Contribute>,
    bytes: Bytes,
) -> Result<String> {
    let (tenant, size) = (proof.tenant(), bytes.len() as u64);
    let write = proof.write().await?;
    let db = write.connection();
    let expired = Column::ExpiresAt.lte(write.at());
    Entity::delete_in(tenant).filter(expired).exec(db).await?;
    lease::Entity::delete_in(tenant)
        .filter(lease::Column::Id.starts_with(ID_PREFIX))
        .filter(lease::Column::ExpiresAt.lte(write.at()))
        .exec(db)
        .await?;

    let waiting: Vec<i64> = Entity::of(tenant)
        .filter(Column::Uploader.eq(proof.user().as_str()))
        .filter(Column::Spent.eq(false))
        .select_only()
        .column(Column::Size)
        .into_tuple()
        .all(db)
        .await?;
    let limits = registry.limits;
    let max_files = WAITING_SKILLS.saturating_mul(limits.max_files as u64);
    let max_bytes = WAITING_SKILLS.saturating_mul(limits.max_skill_bytes);
    if waiting.len() as u64 >= max_files || waiting.iter().sum::<i64>() as u64 + size > max_bytes {
        return Err(ApiError::too_large(format_args!(
            "your uploads that wait for a publish would be over the limit of {max_files} files or {max_bytes} bytes; each expires after {LIFETIME_MINUTES} minutes"
        ))
        .into());
    }
    let room = registry.quotas.room(db, tenant).await?;
    if size > room {
        return Err(BlobError::NoRoom { needed: size, room }.into());
    }

    let id = format!("{ID_PREFIX}{}", new_id());
    let expires_at = write.at() + LIFETIME_MINUTES * 60_000;
    let lease = lease::Model {
        tenant: Text(tenant.clone()),
        id: id.clone(),
        bytes: size as i64,
        expires_at,
    };
    let row = Model {
        tenant: Text(tenant.clone()),
        id: id.clone(),
        uploader: Text(proof.user().clone()),
        scope: Text(proof.scope().clone()),
        size: size as i64,
        spent: false,
        expires_at,
        bytes: bytes.into(),
    };
    insert_new(db, [lease]).await?;
    insert_new(db, [row]).await?;
    write.commit().await?;
    Ok(id)
}

/// Those of `sizes`, by id, that the caller uploaded to this scope. They leave the quota, which the
/// publish charges anew, and replace what the caller spent before, so that at most one skill's
/// worth is kept uncharged.
pub(super) async fn spend(
    proof: &Authorized<Contribute>,
    sizes: &HashMap<&str, u64>,
) -> Result<HashMap<String, Bytes>> {
    let (tenant, own) = (proof.tenant(), Column::Uploader.eq(proof.user().as_str()));
    let write = proof.write().await?;
    let db = write.connection();
    let mut rows = Entity::of(tenant)
        .filter(own.clone())
        .filter(Column::Scope.eq(proof.scope().to_string()))
        .filter(Column::ExpiresAt.gt(write.at()))
        .filter(Column::Id.is_in(sizes.keys().copied()))
        .all(db)
        .await?;
    rows.retain(|row| sizes.get(row.id.as_str()) == Some(&(row.size as u64)));
    let found = || rows.iter().map(|row| row.id.as_str());
    Entity::delete_in(tenant)
        .filter(own)
        .filter(Column::Spent.eq(true))
        .filter(Column::Id.is_not_in(found()))
        .exec(db)
        .await?;
    Entity::update_in(tenant)
        .col_expr(Column::Spent, true.into())
        .filter(Column::Id.is_in(found()))
        .exec(db)
        .await?;
    let leases = lease::Entity::delete_in(tenant).filter(lease::Column::Id.is_in(found()));
    leases.exec(db).await?;
    write.commit().await?;
    Ok(rows
        .into_iter()
        .map(|it| (it.id, it.bytes.into()))
        .collect())
}
