//! One caller, and where they stand.

use std::sync::Arc;

use serde_json::Value;
use skillyard_api::{Detail, MCP_USER_AGENT, Viewpoint};
use skillyard_client::Client;
use skillyard_domain::QualifiedName;
use skillyard_skill::{Digest, FileEntry, Traits};

use crate::{Error, Result};

type Judge = dyn Fn(&Traits) -> Value + Send + Sync;

#[derive(Clone)]
pub struct Session {
    pub(crate) client: Client,
    pub(crate) from: Viewpoint,
    judge: Option<Arc<Judge>>,
}

impl Session {
    /// Whatever `client` may do, the session has only an agent's rights.
    pub fn new(client: &Client, from: Viewpoint) -> Self {
        Self::of_program(MCP_USER_AGENT, client, from)
    }

    /// For another program that serves a model, by how its `User-Agent` starts.
    pub fn of_program(program: &str, client: &Client, from: Viewpoint) -> Self {
        let user_agent = format!("{program}{}", env!("CARGO_PKG_VERSION"));
        Self {
            client: client.unattended(&user_agent),
            from,
            judge: None,
        }
    }

    /// For a server on the agent's own machine, which can tell whether a skill is ready to run.
    #[must_use]
    pub fn judging(self, judge: impl Fn(&Traits) -> Value + Send + Sync + 'static) -> Self {
        Self {
            judge: Some(Arc::new(judge)),
            ..self
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn viewpoint(&self) -> &Viewpoint {
        &self.from
    }

    /// The live skill that a name means in the view.
    pub async fn skill(&self, name: &QualifiedName) -> Result<Detail> {
        if name.name.is_collection() {
            return Err(Error::refused(format_args!("`{name}` is not a skill")));
        }
        Ok(self.client.resolve(&self.from, name).await?)
    }

    /// A file of exactly that version, checked against its manifest.
    pub async fn bytes(&self, skill: &Detail, file: &FileEntry) -> Result<bytes::Bytes> {
        let summary = &skill.summary;
        let version = skillyard_domain::VersionRef::Id(summary.version_id);
        let bytes = self
            .client
            .file(&summary.scope, &summary.name, Some(&version), &file.path)
            .await?;
        if Digest::of(&bytes) != file.sha256 {
            let reason = format!("`{}` arrived with the wrong hash", file.path);
            return Err(std::io::Error::other(reason).into());
        }
        Ok(bytes)
    }

    pub fn add_readiness(&self, to: &mut Value, traits: &Traits) {
        if let Some(judge) = &self.judge {
            to["readiness"] = judge(traits);
        }
    }
}
