//! Tenants, users, projects, members and tokens.

use reqwest::Method;
use skillyard_api::{
    AgentInfo, AgentList, Handover, Issued, Member, MemberList, NewProject, NewTenant, NewToken,
    NewUser, Offboard, Offboarded, ProjectInfo, ProjectList, PushReport, SetMember, TenantChange,
    TenantInfo, TenantList, TokenList, UserChange, UserInfo, UserList, WhoAmI,
};
use skillyard_domain::{ProjectId, Role, TenantId, UserId};

use crate::{Client, Result, http::pages};

pages!(UserList => users, ProjectList => projects, MemberList => members, TokenList => tokens);
pages!(AgentList => agents, TenantList => tenants);

impl Client {
    pub async fn whoami(&self) -> Result<WhoAmI> {
        self.fetch(self.request(Method::GET, &["whoami"])).await
    }

    pub async fn create_tenant(&self, tenant: &NewTenant) -> Result<Issued> {
        self.fetch(self.request(Method::POST, &["tenants"]).json(tenant))
            .await
    }

    pub async fn tenants(&self) -> Result<TenantList> {
        self.fetch_all(|| self.request(Method::GET, &["tenants"]))
            .await
    }

    pub async fn update_tenant(&self, id: &TenantId, change: TenantChange) -> Result<TenantInfo> {
        let route = ["tenants", id.as_str()];
        self.fetch(self.request(Method::PATCH, &route).json(&change))
            .await
    }

    pub async fn erase_tenant(&self, id: &TenantId, abandon_jobs: bool) -> Result<TenantInfo> {
        let request = self.request(Method::DELETE, &["tenants", id.as_str()]);
        self.fetch(request.query(&[("abandon_jobs", abandon_jobs)]))
            .await
    }

    pub async fn create_user(&self, user: &NewUser) -> Result<Issued> {
        self.fetch(self.request(Method::POST, &["users"]).json(user))
            .await
    }

    pub async fn users(&self) -> Result<UserList> {
        self.fetch_all(|| self.request(Method::GET, &["users"]))
            .await
    }

    pub async fn update_user(&self, user: &UserId, change: UserChange) -> Result<UserInfo> {
        let route = ["users", user.as_str()];
        self.fetch(self.request(Method::PATCH, &route).json(&change))
            .await
    }

    /// Revokes all of a person's tokens, and gives them a new one.
    pub async fn reset_token(&self, user: &UserId) -> Result<Issued> {
        let route = ["users", user.as_str(), "tokens"];
        self.fetch(self.request(Method::POST, &route)).await
    }

    pub async fn offboard(&self, user: &UserId, offboard: &Offboard) -> Result<Offboarded> {
        let route = ["users", user.as_str(), "offboard"];
        self.fetch(self.request(Method::POST, &route).json(offboard))
            .await
    }

    pub async fn hand_over(&self, handover: &Handover) -> Result<PushReport> {
        self.fetch(self.request(Method::POST, &["handovers"]).json(handover))
            .await
    }

    pub async fn create_agent(&self, agent: &AgentInfo) -> Result<AgentInfo> {
        self.fetch(self.request(Method::POST, &["agents"]).json(agent))
            .await
    }

    pub async fn agents(&self) -> Result<AgentList> {
        self.fetch_all(|| self.request(Method::GET, &["agents"]))
            .await
    }

    pub async fn create_project(&self, project: &NewProject) -> Result<ProjectInfo> {
        self.fetch(self.request(Method::POST, &["projects"]).json(project))
            .await
    }

    pub async fn projects(&self) -> Result<ProjectList> {
        self.fetch_all(|| self.request(Method::GET, &["projects"]))
            .await
    }

    pub async fn members(&self, project: &ProjectId) -> Result<MemberList> {
        let route = ["projects", project.as_str(), "members"];
        self.fetch_all(|| self.request(Method::GET, &route)).await
    }

    pub async fn set_member(
        &self,
        project: &ProjectId,
        user: &UserId,
        role: Role,
    ) -> Result<Member> {
        let route = ["projects", project.as_str(), "members", user.as_str()];
        self.fetch(self.request(Method::PUT, &route).json(&SetMember { role }))
            .await
    }

    pub async fn remove_member(&self, project: &ProjectId, user: &UserId) -> Result<()> {
        let route = ["projects", project.as_str(), "members", user.as_str()];
        self.send(self.request(Method::DELETE, &route))
            .await
            .map(drop)
    }

    pub async fn create_token(&self, token: &NewToken) -> Result<Issued> {
        self.fetch(self.request(Method::POST, &["tokens"]).json(token))
            .await
    }

    /// The tokens of `user`, or else the caller's.
    pub async fn tokens(&self, user: Option<&UserId>) -> Result<TokenList> {
        self.fetch_all(|| {
            self.request(Method::GET, &["tokens"])
                .query(&[("user", user)])
        })
        .await
    }

    pub async fn revoke_token(&self, id: &str) -> Result<()> {
        self.send(self.request(Method::DELETE, &["tokens", id]))
            .await
            .map(drop)
    }
}
