//! Removing what nothing can reach any more, beside running servers. It removes only whole objects
//! that no row names, and rows that have expired, so no tenant's head moves.

use std::{collections::HashSet, io::ErrorKind, time::Duration};

use anyhow::{Result, ensure};
use futures_util::TryStreamExt;
use object_store::{ObjectMeta, path::Path};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, EntityTrait,
    sea_query::{Expr, ExprTrait, Query},
};
use serde::Serialize;
use skillyard_blobs::{Store, job_files_of, packs_of};
use skillyard_db::{entities::tenant, now};
use skillyard_domain::{TenantId, Timestamp};

use crate::{require_current_schema, snapshot};

/// For a request that saw a row just before it expired.
const GRACE_MILLIS: Timestamp = 10 * 60_000;
/// Between the store's clock and the servers'.
const SKEW_MILLIS: Timestamp = 60 * 60_000;
/// Longer than any write may take.
const STALE_STAGING: Duration = Duration::from_secs(2 * 86_400);
/// Tokens stay, since the log and other rows name them.
const EXPIRING: [&str; 5] = [
    "leases",
    "clawhub_uploads",
    "confirmations",
    "device_codes",
    "refresh_tokens",
];

#[derive(Debug, Default, Serialize)]
pub struct Collected {
    pub rows: u64,
    pub objects: u64,
    pub bytes: u64,
}

pub async fn gc(db: &DatabaseConnection, store: &Store) -> Result<Collected> {
    require_current_schema(&snapshot(db).await?).await?;
    let mut collected = Collected::default();
    for head in tenant::Entity::find().all(db).await? {
        let tenant = &*head.tenant;
        // The order is what makes it safe. An object's lease or row is written before the object,
        // and a push ends its lease in the transaction that indexes its packs, or fails. So a pack
        // that was listed, and is then found neither leased nor indexed, never will be.
        let packs = list(store, &packs_of(tenant), &head).await?;
        let job_files = list(store, &job_files_of(tenant), &head).await?;
        collected.rows += delete_expired(db, tenant).await?;
        let leases = names(db, tenant, "leases", "id").await?;
        let indexed = names(db, tenant, "blobs", "pack").await?;
        let filed = names(db, tenant, "job_files", "object").await?;

        let is_leased = |pack: &str| leases.iter().any(|lease| pack.starts_with(lease));
        let packs = packs
            .iter()
            .filter(|it| !indexed.contains(name(it)) && !is_leased(name(it)));
        for object in packs.chain(job_files.iter().filter(|it| !filed.contains(name(it)))) {
            store.delete(&object.location).await?;
            collected.add(object.size);
        }
        for prefix in [packs_of(tenant), job_files_of(tenant)] {
            delete_staging(store, &prefix, &mut collected)?;
        }
    }
    Ok(collected)
}

impl Collected {
    fn add(&mut self, bytes: u64) {
        self.objects += 1;
        self.bytes += bytes;
    }
}

/// With a new database and another registry's store, everything would look like garbage.
async fn list(store: &Store, prefix: &Path, head: &tenant::Model) -> Result<Vec<ObjectMeta>> {
    let objects: Vec<_> = store.objects().list(Some(prefix)).try_collect().await?;
    let made = objects.iter().map(|it| it.last_modified.timestamp_millis());
    ensure!(
        made.min()
            .is_none_or(|oldest| oldest >= head.created_at - SKEW_MILLIS),
        "{prefix} has objects that are older than their tenant, so this store may be another \
         registry's, and none of them was removed; check SKILLYARD_DATABASE_URL and SKILLYARD_BLOB_URL"
    );
    Ok(objects)
}

fn name(object: &ObjectMeta) -> &str {
    object.location.filename().unwrap_or_default()
}

async fn delete_expired(db: &DatabaseConnection, tenant: &TenantId) -> Result<u64> {
    let mut rows = 0;
    for table in EXPIRING.into_iter().chain(["job_files"]) {
        let mut delete = Query::delete();
        delete
            .from_table(table)
            .and_where(Expr::col("tenant").eq(tenant.as_str()))
            .and_where(Expr::col("expires_at").lt(now() - GRACE_MILLIS));
        if table == "job_files" {
            // A broker renews these for as long as their job lives.
            delete.and_where(Expr::col("kind").is_not_in(["entries", "input"]));
        }
        rows += db.execute(&delete).await?.rows_affected();
    }
    Ok(rows)
}

async fn names(
    db: &DatabaseConnection,
    tenant: &TenantId,
    table: &'static str,
    column: &'static str,
) -> Result<HashSet<String>> {
    let select = Query::select()
        .distinct()
        .column(column)
        .from(table)
        .and_where(Expr::col("tenant").eq(tenant.as_str()))
        .to_owned();
    let rows = db.query_all(&select).await?;
    Ok(rows
        .iter()
        .map(|row| row.try_get_by_index(0))
        .collect::<Result<_, _>>()?)
}

/// A folder store writes `NAME#1` and renames it, and lists none that a crash left.
fn delete_staging(store: &Store, prefix: &Path, collected: &mut Collected) -> Result<()> {
    let entries = match store.folder_of(prefix).map(fs_err::read_dir) {
        Some(Err(cause)) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        Some(entries) => entries?,
        None => return Ok(()),
    };
    for entry in entries {
        let entry = entry?;
        // One that is being written may be gone by now.
        if entry.file_name().to_string_lossy().contains('#')
            && let Ok(file) = entry.metadata()
            && file
                .modified()?
                .elapsed()
                .is_ok_and(|age| age > STALE_STAGING)
        {
            fs_err::remove_file(entry.path())?;
            collected.add(file.len());
        }
    }
    Ok(())
}
