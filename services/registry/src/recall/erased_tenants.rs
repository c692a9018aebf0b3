//! Deleting the rows and blobs of erased tenants. Any replica does it, and after a crash does it again.

use std::{collections::HashSet, time::Duration};

use actix_web::web::Data;
use sea_orm::EntityTrait;
use skillyard_blobs::Store;
use skillyard_db::{delete_rows_of, entities::erased_tenant, now, upsert};
use skillyard_domain::Timestamp;

use super::erasure::compact;
use crate::{Registry, error::Result};

const LOOK_EVERY: Duration = Duration::from_secs(2);
const AFTER_FAILURE: Duration = Duration::from_secs(30);
const MINUTE: Timestamp = 60_000;
/// What was on its way at the erasure may land later: a count of uses, a push, a job's file.
const SWEEP_AFTER: [Timestamp; 4] = [0, 2 * MINUTE, 70 * MINUTE, 25 * 60 * MINUTE];

pub(crate) async fn sweep_erased_tenants(registry: Data<Registry>, store: Store) {
    let mut forgotten = HashSet::new();
    loop {
        let round = async {
            let all = erased_tenant::Entity::find().all(registry.platform.db.reader());
            for erased in all.await? {
                if forgotten.insert(erased.id.0.clone()) {
                    registry.forget(&erased.id);
                }
                if is_due(&erased) {
                    sweep(&registry, &store, erased).await?;
                }
            }
            Result::<()>::Ok(())
        };
        if let Err(cause) = round.await {
            tracing::warn!(%cause, "cannot see to the erased tenants; trying again shortly");
            tokio::time::sleep(AFTER_FAILURE).await;
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

fn is_due(erased: &erased_tenant::Model) -> bool {
    let times = SWEEP_AFTER.map(|delay| erased.erased_at + delay);
    (erased.swept_at).is_none_or(|last| times.iter().any(|&time| last < time && time <= now()))
}

async fn sweep(registry: &Registry, store: &Store, erased: erased_tenant::Model) -> Result<()> {
    let (db, swept_at) = (&registry.platform.db, Some(now()));
    let rows = delete_rows_of(&*db.writer().unbounded(), &erased.id).await?;
    store.delete_objects_of(&erased.id).await?;
    if (rows == 0 && erased.swept_at.is_some()) || compact(db).await? {
        upsert(db.writer(), [erased_tenant::Model { swept_at, ..erased }]).await?;
    } else {
        // Each try keeps every writer waiting for the reader that is in the way.
        tokio::time::sleep(AFTER_FAILURE).await;
    }
    Ok(())
}
