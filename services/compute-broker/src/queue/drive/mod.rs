//! Taking one job through its provider, from whatever point its row says that it has reached.
//!
//! A provider is told to start a job only after a fenced write has recorded that. So a job with no
//! such record has surely not started, and of any other only its provider can say.

mod begin;
mod follow;

use std::{sync::Arc, time::Duration};

use actix_web::web::Data;
use secrecy::SecretString;
use skillyard_db::DbErr;
use skillyard_domain::JobState;
use skillyard_platform::ApiError;
use skillyard_telemetry::{Span, SpanKind, metrics::METRICS};
use tokio::time::{sleep, timeout};

use super::lease::{Lease, LeaseError};
use crate::{
    Broker,
    files::{Globs, JobFiles},
    jobs::{Cause, Row},
    providers::{self, Provider, ProviderError, Task},
    secrets::resolve_command,
};

/// For a call that moves no files.
const PATIENCE: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// Of laying a job out, and of cleaning up after it.
const ATTEMPTS: u32 = 3;

struct Driver<'a> {
    broker: &'a Data<Broker>,
    lease: &'a Lease,
    span: &'a Span,
    /// As this driver last wrote it.
    row: Row,
    /// In a row.
    failures: u32,
}

/// A provider, open.
struct Site {
    provider: Arc<dyn Provider>,
    revision: String,
}

/// Why an attempt broke off.
#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error(transparent)]
    Lease(#[from] LeaseError),
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error(transparent)]
    Server(#[from] ApiError),
}

impl From<DbErr> for Trouble {
    fn from(cause: DbErr) -> Self {
        Self::Lease(cause.into())
    }
}

/// For a row whose lease has just been granted.
pub(super) fn spawn(broker: &Data<Broker>, row: Row) {
    let (broker, lease) = (Data::clone(broker), Lease::new(broker, &row));
    broker.queue.announce(&row.id);
    tokio::spawn(async move {
        let span = Span::continuing(row.spec.trace.as_deref(), "job", SpanKind::Consumer);
        span.set("skillyard.job.id", row.id.to_string());
        let driver = Driver {
            broker: &broker,
            lease: &lease,
            span: &span,
            row,
            failures: 0,
        };
        tokio::select! {
            () = span.around(driver.run()) => {}
            () = lease.keep() => {}
        }
    });
}

