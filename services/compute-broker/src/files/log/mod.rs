//! A job's log: pieces in the database while it runs, where any replica reads them at once, and
//! then one object.

pub(super) mod mask;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use secrecy::ExposeSecret;
use skillyard_db::{TenantTable, Text, insert_new};

use super::{
    FilesError, JobFiles, MIB,
    rows::{
        file::Kind,
        piece::{self, Column},
    },
};
use crate::providers::{Provider, ProviderError, Task};

const PIECE_BYTES: usize = 256 << 10;
/// Of the log, in one query.
const READ_BYTES: i64 = 1 << 20;

/// Stores what the provider's log has gained, with the task's secrets masked. Any broker may call it
/// at any time. Until it is called with `ended`, a tail that may be the start of a secret waits.
pub(crate) async fn copy_log(
    provider: &dyn Provider,
    task: &Task,
    ended: bool,
) -> Result<(), ProviderError> {
    let secrets = task.secrets.iter();
    let secrets: Vec<&[u8]> = secrets
        .map(|(_, value)| value.expose_secret().trim().as_bytes())
        .collect();
    let (mut starts_at, mut read_to) = task.files.log_end().await?;
    let mut waiting = Vec::new();
    while let Some(offset) = read_to {
        let more = provider.log(task, offset + waiting.len() as u64, PIECE_BYTES);
        let more = more.await?;
        waiting.extend_from_slice(&more);
        let (masked, used) = mask::mask(&waiting, &secrets, ended && more.is_empty());
        if used > 0 {
            waiting.drain(..used);
            let piece = task.files.piece(starts_at, masked, offset + used as u64);
            (starts_at, read_to) = (piece.ends_at, piece.read_to.map(|to| to as u64));
            let stored = insert_new(task.files.files.db.writer(), [piece]).await;
            if stored.map_err(FilesError::from)? == 0 {
                // Another broker stored a piece here first.
                (starts_at, read_to) = task.files.log_end().await?;
                waiting.clear();
                continue;
            }
        }
        // A job that prints without a pause must not keep the caller from its other duties.
        if more.is_empty() || (!ended && more.len() < PIECE_BYTES / 4) {
            break;
        }
    }
    Ok(())
}

impl JobFiles {
    /// Where the stored log is cut.
    pub fn max_log_bytes(&self) -> u64 {
        u64::from(self.files.settings.job_log_mb) * MIB
    }

    /// Some of the stored log, from `offset`. Empty at its present end.
    pub async fn read_log(&self, offset: u64) -> Result<Bytes, FilesError> {
        let pieces = self.read_pieces(offset).await?;
        if !pieces.is_empty() {
            return Ok(pieces);
        }
        // Second, since the pieces go only once the object is there.
        let Some(row) = self.files.find(&self.owner, Kind::Log, "").await? else {
            return Ok(Bytes::new());
        };
        let part = self.files.read(&row, offset).try_next().await?;
        Ok(part.unwrap_or_default())
    }

    pub(super) async fn seal_log(&self) -> Result<(), FilesError> {
        let (files, owner) = (&self.files, &self.owner);
        if self.pieces().one(files.db.reader()).await?.is_none() {
            return Ok(());
        }
        if files.find(owner, Kind::Log, "").await?.is_none() {
            let bytes = stream::try_unfold(0, async |offset| {
                let part = self.read_log(offset).await?;
                let next = offset + part.len() as u64;
                Ok((next > offset).then_some((part, next)))
            });
            let (row, seconds) = (owner.new_row(Kind::Log, ""), files.settings.job_retention_s);
            files.write(row, bytes.boxed(), seconds).await?;
        }
        piece::Entity::delete_in(&owner.tenant)
            .filter(Column::Job.eq(owner.id.as_str()))
            .exec(files.db.writer())
            .await?;
        Ok(())
    }

    /// The stored log's length, and how far into the provider's that is, unless it takes no more.
    async fn log_end(&self) -> Result<(i64, Option<u64>), FilesError> {
        let last = (self.pieces().order_by_desc(Column::StartsAt).select_only())
            .columns([Column::EndsAt, Column::ReadTo])
            .into_tuple::<(i64, Option<i64>)>();
        if let Some((ends_at, read_to)) = last.one(self.files.db.reader()).await? {
            return Ok((ends_at, read_to.map(|to| to as u64)));
        }
        let sealed = self.files.find(&self.owner, Kind::Log, "").await?;
        Ok(sealed.map_or((0, Some(0)), |row| (row.size, None)))
    }

    fn piece(&self, starts_at: i64, mut bytes: Vec<u8>, read_to: u64) -> piece::Model {
        let max = self.files.settings.job_log_mb;
        let room = self.max_log_bytes().saturating_sub(starts_at as u64) as usize;
        let cut = bytes.len() > room;
        if cut {
            bytes.truncate(room);
            bytes.extend(format!("\n[skillyard: the log is cut at {max} MiB]\n").bytes());
        }
        piece::Model {
            tenant: Text(self.owner.tenant.clone()),
            job: Text(self.owner.id.clone()),
            starts_at,
            ends_at: starts_at + bytes.len() as i64,
            read_to: (!cut).then_some(read_to as i64),
            project: Text(self.owner.project.clone()),
            bytes,
        }
    }

    async fn read_pieces(&self, offset: u64) -> Result<Bytes, FilesError> {
        let offset = i64::try_from(offset).unwrap_or(i64::MAX);
        let pieces = (self.pieces().order_by_asc(Column::StartsAt))
            .filter(Column::EndsAt.gt(offset))
            .filter(Column::StartsAt.lt(offset.saturating_add(READ_BYTES)))
            .limit(1000);
        let mut bytes = Vec::new();
        for piece in pieces.all(self.files.db.reader()).await? {
            // A broker that has lost the job may add a piece after the others are gone.
            let Ok(skip) = usize::try_from(offset + bytes.len() as i64 - piece.starts_at) else {
                break;
            };
            bytes.extend_from_slice(piece.bytes.get(skip..).unwrap_or_default());
        }
        Ok(bytes.into())
    }

    fn pieces(&self) -> Select<piece::Entity> {
        piece::Entity::of(&self.owner.tenant).filter(Column::Job.eq(self.owner.id.as_str()))
    }
}
