//! Where a tenant's objects lie, and removing them.

use std::{io::ErrorKind, path::PathBuf, sync::Arc};

use futures_util::{StreamExt, TryStreamExt};
use object_store::{ObjectStore, ObjectStoreExt, path::Path};
use skillyard_domain::TenantId;

use crate::{BlobError, Store};

const PARALLEL_DELETES: usize = 8;

/// Version 1 of a pack is its blobs end to end, with no header.
pub fn pack_path(tenant: &TenantId, pack: &str) -> Path {
    packs_of(tenant).join(pack)
}

pub fn packs_of(tenant: &TenantId) -> Path {
    objects_of(tenant).join("packs")
}

/// Flat, since a folder store would keep a job's empty folder for ever.
pub fn job_files_of(tenant: &TenantId) -> Path {
    objects_of(tenant).join("jobs")
}

fn objects_of(tenant: &TenantId) -> Path {
    Path::from_iter(["v1", tenant.as_str()])
}

/// One that is gone already is no error.
pub async fn delete_object(store: &Arc<dyn ObjectStore>, key: &Path) -> object_store::Result<()> {
    match store.delete(key).await {
        Err(object_store::Error::NotFound { .. }) => Ok(()),
        deleted => deleted,
    }
}

impl Store {
    /// Where those objects are on disk, if this store is a folder.
    pub fn folder_of(&self, prefix: &Path) -> Option<PathBuf> {
        Some(self.1.as_ref()?.join(prefix.as_ref()))
    }

    pub async fn delete(&self, key: &Path) -> Result<(), BlobError> {
        Ok(delete_object(&self.0, key).await?)
    }

    pub async fn delete_objects_of(&self, tenant: &TenantId) -> Result<(), BlobError> {
        let prefix = objects_of(tenant);
        // A folder's listing leaves out what a crash left half written.
        if let Some(folder) = self.folder_of(&prefix) {
            return match tokio::fs::remove_dir_all(folder).await {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    let (store, source) = ("folder", cause.into());
                    Err(object_store::Error::Generic { store, source }.into())
                }
                _ => Ok(()),
            };
        }
        let listing = self.0.list(Some(&prefix));
        let deletes = listing.map(|object| async { self.delete(&object?.location).await });
        deletes
            .buffer_unordered(PARALLEL_DELETES)
            .try_collect()
            .await
    }
}
