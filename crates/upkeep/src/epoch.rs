//! What makes restored rows a new history.

use anyhow::Result;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder,
    sea_query::Query,
};
use skillyard_db::{
    entities::{tenant, token},
    insert_new, log, now, upsert,
};
use skillyard_domain::{Event, Origin, TenantId, Timestamp, UserId};

/// Each can be used once, and may have been since the backup. A lease that was would have `gc` take
/// the packs of a push that succeeded.
const SINGLE_USE: [&str; 3] = ["device_codes", "confirmations", "leases"];

/// Gives every tenant an epoch that is later than `after`, whatever the clock says.
pub(crate) async fn begin(
    db: &DatabaseTransaction,
    after: i64,
    backup_at: Timestamp,
    tokens_kept: bool,
) -> Result<Vec<TenantId>> {
    let at = now();
    for table in SINGLE_USE {
        db.execute(Query::delete().from_table(table)).await?;
    }
    if !tokens_kept {
        // Sessions, saved logins, links and workloads' trusts are all rows of this table.
        token::Entity::update_many()
            .col_expr(token::Column::RevokedAt, at.into())
            .filter(token::Column::RevokedAt.is_null())
            .exec(db)
            .await?;
    }
    let mut tenants = Vec::new();
    let heads = tenant::Entity::find().order_by_asc(tenant::Column::Tenant);
    for mut head in heads.all(db).await? {
        head.epoch = at.max(head.epoch.max(after).max(backup_at) + 1);
        let origin = Origin::of_operator(UserId::first_admin());
        let restored = Event::Restored {
            backup_at,
            tokens_kept,
        };
        let entry = log::advance(&mut head, at, origin, restored)?;
        tenants.push(head.tenant.0.clone());
        insert_new(db, [entry]).await?;
        upsert(db, [head]).await?;
    }
    Ok(tenants)
}
