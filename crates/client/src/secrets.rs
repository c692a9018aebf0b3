//! A project's secrets.

use reqwest::Method;
use skillyard_api::{SecretInfo, SecretList, SetSecret};
use skillyard_domain::ProjectId;

use crate::{Client, Result};

impl Client {
    pub async fn set_secret(
        &self,
        project: &ProjectId,
        name: &str,
        change: &SetSecret,
    ) -> Result<SecretInfo> {
        let route = ["projects", project.as_str(), "secrets", name];
        self.fetch(self.request(Method::PUT, &route).json(change))
            .await
    }

    pub async fn secrets(&self, project: &ProjectId) -> Result<SecretList> {
        let route = ["projects", project.as_str(), "secrets"];
        self.fetch(self.request(Method::GET, &route)).await
    }

    pub async fn remove_secret(&self, project: &ProjectId, name: &str) -> Result<()> {
        let route = ["projects", project.as_str(), "secrets", name];
        self.send(self.request(Method::DELETE, &route))
            .await
            .map(drop)
    }
}
