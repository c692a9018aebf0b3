//! What every provider does.
//!
//! Any broker may call any method at any time, again, and after another broker died in the middle
//! of it. So a provider keeps what it knows of a job where the job is, under the job's id.

use std::{collections::BTreeSet, time::Duration};

use actix_web::web::Data;
use async_trait::async_trait;
use bytes::Bytes;
use secrecy::SecretString;
use skillyard_api::Resources;
use skillyard_domain::{ProjectId, RowId, TenantId};

use crate::{Broker, files::JobFiles};

/// What a kind of provider is opened from. Opening checks the settings, and connects to nothing.
pub(crate) struct Opening<'a> {
    pub broker: &'a Data<Broker>,
    pub projects: &'a BTreeSet<ProjectId>,
    /// The fields of its own kind, credentials included. An unknown one is refused.
    pub settings: serde_json::Value,
}

/// A job, as a provider sees it.
pub(crate) struct Task {
    pub tenant: TenantId,
    pub project: ProjectId,
    pub id: RowId,
    pub command: Vec<String>,
    pub resources: Resources,
    pub image: Option<String>,
    /// From the command's start. The provider enforces it, with no broker alive.
    pub timeout: Duration,
    /// The folder, in the payload's `skills/`, of the skill that the job names.
    pub skill_folder: Option<String>,
    /// Environment variables. They never stand in a command line.
    pub secrets: Vec<(String, SecretString)>,
    pub files: JobFiles,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Observation {
    /// It has surely never started.
    NotStarted,
    /// In the provider's own queue, with the reason if there is one.
    Waiting(Option<String>),
    Running,
    /// None of its processes is left.
    Ended(End),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum End {
    /// 128 and the number of a signal, if one ended it.
    Exited(i32),
    TimedOut,
    Cancelled,
    /// For a cause other than its own exit: its memory, its disk, a lost node.
    Failed {
        code: &'static str,
        message: String,
    },
}

/// A message is shown to the project's members, so it holds no credential.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ProviderError {
    /// What was asked may or may not have happened.
    #[error("{0}")]
    Unreachable(String),
    /// It did not happen, and trying again will not help.
    #[error("{message}")]
    Failed { code: &'static str, message: String },
}

/// The command runs in the payload's `work/`, with no standard input, and with its output and
/// errors in one log. `SKILLYARD_JOB` is its id, `PYTHONPATH` the payload's read-only `skills/`, and
/// `SKILLYARD_SKILL_DIR` the named skill's folder there.
#[async_trait]
pub(crate) trait Provider: Send + Sync {
    /// Its settings without their credentials, for administrators.
    fn public_settings(&self) -> serde_json::Value;

    /// Why it cannot run such a job, as far as its kind and settings tell.
    fn refusal(
        &self,
        project: &ProjectId,
        resources: Resources,
        image: Option<&str>,
    ) -> Option<String>;

    /// Connects as it would for that project, and says what it found.
    async fn probe(&self, project: &ProjectId) -> Result<String, ProviderError>;

    /// Lays the payload out in a fresh folder. It leaves a job that has started alone.
    async fn stage(&self, task: &Task) -> Result<(), ProviderError>;

    /// Starts it at most once, however often and by however many it is called, and never after
    /// `cancel` or `clean`.
    async fn start(&self, task: &Task) -> Result<(), ProviderError>;

    async fn observe(&self, task: &Task) -> Result<Observation, ProviderError>;

    /// Returns when it is worth observing again. Safe to cancel.
    async fn pause(&self, task: &Task);

    /// Up to about `limit` bytes of the log, from `offset`. Empty at its present end.
    async fn log(&self, task: &Task, offset: u64, limit: usize) -> Result<Bytes, ProviderError>;

    /// Asks it to stop. Only `observe` confirms that.
    async fn cancel(&self, task: &Task) -> Result<(), ProviderError>;

    /// Once it has ended, gives `task.files` the plain files that it wants. No link is followed.
    async fn collect(&self, task: &Task) -> Result<(), ProviderError>;

    /// Removes what the job left there.
    async fn clean(&self, task: &Task) -> Result<(), ProviderError>;
}
