//! Storing blobs: packs first, durably, then their index rows in the caller's transaction.

use std::{collections::HashSet, sync::Arc};

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_background as background;
use skillyard_db::{
    TenantTable, Text, Write,
    entities::{blob, lease},
    insert_new, new_id, now, upsert,
};
use skillyard_domain::TenantId;
use skillyard_skill::Digest;
use skillyard_telemetry::in_current_span;

use crate::{AFTERMATH, BlobError, Blobs, Spool, pack_path, read::rows_of};

/// A pack is built in memory and put in one request.
const PACK_BYTES: usize = 8 << 20;
const PARALLEL_PUTS: usize = 3;
const LEASE_MILLIS: i64 = 60 * 60 * 1000;

/// Packs that are in the store under a lease, and that nothing points to yet.
#[must_use = "index it or abandon it"]
pub struct Upload {
    blobs: Blobs,
    tenant: TenantId,
    /// Also how the name of each of its packs starts.
    lease_id: String,
    packs: Vec<Pack>,
    /// Wanted, and not in its packs.
    relied_on: Vec<Digest>,
}

#[derive(Default)]
struct Pack {
    blobs: Vec<(Digest, usize)>,
    size: usize,
}

impl Blobs {
    /// Stores those of `wanted` that are in the spool and that the tenant lacks, in that order,
    /// so that what is read together lies together. One that is stored but damaged counts as lacking,
    /// so sending it again repairs it. `room` is how many more bytes the tenant may store.
    pub async fn upload(
        &self,
        tenant: &TenantId,
        spool: Arc<Spool>,
        wanted: impl IntoIterator<Item = Digest>,
        room: u64,
    ) -> Result<Upload, BlobError> {
        let sized = |digest| Some((digest, spool.size_of(digest)?));
        let wanted: Vec<_> = wanted.into_iter().collect();
        let mut new: Vec<_> = wanted.iter().copied().filter_map(sized).collect();
        let sent: Vec<_> = new.iter().map(|&(digest, _)| digest).collect();
        let stored = rows_of(self.db.reader(), tenant, &sent).await?;
        let mut seen = HashSet::new();
        let mut whole = self.read_rows(tenant, stored);
        while let Some(blobs) = whole.try_next().await? {
            seen.extend(blobs.into_iter().map(|(digest, _)| digest));
        }
        let mut relied_on = wanted;
        relied_on.retain(|digest| seen.contains(digest) || !spool.contains(*digest));
        new.retain(|&(digest, _)| seen.insert(digest));
        let upload = Upload {
            relied_on,
            ..Upload::of(self, tenant, new)
        };
        if upload.bytes() > room {
            return Err(BlobError::NoRoom {
                needed: upload.bytes(),
                room,
            });
        }
        upload.stored(&spool).await
    }
}

fn into_packs(blobs: Vec<(Digest, usize)>) -> Vec<Pack> {
    let mut packs: Vec<Pack> = Vec::new();
    for (digest, size) in blobs {
        let pack = match packs.last_mut() {
            Some(last) if last.size + size <= PACK_BYTES => last,
            _ => packs.push_mut(Pack::default()),
        };
        pack.blobs.push((digest, size));
        pack.size += size;
    }
    packs
}

impl Upload {
    /// Of blobs with their sizes.
    pub(crate) fn of(blobs: &Blobs, tenant: &TenantId, new: Vec<(Digest, usize)>) -> Self {
        Self {
            blobs: blobs.clone(),
            tenant: tenant.clone(),
            lease_id: new_id(),
            packs: into_packs(new),
            relied_on: Vec::new(),
        }
    }

