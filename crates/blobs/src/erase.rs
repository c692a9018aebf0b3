//! Erasing blobs: they leave the index in the caller's transaction, and a sweep then removes every
//! byte that the index does not name. A sweep keeps no state, so after a crash it just runs again.

use std::{collections::HashMap, sync::Arc};

use futures_util::TryStreamExt;
use object_store::ObjectMeta;
use sea_orm::{
    ColumnTrait, ModelTrait, QueryFilter, QuerySelect,
    sea_query::{Alias, ExprTrait},
};
use skillyard_background as background;
use skillyard_db::{
    TenantTable, Write,
    entities::{blob, lease},
    now,
};
use skillyard_domain::{Origin, TenantId};
use skillyard_skill::Digest;

use crate::{BlobError, Blobs, Spool, Upload, delete_object, pack_path, packs_of, read::rows_of};

/// A write that found its lease in force may commit a little after that has ended.
const LEASE_GRACE_MILLIS: i64 = 10 * 60 * 1000;

impl Blobs {
    /// Takes the blobs out of the index, and returns how many bytes they were.
    pub async fn unindex(&self, write: &Write, digests: &[Digest]) -> Result<u64, BlobError> {
        let mut bytes = 0;
        for row in rows_of(write.connection(), write.tenant(), digests).await? {
            bytes += row.size as u64;
            row.delete(write.connection()).await?;
        }
        Ok(bytes)
    }

    /// Drops the tenant's blobs from this process's cache.
    pub fn forget(&self, tenant: &TenantId) {
        for (key, _) in self.cache.iter().filter(|(key, _)| key.0 == *tenant) {
            self.cache.invalidate(&*key);
        }
        self.cache.run_pending_tasks();
    }

    /// Rewrites each pack that has bytes outside the index: erased blobs, and the spare copies that
    /// racing or failed uploads left. False if it must run again, as when an upload that began before
    /// the id `since` was made still has its lease.
    pub async fn sweep(
        &self,
        tenant: &TenantId,
        since: &str,
        origin: &Origin,
    ) -> Result<bool, BlobError> {
        // In this order, a pack of an upload that succeeds is found either leased or indexed.
        let listing = self.store.list(Some(&packs_of(tenant)));
        let packs: Vec<ObjectMeta> = listing.try_collect().await?;
        let leases = lease::Entity::of(tenant)
            .filter(lease::Column::ExpiresAt.gt(now() - LEASE_GRACE_MILLIS))
            .all(self.db.reader())
            .await?;
        let total = blob::Column::Size.sum().cast_as(Alias::new("bigint"));
        let indexed: Vec<(String, i64)> = blob::Entity::of(tenant)
            .select_only()
            .column(blob::Column::Pack)
            .column_as(total, "total")
            .group_by(blob::Column::Pack)
            .into_tuple()
            .all(self.db.reader())
            .await?;
        let indexed: HashMap<_, _> = indexed.into_iter().collect();

        let mut is_finished = true;
        for pack in &packs {
            let name = pack.location.filename().unwrap_or_default();
            if indexed.get(name) == Some(&(pack.size as i64)) {
                continue;
            }
            let is_leased = leases.iter().any(|lease| name.starts_with(&lease.id));
            is_finished &= if is_leased {
                name > since
            } else {
                self.rewrite(tenant, name, origin).await?
            };
        }
        Ok(is_finished)
    }

    /// False if the pack's blobs changed meanwhile.
    async fn rewrite(
        &self,
        tenant: &TenantId,
        pack: &str,
        origin: &Origin,
    ) -> Result<bool, BlobError> {
        let in_pack = blob::Entity::of(tenant).filter(blob::Column::Pack.eq(pack));
        let rows = in_pack.all(self.db.reader()).await?;
        let whole: Vec<_> = self.read_rows(tenant, rows).try_concat().await?;
        let sizes: Vec<_> = whole.iter().map(|(id, blob)| (*id, blob.len())).collect();
        let digests: Vec<_> = sizes.iter().map(|&(digest, _)| digest).collect();
        let spool = background::run(move || {
            let mut spool = Spool::default();
            (whole.iter().try_for_each(|(id, blob)| spool.add(*id, blob))).map(|()| spool)
        });
        let spool = Arc::new(spool.await.map_err(std::io::Error::from)??);
        let copy = Upload::of(self, tenant, sizes).stored(&spool).await?;

        let write = self.db.write(tenant, origin.clone()).await?;
        let rows = rows_of(write.connection(), tenant, &digests).await?;
        if rows.iter().filter(|row| row.pack == pack).count() != digests.len() {
            drop(write);
            copy.abandon().await;
            return Ok(false);
        }
        copy.index(&write).await?;
        write.commit().await?;
        self.delete_pack(tenant, pack).await?;
        Ok(true)
    }

    pub(crate) async fn delete_pack(&self, tenant: &TenantId, pack: &str) -> Result<(), BlobError> {
        Ok(delete_object(&self.store, &pack_path(tenant, pack)).await?)
    }
}
