//! Writing, reading and deleting an object together with its row.

use std::{fmt::Display, pin::pin, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use object_store::{ObjectStoreExt, buffered::BufWriter, path::Path};
use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select,
    sea_query::{Alias, ExprTrait},
};
use sha2::{Digest as _, Sha256};
use skillyard_db::{TenantTable, Text, insert_new, new_id, now, upsert};
use skillyard_domain::{TenantId, Timestamp};
use skillyard_skill::Digest;
use tokio::io::AsyncWriteExt;

use super::{
    ByteStream, Files, FilesError, MIB, Owner, in_seconds,
    rows::file::{self, Column, DOOMED, Kind},
};

/// S3 takes parts of 5 MiB or more, and 10,000 of them.
const PART_BYTES: usize = 8 << 20;
/// One request each, since a bucket's client gives a whole request only 30 s.
const READ_BYTES: u64 = 4 * MIB;
/// After this long, an object that is still not whole has been abandoned.
const WRITE_SECONDS: u32 = 86_400;

impl Owner {
    /// Those of its files that are whole, oldest first.
    pub(super) fn files(&self, kinds: &[Kind]) -> Select<file::Entity> {
        file::Entity::of(&self.tenant)
            .filter(Column::Owner.eq(self.id.as_str()))
            .filter(Column::Project.eq(self.project.as_str()))
            .filter(Column::Kind.is_in(kinds.iter().copied()))
            .filter(Column::Sha256.is_not_null())
            .filter(Column::ExpiresAt.ne(DOOMED))
            .order_by_asc(Column::Id)
    }

    /// With an object of its own, not yet written.
    pub(super) fn new_row(&self, kind: Kind, name: &str) -> file::Model {
        let id = new_id();
        file::Model {
            tenant: Text(self.tenant.clone()),
            object: format!("{}-{id}", self.id),
            id,
            project: Text(self.project.clone()),
            owner: Text(self.id.clone()),
            kind,
            name: name.to_owned(),
            executable: false,
            size: 0,
            sha256: None,
            expires_at: in_seconds(WRITE_SECONDS),
        }
    }
}

impl Files {
    /// The newest such file, unless it has expired.
    pub(crate) async fn find(
        &self,
        owner: &Owner,
        kind: Kind,
        name: &str,
    ) -> Result<Option<file::Model>, FilesError> {
        let named = owner.files(&[kind]).filter(Column::Name.eq(name));
        let row = named.all(self.db.reader()).await?.pop();
        Ok(row.filter(|row| row.expires_at > now()))
    }

    /// What the tenant's quota has left; negative if it is past it.
    pub(super) async fn room(&self, tenant: &TenantId) -> Result<i64, FilesError> {
        let held = file::Entity::of(tenant)
            .filter(Column::Kind.ne(Kind::Input))
            .filter(Column::ExpiresAt.gt(now()))
            .select_only()
            .column_as(Column::Size.sum().cast_as(Alias::new("bigint")), "held")
            .into_tuple::<Option<i64>>()
            .one(self.db.reader())
            .await?;
        let quota = i64::from(self.settings.job_storage_mb) * MIB as i64;
        Ok(quota - held.flatten().unwrap_or(0))
    }

    pub(super) fn no_room(&self) -> FilesError {
        FilesError::NoRoom(self.settings.job_storage_mb)
    }

    /// Stores a file of at most `limit` bytes, within the tenant's quota, to keep for `seconds`.
    pub(super) async fn put(
        &self,
        row: file::Model,
        bytes: impl Stream<Item = Result<Bytes, impl Display>>,
        limit: u64,
        seconds: u32,
    ) -> Result<file::Model, FilesError> {
        let room = self.room(&row.tenant).await?;
        let what = match row.kind {
            Kind::Output => "outputs",
            _ => "inputs",
        };
        let mut size = 0;
        let bounded = bytes.map(|chunk| {
            let chunk = chunk.map_err(|cause| FilesError::Source(cause.to_string()))?;
            size += chunk.len() as u64;
            match size {
                size if size > limit => Err(self.too_many_bytes(what)),
                size if size as i64 > room => Err(self.no_room()),
                _ => Ok(chunk),
            }
        });
        let row = self.write(row, bounded, seconds).await?;
        // Others may have taken the room meanwhile.
        if self.room(&row.tenant).await? < 0 {
            self.delete(&row).await?;
            return Err(self.no_room());
        }
        Ok(row)
    }

