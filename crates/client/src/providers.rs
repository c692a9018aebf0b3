//! Providers, quotas and budgets.

use reqwest::{Method, RequestBuilder};
use skillyard_api::{
    Allowance, Budget, Compute, ForTenant, JobQuota, ProviderInfo, ProviderList, ProviderProbe,
    SetProvider,
};
use skillyard_domain::{BudgetHolder, ProjectId, ProviderId};

use crate::{Client, Result};

impl Client {
    pub async fn set_provider(
        &self,
        id: &ProviderId,
        tenant: &ForTenant,
        provider: &SetProvider,
    ) -> Result<ProviderInfo> {
        let request = self.request(Method::PUT, &["providers", id.as_str()]);
        self.fetch(request.query(tenant).json(provider)).await
    }

    pub async fn providers(&self) -> Result<ProviderList> {
        self.fetch(self.request(Method::GET, &["providers"])).await
    }

    pub async fn remove_provider(&self, id: &ProviderId, tenant: &ForTenant) -> Result<()> {
        let request = self.request(Method::DELETE, &["providers", id.as_str()]);
        self.send(request.query(tenant)).await.map(drop)
    }

    pub async fn grant_provider(
        &self,
        project: &ProjectId,
        id: &ProviderId,
        granted: bool,
    ) -> Result<ProviderInfo> {
        let method = if granted { Method::PUT } else { Method::DELETE };
        self.fetch(self.on_provider(method, project, id, &[])).await
    }

    pub async fn probe_provider(
        &self,
        project: &ProjectId,
        id: &ProviderId,
    ) -> Result<ProviderProbe> {
        let request = self.on_provider(Method::POST, project, id, &["probe"]);
        self.fetch(request).await
    }

    pub async fn compute(&self, project: &ProjectId) -> Result<Compute> {
        let route = ["projects", project.as_str(), "compute"];
        self.fetch(self.request(Method::GET, &route)).await
    }

    pub async fn set_job_quota(&self, project: &ProjectId, quota: &JobQuota) -> Result<JobQuota> {
        let route = ["projects", project.as_str(), "compute", "quota"];
        let request = self.request(Method::PUT, &route);
        self.fetch(request.json(quota)).await
    }

    pub async fn set_job_budget(
        &self,
        project: &ProjectId,
        id: &ProviderId,
        holder: &BudgetHolder,
        allowance: &Allowance,
    ) -> Result<Budget> {
        let route = ["budgets", &holder.to_string()];
        let request = self.on_provider(Method::PUT, project, id, &route);
        self.fetch(request.json(allowance)).await
    }

    pub async fn remove_job_budget(
        &self,
        project: &ProjectId,
        id: &ProviderId,
        holder: &BudgetHolder,
    ) -> Result<()> {
        let route = ["budgets", &holder.to_string()];
        let request = self.on_provider(Method::DELETE, project, id, &route);
        self.send(request).await.map(drop)
    }

    fn on_provider(
        &self,
        method: Method,
        project: &ProjectId,
        id: &ProviderId,
        rest: &[&str],
    ) -> RequestBuilder {
        let base = ["projects", project.as_str(), "providers", id.as_str()];
        self.request(method, &[&base, rest].concat())
    }
}
