//! The part of a purge that follows its transaction: packs, the database's own file, and caches.

use std::{collections::HashSet, time::Duration};

use actix_web::web::Data;
use sea_orm::{ConnectionTrait, DbBackend, EntityTrait, Statement};
use skillyard_db::{Db, DbErr, Json, Text, Write, entities::erasure, insert_new, new_id, upsert};
use skillyard_domain::{Origin, TenantId, UserId};
use skillyard_skill::Digest;
use tokio::time::Instant;

use super::purge::holders;
use crate::{Registry, error::Result};

/// How soon a replica drops its caches after a purge through another.
const LOOK_EVERY: Duration = Duration::from_secs(5);
/// An attempt lists all of the tenant's packs.
const RETRY_EVERY: Duration = Duration::from_secs(60);

/// Leaves the job for any replica to do, once `write` commits.
pub(crate) async fn erase_later(write: &Write, digests: Vec<Digest>) -> Result<erasure::Model> {
    let job = erasure::Model {
        tenant: Text(write.tenant().clone()),
        id: new_id(),
        digests: Json(digests),
        finished: false,
    };
    insert_new(write.connection(), [job.clone()]).await?;
    Ok(job)
}

pub(crate) fn start(registry: &Data<Registry>) {
    actix_web::rt::spawn(follow(Data::clone(registry)));
}

async fn follow(registry: Data<Registry>) {
    let (mut seen, mut retry_at) = (HashSet::new(), Instant::now());
    loop {
        let jobs = erasure::Entity::find().all(registry.platform.db.reader());
        let jobs = jobs.await.unwrap_or_else(|cause| {
            tracing::warn!(%cause, "cannot list the erasures");
            Vec::new()
        });
        let may_retry = retry_at <= Instant::now();
        if may_retry {
            retry_at = Instant::now() + RETRY_EVERY;
        }
        for job in jobs {
            let is_new = seen.insert(job.id.clone());
            if is_new {
                registry.forget(&job.tenant);
            }
            if !job.finished && (is_new || may_retry) {
                registry.erase(job).await;
            }
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

impl Registry {
    /// Drops all that this replica has derived from the tenant's blobs.
    pub(super) fn forget(&self, tenant: &TenantId) {
        self.blobs.forget(tenant);
        self.readings.forget();
        self.renditions.forget();
        self.repositories.forget(tenant, None);
        self.indexes.forget(tenant);
        self.rosters.forget(tenant);
    }

    /// Whether the job is finished. Replicas may do the same one at once.
    pub(super) async fn erase(&self, job: erasure::Model) -> bool {
        self.try_erase(job).await.unwrap_or_else(|cause| {
            tracing::warn!(%cause, "a purge is not finished, and will be taken up again");
            false
        })
    }

    async fn try_erase(&self, job: erasure::Model) -> Result<bool> {
        let (db, tenant) = (&self.platform.db, &*job.tenant);
        // Its writes only take the tenant's lock, and log nothing under this name.
        let origin = Origin::of_operator(UserId::first_admin());
        if !job.digests.is_empty() {
            let write = db.write(tenant, origin.clone()).await?;
            let mut unused: HashSet<_> = job.digests.iter().copied().collect();
            for held in holders(write.connection(), tenant, &unused).await?.values() {
                unused.retain(|digest| !held.contains(digest));
            }
            self.unindex(&write, &Vec::from_iter(unused)).await?;
            write.commit().await?;
        }
        if !(self.blobs.sweep(tenant, &job.id, &origin).await? && compact(db).await?) {
            return Ok(false);
        }
        let finished = erasure::Model {
            digests: Json(Vec::new()),
            finished: true,
            ..job
        };
        upsert(db.writer(), [finished]).await?;
        Ok(true)
    }
}

/// SQLite keeps old rows in free pages and in its write-ahead log. False if a reader held that log.
pub(super) async fn compact(db: &Db) -> Result<bool, DbErr> {
    let writer = db.writer();
    if writer.get_database_backend() != DbBackend::Sqlite {
        return Ok(true);
    }
    // VACUUM adds the whole database to the log, so each try beside a backup would add a copy.
    if !empty_log(db).await? {
        return Ok(false);
    }
    writer.execute_unprepared("VACUUM").await?;
    empty_log(db).await
}

async fn empty_log(db: &Db) -> Result<bool, DbErr> {
    let checkpoint = Statement::from_string(DbBackend::Sqlite, "PRAGMA wal_checkpoint(TRUNCATE)");
    let outcome = db.writer().query_one_raw(checkpoint).await?;
    let busy = outcome.map(|row| row.try_get_by_index::<i64>(0));
    Ok(busy.transpose()? == Some(0))
}