impl Driver<'_> {
    async fn run(mut self) {
        let mut is_stale = false;
        while self.row.due_at.is_some() {
            let outcome = match self.attempt(is_stale).await {
                Err(Trouble::Lease(cause)) => Err(cause),
                Err(trouble) => self.bear(trouble).await,
                Ok(()) => Ok(()),
            };
            // A write that failed may have been made all the same.
            is_stale = outcome.is_err();
            match outcome {
                Ok(()) => {}
                Err(LeaseError::Lost) => return,
                Err(LeaseError::Database(cause)) => {
                    tracing::warn!(%cause, job = %*self.row.id, "a job waits for the database");
                    sleep(2 * FIRST_RETRY).await;
                }
            }
        }
    }

    async fn attempt(&mut self, is_stale: bool) -> Result<(), Trouble> {
        if is_stale {
            self.write(|_| {}).await?;
        }
        if self.row.state.is_final() {
            self.clean().await
        } else if self.row.progress.handed.is_some() {
            self.follow().await
        } else {
            self.begin().await
        }
    }

    /// Decides what a failed attempt means for the job, and waits for the next.
    async fn bear(&mut self, trouble: Trouble) -> Result<(), LeaseError> {
        self.failures += 1;
        let (code, is_lasting) = match &trouble {
            Trouble::Provider(ProviderError::Failed { code, .. }) => (*code, true),
            Trouble::Server(error) => (error.code(), error.status().is_client_error()),
            _ => ("unreachable", false),
        };
        let is_hopeless = is_lasting || self.failures >= ATTEMPTS;
        let cause = Cause::new(code, &trouble);
        if self.row.state.is_final() {
            if is_hopeless {
                tracing::warn!(%trouble, job = %*self.row.id, "a job's folder may be left behind");
                return self.release().await;
            }
        } else if self.row.progress.handed.is_none() {
            if is_hopeless {
                return self.enter(JobState::Failed, Some(cause)).await;
            }
        } else if self.failures > 1 {
            self.enter(JobState::Unknown, Some(cause)).await?;
        }
        let doubled = FIRST_RETRY.saturating_mul(2u32.saturating_pow(self.failures - 1));
        sleep(doubled.min(LONGEST_RETRY)).await;
        Ok(())
    }

    async fn clean(&mut self) -> Result<(), Trouble> {
        if let Err(cause) = self.files()?.finish().await {
            tracing::warn!(%cause, job = %*self.row.id, "a job's files are left to the sweep");
        }
        if !self.row.has_held_a_slot() {
            return Ok(self.release().await?);
        }
        let (site, task) = (self.site().await?, self.task(Vec::new())?);
        if self.row.was_abandoned() {
            in_time(site.provider.cancel(&task)).await?;
        }
        in_time(site.provider.clean(&task)).await?;
        Ok(self.release().await?)
    }

    async fn release(&mut self) -> Result<(), LeaseError> {
        self.write(|row| row.due_at = None).await?;
        let state = self.row.state.as_str();
        METRICS.jobs_ended.count([state]);
        self.span.set("skillyard.job.state", state);
        if matches!(*self.row.state, JobState::Failed | JobState::TimedOut) {
            self.span.fail(state);
        }
        Ok(())
    }

    async fn write(&mut self, change: impl FnOnce(&mut Row)) -> Result<(), LeaseError> {
        let was_final = self.row.state.is_final();
        let had_started = self.row.progress.started_at.is_some();
        self.row = self.lease.write(change).await?;
        if !had_started && let Some(at) = self.row.progress.started_at {
            let millis = u64::try_from(at - self.row.created_at).unwrap_or(0);
            METRICS.job_wait.record([], Duration::from_millis(millis));
        }
        if self.row.state.is_final() != was_final {
            self.failures = 0;
        }
        Ok(())
    }

    async fn enter(&mut self, state: JobState, cause: Option<Cause>) -> Result<(), LeaseError> {
        if *self.row.state == state && self.row.progress.cause == cause {
            return Ok(());
        }
        self.write(|row| row.enter(state, cause)).await
    }

    /// Read afresh for each attempt, so that a mended credential takes effect.
    async fn site(&self) -> Result<Site, Trouble> {
        let (db, row) = (self.broker.platform.db.reader(), &self.row);
        let stored = providers::table::get(db, &row.tenant, &row.provider).await?;
        let mut stored = stored.ok_or_else(|| ApiError::no_such("provider", &*row.provider))?;
        // A job that has started runs on after its project has lost the provider.
        stored.projects.0.insert(row.project.0.clone());
        Ok(Site {
            provider: providers::open(self.broker, &stored)?,
            revision: stored.revision,
        })
    }

    fn files(&self) -> Result<JobFiles, ApiError> {
        let (row, files) = (&self.row, &self.broker.files);
        let globs = Globs::new(&row.spec.outputs)?;
        Ok(files.job(&row.tenant, &row.project, &row.id, globs))
    }

    fn task(&self, secrets: Vec<(String, SecretString)>) -> Result<Task, ApiError> {
        let (row, spec) = (&self.row, &self.row.spec);
        let skill_folder = spec.skill.as_ref().map(|skill| skill.name.module());
        Ok(Task {
            tenant: row.tenant.0.clone(),
            project: row.project.0.clone(),
            id: row.id.0.clone(),
            command: resolve_command(&spec.command, skill_folder.as_deref()),
            resources: spec.resources,
            image: spec.image.clone(),
            timeout: spec.timeout(),
            skill_folder,
            secrets,
            files: self.files()?,
        })
    }
}

async fn in_time<T>(
    call: impl Future<Output = Result<T, ProviderError>>,
) -> Result<T, ProviderError> {
    timeout(PATIENCE, call).await.unwrap_or_else(|_| {
        let message = format!("the provider gave no answer in {} s", PATIENCE.as_secs());
        Err(ProviderError::Unreachable(message))
    })
}
