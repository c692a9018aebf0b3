//! Reading blobs: from the cache, else by range from their packs.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use object_store::{ObjectStore, ObjectStoreExt, path::Path};
use sea_orm::ConnectionTrait;
use skillyard_background::{self as background, Pace};
use skillyard_db::{DbErr, TenantTable, entities::blob, find_in};
use skillyard_domain::TenantId;
use skillyard_skill::Digest;
use skillyard_telemetry::in_current_span;
use tokio::time::timeout;

use crate::{AFTERMATH, BlobError, Blobs, pack_path};

/// Reading across a gap this small is cheaper than another request.
const GAP_BYTES: u64 = 256 << 10;
const PARALLEL_READS: usize = 8;

/// Neighbouring blobs of one pack, read in one request.
struct Run {
    pack: String,
    range: Range<u64>,
    blobs: Vec<(Digest, Range<u64>)>,
}

impl Blobs {
    /// The caller has found `digest` in a manifest that its user may read.
    pub async fn get(&self, tenant: &TenantId, digest: Digest) -> Result<Bytes, BlobError> {
        if let Some(blob) = self.cache.get(&(tenant.clone(), digest)) {
            return Ok(blob);
        }
        // Boxed, so that a hit does not pay for moving the large future of a miss.
        let mut found = Box::pin(self.get_many(tenant, [digest])).await?;
        found.remove(&digest).ok_or(BlobError::Corrupt(digest))
    }

    /// Those of the blobs that are whole. One that is absent from the answer is corrupt.
    pub async fn get_many(
        &self,
        tenant: &TenantId,
        digests: impl IntoIterator<Item = Digest>,
    ) -> Result<HashMap<Digest, Bytes>, BlobError> {
        let (mut found, mut misses, mut pace) = (HashMap::new(), Vec::new(), Pace::start());
        for digest in Vec::from_iter(digests) {
            match self.cache.get(&(tenant.clone(), digest)) {
                Some(blob) => drop(found.insert(digest, blob)),
                None => misses.push(digest),
            }
            pace.share().await;
        }
        // An erasure may move a blob between the look-up and the read, so look until none has moved.
        let mut tried = HashSet::new();
        while !misses.is_empty() {
            let mut rows = rows_of(self.db.reader(), tenant, &misses).await?;
            rows.retain(|row| tried.insert((*row.digest, row.pack.clone())));
            misses = rows.iter().map(|row| *row.digest).collect();
            let mut reads = self.read_rows(tenant, rows);
            while let Some(blobs) = reads.try_next().await? {
                for (digest, blob) in blobs {
                    self.cache.insert((tenant.clone(), digest), blob.clone());
                    found.insert(digest, blob);
                    pace.share().await;
                }
            }
            misses.retain(|digest| !found.contains_key(digest));
        }
        Ok(found)
    }

    /// The blobs that the store itself holds whole, some at a time.
    pub(crate) fn read_rows(
        &self,
        tenant: &TenantId,
        rows: Vec<blob::Model>,
    ) -> impl Stream<Item = Result<Vec<(Digest, Bytes)>, BlobError>> {
        stream::iter(into_runs(rows))
            .map(async |run| {
                let (store, path) = (Arc::clone(&self.store), pack_path(tenant, &run.pack));
                let read = background::spawn(in_current_span(run.read(store, path)));
                read.await.map_err(std::io::Error::from)?
            })
            .buffer_unordered(PARALLEL_READS)
    }
}

impl Run {
    async fn read(
        self,
        store: Arc<dyn ObjectStore>,
        path: Path,
    ) -> Result<Vec<(Digest, Bytes)>, BlobError> {
        let bytes = if self.range.is_empty() {
            // A store refuses an empty range.
            Bytes::new()
        } else {
            match store.get_range(&path, self.range.clone()).await {
                Err(object_store::Error::NotFound { .. }) => Bytes::new(),
                // A range that starts past the end of a pack that was cut short.
                Err(_)
                    if let Ok(Ok(pack)) = timeout(AFTERMATH, store.head(&path)).await
                        && pack.size <= self.range.start =>
                {
                    Bytes::new()
                }
                read => read?,
            }
        };
        let checked = background::run(move || {
            let offset = |at: u64| (at - self.range.start) as usize;
            let whole = self.blobs.iter().filter_map(|(digest, range)| {
                let blob = bytes.get(offset(range.start)..offset(range.end));
                let blob = blob.filter(|blob| Digest::of(blob) == *digest);
                if blob.is_none() {
                    tracing::error!(%digest, %path, "a stored blob is missing or damaged");
                }
                // A copy, since a slice in the cache would keep the whole run in memory.
                Some((*digest, Bytes::copy_from_slice(blob?)))
            });
            whole.collect()
        });
        Ok(checked.await.map_err(std::io::Error::from)?)
    }
}

pub(crate) async fn rows_of(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    digests: &[Digest],
) -> Result<Vec<blob::Model>, DbErr> {
    find_in(db, blob::Entity::of(tenant), blob::Column::Digest, digests).await
}

fn into_runs(mut rows: Vec<blob::Model>) -> Vec<Run> {
    rows.sort_unstable_by(|a, b| (&a.pack, a.start, a.size).cmp(&(&b.pack, b.start, b.size)));
    let mut runs: Vec<Run> = Vec::new();
    for row in rows {
        let range = row.start as u64..(row.start + row.size) as u64;
        match runs.last_mut() {
            Some(run) if run.pack == row.pack && range.start <= run.range.end + GAP_BYTES => {
                run.range.end = range.end;
                run.blobs.push((*row.digest, range));
            }
            _ => {
                let blobs = vec![(*row.digest, range.clone())];
                runs.push(Run {
                    pack: row.pack,
                    range,
                    blobs,
                });
            }
        }
    }
    runs
}
