//! Jobs, with their inputs, logs and outputs.

use std::path::Path;

use reqwest::{Method, RequestBuilder};
use skillyard_api::{Job, JobApproval, JobHistory, JobInputs, JobList, SubmitJob, Uploaded};
use skillyard_domain::{JobState, ProjectId, RowId};
use skillyard_skill::SkillPath;

use crate::{Chunks, Client, Result, http::IDLE_TIMEOUT};

/// The jobs of one project.
#[derive(Debug, Clone)]
pub struct Jobs {
    client: Client,
    project: ProjectId,
}

impl Client {
    pub fn jobs(&self, project: ProjectId) -> Jobs {
        Jobs {
            client: self.clone(),
            project,
        }
    }
}

impl Jobs {
    pub fn project(&self) -> &ProjectId {
        &self.project
    }

    /// The same `key` and body again give the first job.
    pub async fn submit(&self, job: &SubmitJob, key: Option<&str>) -> Result<Job> {
        let mut request = self.request(Method::POST, &["jobs"]).json(job);
        if let Some(key) = key {
            request = request.header("Idempotency-Key", key);
        }
        self.client.fetch(request).await
    }

    /// One page, newest first.
    pub async fn list(&self, state: Option<JobState>, offset: u64, limit: u64) -> Result<JobList> {
        let request = self.request(Method::GET, &["jobs"]);
        let request = request.query(&[("state", state)]);
        let page = [("offset", offset), ("limit", limit)];
        self.client.fetch(request.query(&page)).await
    }

    pub async fn get(&self, id: &RowId) -> Result<Job> {
        let request = self.request(Method::GET, &["jobs", id.as_str()]);
        self.client.fetch(request).await
    }

    pub async fn history(&self, id: &RowId) -> Result<JobHistory> {
        let request = self.request(Method::GET, &["jobs", id.as_str(), "history"]);
        self.client.fetch(request).await
    }

    pub async fn cancel(&self, id: &RowId) -> Result<Job> {
        let request = self.request(Method::POST, &["jobs", id.as_str(), "cancel"]);
        self.client.fetch(request).await
    }

    pub async fn approve(&self, id: &RowId) -> Result<Job> {
        let command = self.get(id).await?.command;
        let request = self.request(Method::POST, &["jobs", id.as_str(), "approve"]);
        self.client
            .fetch(request.json(&JobApproval { command }))
            .await
    }

    /// Frees the slot of a job whose provider cannot be asked.
    pub async fn abandon(&self, id: &RowId) -> Result<Job> {
        let request = self.request(Method::POST, &["jobs", id.as_str(), "abandon"]);
        self.client.fetch(request).await
    }

    /// From byte `offset`: what there is, or with `follow` all that comes until the job ends.
    pub async fn log(&self, id: &RowId, offset: u64, follow: bool) -> Result<Chunks> {
        let request = self.request(Method::GET, &["jobs", id.as_str(), "logs"]);
        let request = request.query(&[("offset", offset)]);
        self.client
            .stream(request.query(&[("follow", follow)]))
            .await
    }

    /// The caller checks it against the job's hash.
    pub async fn output(&self, id: &RowId, path: &SkillPath) -> Result<Chunks> {
        let mut route = vec!["jobs", id.as_str(), "outputs"];
        route.extend(path.segments());
        self.client.stream(self.request(Method::GET, &route)).await
    }

    /// Until the job ends.
    pub async fn inputs(&self, id: &RowId) -> Result<JobInputs> {
        let request = self.request(Method::GET, &["jobs", id.as_str(), "inputs"]);
        self.client.fetch(request).await
    }

    /// Stores a file for a job to name as an input.
    pub async fn upload(&self, file: &Path) -> Result<Uploaded> {
        let request = || self.request(Method::POST, &["job-inputs"]);
        self.client.send_file(request, file, IDLE_TIMEOUT).await
    }

    fn request(&self, method: Method, route: &[&str]) -> RequestBuilder {
        let route = [&["projects", self.project.as_str()], route].concat();
        self.client.request(method, &route)
    }
}