    pub(crate) async fn stored(self, spool: &Arc<Spool>) -> Result<Self, BlobError> {
        match self.put(spool).await {
            Ok(()) => Ok(self),
            Err(cause) => {
                self.abandon().await;
                Err(cause)
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.packs.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.packs.iter().map(|pack| pack.size as u64).sum()
    }

    async fn put(&self, spool: &Arc<Spool>) -> Result<(), BlobError> {
        if self.is_empty() {
            return Ok(());
        }
        let lease = lease::Model {
            tenant: Text(self.tenant.clone()),
            id: self.lease_id.clone(),
            bytes: self.bytes() as i64,
            expires_at: now() + LEASE_MILLIS,
        };
        insert_new(self.blobs.db.writer(), [lease]).await?;

        let puts = self.named_packs().map(|(name, pack)| async move {
            let digests: Vec<_> = pack.blobs.iter().map(|&(digest, _)| digest).collect();
            let (spool, store) = (Arc::clone(spool), Arc::clone(&self.blobs.store));
            let path = pack_path(&self.tenant, &name);
            // Signing the request hashes the whole pack.
            let put = background::spawn(in_current_span(async move {
                let joined = background::run(move || spool.join(&digests));
                let bytes = joined.await.map_err(std::io::Error::from)??;
                store.put(&path, bytes.into()).await?;
                Ok(())
            }));
            put.await.map_err(std::io::Error::from)?
        });
        // Every put ends before a failure is reported, so that none lands after the clean-up.
        let results: Vec<_> = stream::iter(puts)
            .buffer_unordered(PARALLEL_PUTS)
            .collect()
            .await;
        results.into_iter().collect()
    }

    /// Makes the blobs readable, and ends the lease, if `write` commits.
    pub async fn index(&self, write: &Write) -> Result<(), BlobError> {
        // Blobs are erased under the same lock, so what is here now is here at the commit.
        let rows = rows_of(write.connection(), &self.tenant, &self.relied_on).await?;
        let indexed: HashSet<_> = rows.into_iter().map(|row| *row.digest).collect();
        if let Some(gone) = self.relied_on.iter().find(|it| !indexed.contains(it)) {
            return Err(BlobError::Erased(*gone));
        }
        if self.is_empty() {
            return Ok(());
        }
        let held = self.lease().filter(lease::Column::ExpiresAt.gt(write.at()));
        if held.exec(write.connection()).await?.rows_affected == 0 {
            return Err(BlobError::LeaseExpired);
        }
        let mut rows = Vec::new();
        for (name, pack) in self.named_packs() {
            let mut start = 0;
            for &(digest, size) in &pack.blobs {
                rows.push(blob::Model {
                    tenant: Text(self.tenant.clone()),
                    digest: Text(digest),
                    pack: name.clone(),
                    start,
                    size: size as i64,
                });
                start += size as i64;
            }
        }
        upsert(write.connection(), rows).await?;
        Ok(())
    }

    /// Removes the packs of a write that surely did not commit. If that fails too, the lease
    /// stays as the record of them.
    pub async fn abandon(self) {
        if self.is_empty() {
            return;
        }
        let removal = tokio::spawn(async move {
            if let Err(cause) = self.remove().await {
                tracing::warn!(lease = self.lease_id, %cause, "an abandoned upload is left behind");
            }
        });
        // If it is slow, it goes on after the caller has been answered.
        let _ = tokio::time::timeout(AFTERMATH, removal).await;
    }

    async fn remove(&self) -> Result<(), BlobError> {
        for (name, _) in self.named_packs() {
            self.blobs.delete_pack(&self.tenant, &name).await?;
        }
        self.lease().exec(self.blobs.db.writer()).await?;
        Ok(())
    }

    fn named_packs(&self) -> impl Iterator<Item = (String, &Pack)> {
        self.packs
            .iter()
            .enumerate()
            .map(|(n, pack)| (format!("{}-{n}", self.lease_id), pack))
    }

    fn lease(&self) -> sea_orm::DeleteMany<lease::Entity> {
        lease::Entity::delete_in(&self.tenant).filter(lease::Column::Id.eq(&self.lease_id))
    }
}
