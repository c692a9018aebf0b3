//! Jobs on a host that is reached over SSH, run there directly or given to its scheduler.
//!
//! All that is known of a job is in its folder on the host. The scripts in `shell/` keep it.

mod call;
mod connection;
mod outputs;
mod report;
mod script;
mod settings;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use call::{Call, nonsense};
use connection::{Connection, Host};
use futures_util::TryStreamExt;
pub(super) use report::{failure, observation, printable};
use script::Library;
use serde::Serialize;
use serde_json::Value;
use settings::Settings;
pub(super) use settings::is_word;
use skillyard_api::Resources;
use skillyard_domain::ProjectId;
use skillyard_platform::ApiResult;

use super::{Observation, Opening, Provider, ProviderError, Task};
use crate::files::FilesError;

/// Of an answer that is neither a log nor outputs.
const MAX_ANSWER: usize = 64 << 10;

/// How a host runs a job. It serializes as its own settings.
pub(super) trait Scheduler: Serialize + Send + Sync + 'static {
    /// Defines `describe`, `submit`, `run`, `inspect` and `interrupt` for `shell/job.sh`.
    const SHELL: &str;
    const POLL_MS: u64;

    /// For `submit`.
    fn options(&self, task: &Task) -> Vec<String>;

    fn observation(answer: &str) -> Option<Observation>;
}

#[derive(Serialize)]
struct Direct;

impl Scheduler for Direct {
    const SHELL: &str = include_str!("shell/direct.sh");
    const POLL_MS: u64 = 1000;

    fn options(&self, _: &Task) -> Vec<String> {
        Vec::new()
    }

    fn observation(answer: &str) -> Option<Observation> {
        observation(answer)
    }
}

#[derive(Serialize)]
struct Remote<S> {
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    scheduler: S,
    #[serde(skip)]
    connections: BTreeMap<ProjectId, Connection>,
}

/// One job's place on the host.
struct Site<'a> {
    connection: &'a Connection,
    library: Library,
}

pub(super) fn open(opening: Opening<'_>) -> ApiResult<Arc<dyn Provider>> {
    open_with(opening, Direct)
}

pub(super) fn open_with(
    opening: Opening<'_>,
    scheduler: impl Scheduler,
) -> ApiResult<Arc<dyn Provider>> {
    let settings = Settings::parse(opening.settings, opening.projects)?;
    let host = Arc::new(Host {
        platform: opening.broker.platform.clone(),
        name: settings.host.clone(),
        port: settings.port,
        key: settings.host_key()?,
        private_key: settings.private_key()?,
    });
    let connect = |account| Connection::new(&host, account, settings.max_sessions.into());
    let connections = (settings.accounts.iter())
        .map(|(project, account)| (project.clone(), connect(account)))
        .collect();
    Ok(Arc::new(Remote {
        settings,
        scheduler,
        connections,
    }))
}

impl<S: Scheduler> Remote<S> {
    fn site(&self, task: &Task) -> Result<Site<'_>, ProviderError> {
        let options = self.scheduler.options(task);
        self.site_of(&task.project, task.id.as_str(), &options)
    }

    fn site_of(
        &self,
        project: &ProjectId,
        id: &str,
        options: &[String],
    ) -> Result<Site<'_>, ProviderError> {
        let connection = self.connections.get(project);
        let connection = connection.ok_or_else(|| ProviderError::Failed {
            code: "login_refused",
            message: format!("the provider has no account for the project `{project}`"),
        })?;
        let folder = self.settings.folder_of(&connection.account);
        let library = Library::new(S::SHELL, &folder, id, options)?;
        Ok(Site {
            connection,
            library,
        })
    }
}

impl Site<'_> {
    /// A shell function's name, then its arguments.
    async fn call(&self, words: &[&str]) -> Result<Call, ProviderError> {
        Call::begin(self.connection, &self.library.calling(words)?).await
    }

    async fn ask(&self, words: &[&str]) -> Result<String, ProviderError> {
        let answer = self.call(words).await?.read(MAX_ANSWER).await?;
        Ok(String::from_utf8_lossy(&answer).trim().into())
    }
}

#[async_trait]
impl<S: Scheduler> Provider for Remote<S> {
    fn public_settings(&self) -> Value {
        serde_json::json!(self)
    }

    fn refusal(&self, _: &ProjectId, _: Resources, image: Option<&str>) -> Option<String> {
        image.map(|_| "it runs commands on the host itself, and takes no image".into())
    }

    async fn probe(&self, project: &ProjectId) -> Result<String, ProviderError> {
        let site = self.site_of(project, "", &[])?;
        Ok(printable(&site.ask(&["probe"]).await?))
    }

    async fn stage(&self, task: &Task) -> Result<(), ProviderError> {
        let site = self.site(task)?;
        let _turn = site.connection.transfers.acquire().await;
        // Another broker may be staging the same job.
        let name = format!("{:016x}", fastrand::u64(..));
        let payload = task.files.payload().await?;
        let payload = payload.map_err(|cause| FilesError::from(cause).into());
        site.call(&["unpack", &name]).await?.feed(payload).await?;
        site.ask(&["accept", &name]).await.map(drop)
    }

    async fn start(&self, task: &Task) -> Result<(), ProviderError> {
        let site = self.site(task)?;
        // To `timeout`, 0 means never.
        let seconds = task.timeout.as_secs().max(1).to_string();
        let runner = site.library.calling(&["run", &seconds])?;
        let launch = script::launch(task)?;
        site.ask(&["start", &runner, &launch]).await.map(drop)
    }

    async fn observe(&self, task: &Task) -> Result<Observation, ProviderError> {
        S::observation(&self.site(task)?.ask(&["observe"]).await?).ok_or_else(nonsense)
    }

    async fn pause(&self, _: &Task) {
        let poll_ms = self.settings.poll_ms.unwrap_or(S::POLL_MS);
        tokio::time::sleep(Duration::from_millis(poll_ms)).await;
    }

    async fn log(&self, task: &Task, offset: u64, limit: usize) -> Result<Bytes, ProviderError> {
        let words = ["log", &offset.to_string(), &limit.to_string()];
        self.site(task)?.call(&words).await?.read(limit).await
    }

    async fn cancel(&self, task: &Task) -> Result<(), ProviderError> {
        self.site(task)?.ask(&["cancel"]).await.map(drop)
    }

    async fn collect(&self, task: &Task) -> Result<(), ProviderError> {
        if !task.files.wants_outputs() {
            return Ok(());
        }
        let site = self.site(task)?;
        let _turn = site.connection.transfers.acquire().await;
        outputs::collect(&site, &task.files).await
    }

    async fn clean(&self, task: &Task) -> Result<(), ProviderError> {
        self.site(task)?.ask(&["clean"]).await.map(drop)
    }
}
