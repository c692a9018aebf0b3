//! Deleting what has expired, and what a broker that died left behind. Every broker does it, for
//! all tenants.

use std::time::Duration;

use actix_web::web::Data;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use skillyard_db::{Text, now};
use skillyard_domain::{ProjectId, RowId, TenantId};

use super::{
    Files, FilesError, Globs, in_seconds,
    payload::LEASE_SECONDS,
    rows::{
        file::{self, DOOMED, Kind},
        piece,
    },
};
use crate::{Broker, jobs};

const LONGEST_PAUSE_SECONDS: u32 = 60;
const BATCH: u64 = 500;

pub(crate) fn start(broker: &Data<Broker>) {
    let broker = Data::clone(broker);
    let settings = &broker.files.settings;
    let shortest = settings
        .job_retention_s
        .min(settings.job_upload_retention_s);
    let pause = Duration::from_secs(shortest.clamp(1, LONGEST_PAUSE_SECONDS).into());
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(pause).await;
            if let Err(cause) = broker.files.sweep().await {
                tracing::warn!(%cause, "cannot delete expired job files");
            }
            if let Err(cause) = broker.local.sweep(&broker.platform.db).await {
                tracing::warn!(%cause, "cannot delete the folders of local jobs");
            }
        }
    });
}

impl Files {
    async fn sweep(&self) -> Result<(), FilesError> {
        while self.sweep_expired().await? == BATCH {}
        let logs = (piece::Entity::find().select_only().distinct())
            .columns([
                piece::Column::Tenant,
                piece::Column::Project,
                piece::Column::Job,
            ])
            .into_tuple::<(Text<TenantId>, Text<ProjectId>, Text<RowId>)>();
        for (tenant, project, job) in logs.all(self.db.reader()).await? {
            if !self.is_unfinished(&tenant, &job).await? {
                let files = self.job(&tenant, &project, &job, Globs::default());
                files.finish().await?;
            }
        }
        Ok(())
    }

    /// Returns how many rows it saw to.
    async fn sweep_expired(&self) -> Result<u64, FilesError> {
        let expired = file::Entity::find()
            .filter(file::Column::ExpiresAt.lte(now()))
            .order_by_asc(file::Column::ExpiresAt)
            .limit(BATCH);
        let rows = expired.all(self.db.reader()).await?;
        for row in &rows {
            let is_payload = matches!(row.kind, Kind::Entries | Kind::Input)
                && row.sha256.is_some()
                && row.expires_at != DOOMED;
            if is_payload && self.is_unfinished(&row.tenant, &row.owner).await? {
                self.expire(row, in_seconds(LEASE_SECONDS)).await?;
            } else {
                self.delete(row).await?;
            }
        }
        Ok(rows.len() as u64)
    }

    async fn is_unfinished(&self, tenant: &TenantId, id: &RowId) -> Result<bool, FilesError> {
        let job = jobs::get(self.db.reader(), tenant, id).await?;
        Ok(job.is_some_and(|job| job.ended_at.is_none()))
    }
}
