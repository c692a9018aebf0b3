//! What goes into a job and what comes out: its skills, inputs, log and outputs.
//!
//! Bytes are objects under `v1/TENANT/jobs/`, and each has a row that says whose it is and when it
//! expires. Nothing is held whole in memory but what a request already holds.

mod error;
mod inputs;
mod log;
mod objects;
mod outputs;
mod payload;
mod routes;
mod rows;
mod sweep;

use std::sync::Arc;

use actix_web::web::Data;
use bytes::Bytes;
pub(crate) use error::FilesError;
use futures_util::stream::BoxStream;
pub(crate) use log::copy_log;
pub(crate) use log::mask::mask;
use object_store::ObjectStore;
pub(crate) use outputs::{Globs, Skipped};

pub(crate) use routes::routes;
pub(crate) use rows::file::Kind;
use skillyard_blobs::Store;
use skillyard_db::{Db, now};
use skillyard_domain::{ProjectId, RowId, TenantId, Timestamp};
use skillyard_platform::Platform;
pub(crate) use sweep::start;

const MIB: u64 = 1 << 20;

pub(crate) type ByteStream = BoxStream<'static, std::io::Result<Bytes>>;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "job-files")]
pub(crate) struct Settings {
    /// The most that a job's inputs may hold together, and its outputs, in MiB
    #[arg(long, env = "SKILLYARD_JOB_FILES_MB", default_value_t = 10_240)]
    job_files_mb: u32,

    /// How many inputs a job may have, and how many outputs
    #[arg(long, env = "SKILLYARD_JOB_FILE_COUNT", default_value_t = 1000)]
    job_file_count: u32,

    /// Where a job's log is cut, in MiB
    #[arg(long, env = "SKILLYARD_JOB_LOG_MB", default_value_t = 16)]
    job_log_mb: u16,

    /// The most that a tenant's job files may hold together, in MiB
    #[arg(long, env = "SKILLYARD_JOB_STORAGE_MB", default_value_t = 102_400)]
    job_storage_mb: u32,

    /// How long a job's outputs and log are kept, in seconds
    #[arg(long, env = "SKILLYARD_JOB_RETENTION_S", default_value_t = 30 * 86_400)]
    job_retention_s: u32,

    /// How long an uploaded input waits for a job, in seconds
    #[arg(
        long,
        env = "SKILLYARD_JOB_UPLOAD_RETENTION_S",
        default_value_t = 86_400
    )]
    job_upload_retention_s: u32,
}

/// Every job's files; cheap to clone.
#[derive(Clone)]
pub(crate) struct Files {
    db: Db,
    store: Arc<dyn ObjectStore>,
    settings: Arc<Settings>,
}

/// One job's inputs, log and outputs in the store; cheap to clone.
#[derive(Clone)]
pub(crate) struct JobFiles {
    files: Files,
    pub owner: Owner,
    globs: Globs,
}

/// A job, or an upload that waits for one.
#[derive(Clone)]
pub(crate) struct Owner {
    tenant: TenantId,
    project: ProjectId,
    id: RowId,
}

impl Files {
    pub fn new(platform: &Data<Platform>, store: &Store, settings: &Settings) -> Self {
        Self {
            db: platform.db.clone(),
            store: Arc::clone(store.objects()),
            settings: Arc::new(settings.clone()),
        }
    }

    /// It reads and writes nothing yet. `Globs::default()` will do where no output is collected.
    pub fn job(
        &self,
        tenant: &TenantId,
        project: &ProjectId,
        id: &RowId,
        globs: Globs,
    ) -> JobFiles {
        JobFiles {
            files: self.clone(),
            owner: Owner {
                tenant: tenant.clone(),
                project: project.clone(),
                id: id.clone(),
            },
            globs,
        }
    }

    /// Of a job's inputs together, and of its outputs.
    pub fn max_bytes(&self) -> u64 {
        u64::from(self.settings.job_files_mb) * MIB
    }

    fn check_count(&self, what: &str, count: usize) -> Result<(), FilesError> {
        let max = self.settings.job_file_count;
        if count > max as usize {
            let message = format!("a job may have {max} {what}");
            return Err(FilesError::TooLarge(message));
        }
        Ok(())
    }

    fn too_many_bytes(&self, what: &str) -> FilesError {
        let max = self.settings.job_files_mb;
        FilesError::TooLarge(format!("a job's {what} may hold {max} MiB together"))
    }
}

impl JobFiles {
    /// Once the job has ended, or if it was not taken after all: moves its log into the store, and
    /// deletes its skills and inputs. If nobody calls it, the sweep does within minutes.
    pub async fn finish(&self) -> Result<(), FilesError> {
        self.drop_payload().await?;
        self.seal_log().await
    }
}

fn in_seconds(seconds: u32) -> Timestamp {
    now() + Timestamp::from(seconds) * 1000
}