    /// The row comes first, so that the sweep finds the object whatever happens next.
    pub(super) async fn write(
        &self,
        mut row: file::Model,
        bytes: impl Stream<Item = Result<Bytes, FilesError>>,
        seconds: u32,
    ) -> Result<file::Model, FilesError> {
        insert_new(self.db.writer(), [row.clone()]).await?;
        let mut writer = BufWriter::with_capacity(Arc::clone(&self.store), key(&row), PART_BYTES)
            .with_max_concurrency(2);
        let (mut bytes, mut hash) = (pin!(bytes), Sha256::new());
        let copy = async {
            while let Some(chunk) = bytes.next().await {
                let chunk = chunk?;
                hash.update(&chunk);
                row.size += chunk.len() as i64;
                writer.put(chunk).await?;
            }
            Ok::<_, FilesError>(())
        };
        let written = match copy.await {
            Ok(()) => writer.shutdown().await.map_err(FilesError::from),
            Err(error) => {
                let _ = writer.abort().await;
                Err(error)
            }
        };
        if let Err(error) = written {
            // If this fails too, the sweep takes it.
            let _ = self.delete(&row).await;
            return Err(error);
        }
        row.sha256 = Some(Text(Digest::from_bytes(hash.finalize().into())));
        row.expires_at = in_seconds(seconds);
        upsert(self.db.writer(), [row.clone()]).await?;
        Ok(row)
    }

    pub(crate) fn read(&self, row: &file::Model, from: u64) -> ByteStream {
        let (store, key, size) = (Arc::clone(&self.store), key(row), row.size as u64);
        let parts = stream::iter((from..size).step_by(READ_BYTES as usize)).then(move |start| {
            let (store, key) = (Arc::clone(&store), key.clone());
            async move {
                let range = start..Ord::min(size, start + READ_BYTES);
                store.get_range(&key, range).await.map_err(|cause| {
                    tracing::error!(%cause, "a job's file cannot be read");
                    std::io::Error::other("the server cannot use its blob store")
                })
            }
        });
        parts.boxed()
    }

    /// Deletes the row, and its object unless another row shares it. Of two that do this at once,
    /// at least one sees the other doomed.
    pub(super) async fn delete(&self, row: &file::Model) -> Result<(), FilesError> {
        self.expire(row, DOOMED).await?;
        let sharer = file::Entity::of(&row.tenant)
            .filter(Column::Object.eq(&row.object))
            .filter(Column::ExpiresAt.ne(DOOMED))
            .one(self.db.reader());
        if sharer.await?.is_none() {
            skillyard_blobs::delete_object(&self.store, &key(row)).await?;
        }
        let delete = file::Entity::delete_by_id((row.tenant.clone(), row.id.clone()));
        delete.exec(self.db.writer()).await?;
        Ok(())
    }

    pub(super) async fn expire(&self, row: &file::Model, at: Timestamp) -> Result<(), FilesError> {
        file::Entity::update_in(&row.tenant)
            .col_expr(Column::ExpiresAt, at.into())
            .filter(Column::Id.eq(&row.id))
            .filter(Column::ExpiresAt.ne(DOOMED))
            .exec(self.db.writer())
            .await?;
        Ok(())
    }
}

fn key(row: &file::Model) -> Path {
    skillyard_blobs::job_files_of(&row.tenant).join(row.object.as_str())
}
