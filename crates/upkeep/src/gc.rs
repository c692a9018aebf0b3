//! Removing what nothing can reach any more, beside running servers. It removes only whole objects
//! that no row names any more, and rows that have expired, so no tenant's head moves.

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
    /// Objects that it left, since this database has no record of them.
    pub strays: u64,
}

/// With another registry's store, or beside a copy of this database, all that the other wrote is a
/// stray. So those are removed only if `take_strays`.
pub async fn gc(db: &DatabaseConnection, store: &Store, take_strays: bool) -> Result<Collected> {
    require_current_schema(&snapshot(db).await?).await?;
    let mut collected = Collected::default();
    for head in tenant::Entity::find().all(db).await? {
        let tenant = &*head.tenant;
        // The order is what makes it safe. An object's lease or row is written before the object,
        // and a push ends its lease in the transaction that indexes its packs, or fails. So a pack
        // that was listed, and is then found neither leased nor indexed, never will be.
        let packs = list(store, &packs_of(tenant)).await?;
        let job_files = list(store, &job_files_of(tenant)).await?;
        let before = Claims::of(db, tenant).await?;
        collected.rows += delete_expired(db, tenant).await?;
        let after = Claims::of(db, tenant).await?;
        let indexed = names(db, tenant, "blobs", "pack").await?;

        let unindexed = packs.iter().filter(|it| !indexed.contains(name(it)));
        let unclaimed = unindexed.chain(&job_files).filter(|it| !after.cover(it));
        let (mut garbage, strays): (Vec<_>, Vec<_>) = unclaimed.partition(|it| before.cover(it));
        if take_strays {
            require_younger(&strays, &head)?;
            garbage.extend(strays);
        } else {
            collected.strays += strays.len() as u64;
        }
        for object in garbage {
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

/// The rows that are written before their objects.
struct Claims {
    leases: HashSet<String>,
    job_files: HashSet<String>,
}

impl Claims {
    async fn of(db: &DatabaseConnection, tenant: &TenantId) -> Result<Self> {
        Ok(Self {
            leases: names(db, tenant, "leases", "id").await?,
            job_files: names(db, tenant, "job_files", "object").await?,
        })
    }

    fn cover(&self, object: &ObjectMeta) -> bool {
        let name = name(object);
        self.job_files.contains(name) || self.leases.iter().any(|lease| name.starts_with(lease))
    }
}

async fn list(store: &Store, prefix: &Path) -> Result<Vec<ObjectMeta>> {
    Ok(store.objects().list(Some(prefix)).try_collect().await?)
}

fn require_younger(strays: &[&ObjectMeta], head: &tenant::Model) -> Result<()> {
    for stray in strays {
        ensure!(
            stray.last_modified.timestamp_millis() >= head.created_at - SKEW_MILLIS,
            "{} is older than its tenant, so this store may be another registry's, and none of \
             that tenant's objects was removed; check SKILLYARD_DATABASE_URL and SKILLYARD_BLOB_URL",
            stray.location
        );
    }
    Ok(())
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
