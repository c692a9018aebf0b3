//! Content-addressed storage. A push's blobs go into a few pack objects, the database says where
//! each one lies, and every read from the store is checked against its hash.

mod erase;
mod layout;
mod observed;
mod read;
mod settings;
mod spool;
mod store;
mod upload;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
pub use layout::{delete_object, job_files_of, pack_path, packs_of};
use moka::sync::Cache;
use object_store::ObjectStore;
pub use settings::StoreSettings;
use skillyard_db::{Db, DbErr};
use skillyard_domain::TenantId;
use skillyard_skill::Digest;
pub use spool::Spool;
pub use store::{Store, StoreError};
pub use upload::Upload;

/// What a cache entry costs beyond its bytes, so that empty files are bounded too.
const CACHE_ENTRY_BYTES: usize = 256;

/// For what follows a failure, when the store may have kept the caller waiting already.
const AFTERMATH: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, thiserror::Error)]
pub enum BlobError {
    #[error("blob {0} is missing from the store or does not match its hash")]
    Corrupt(Digest),
    #[error("the blob store failed: {0}")]
    Store(Arc<object_store::Error>),
    #[error("an upload could not be held in a temporary file: {0}")]
    Spool(Arc<std::io::Error>),
    #[error("this needs {needed} more bytes of storage, and the tenant's quota has {room} left")]
    NoRoom { needed: u64, room: u64 },
    #[error("the upload outlasted its lease")]
    LeaseExpired,
    #[error("blob {0} was erased during the upload; send it again")]
    Erased(Digest),
    #[error(transparent)]
    Database(#[from] DbErr),
}

impl From<object_store::Error> for BlobError {
    fn from(cause: object_store::Error) -> Self {
        Self::Store(cause.into())
    }
}

impl From<std::io::Error> for BlobError {
    fn from(cause: std::io::Error) -> Self {
        Self::Spool(cause.into())
    }
}

/// A handle to the blob store; cheap to clone.
#[derive(Clone)]
pub struct Blobs {
    db: Db,
    store: Arc<dyn ObjectStore>,
    /// Blobs never change, so only an erasure invalidates.
    cache: Cache<(TenantId, Digest), Bytes>,
}

impl Blobs {
    pub fn new(db: Db, store: Store, cache_bytes: u64) -> Self {
        let cache = Cache::builder()
            .max_capacity(cache_bytes)
            .weigher(|_, blob: &Bytes| {
                (blob.len() + CACHE_ENTRY_BYTES)
                    .try_into()
                    .unwrap_or(u32::MAX)
            })
            .build();
        Self {
            db,
            store: store.0,
            cache,
        }
    }
}
