//! Changes that wait for an administrator, and the tenant's rules and quota.

use reqwest::Method;
use skillyard_api::{
    Comment, Decide, Decisions, NewComment, Proposal, ProposalDetail, ProposalFilter, ProposalList,
    QueueFilter, Quota, ReviewQueue, SetQuota, SetRules, WhoAmI,
};
use skillyard_domain::{ItemName, Rules, Scope, TenantId};

use crate::{Client, Result, http::pages};

pages!(ProposalList => proposals);

impl Client {
    /// The proposals that the caller wrote or oversees, oldest first.
    pub async fn proposals(&self, filter: &ProposalFilter) -> Result<ProposalList> {
        self.fetch_all(|| self.request(Method::GET, &["proposals"]).query(filter))
            .await
    }

    /// One page of the same, by push.
    pub async fn review_queue(
        &self,
        filter: QueueFilter,
        offset: u64,
        limit: u64,
    ) -> Result<ReviewQueue> {
        let request = self.request(Method::GET, &["review-queue"]).query(&filter);
        self.fetch(request.query(&[("offset", offset), ("limit", limit)]))
            .await
    }

    /// The caller's own for moving one name, oldest first. A model's are not its user's.
    pub async fn own_proposals(
        &self,
        me: &WhoAmI,
        scope: &Scope,
        name: &ItemName,
        with_closed: bool,
    ) -> Result<Vec<Proposal>> {
        let filter = ProposalFilter {
            all: with_closed,
            scope: Some(scope.clone()),
            push_id: None,
        };
        let mut proposals = self.proposals(&filter).await?.proposals;
        proposals.retain(|it| {
            me.wrote(&it.author, it.author_kind)
                && it.name.key() == name.key()
                && it.change.tag().is_none()
        });
        Ok(proposals)
    }

    pub async fn proposal(&self, id: &str) -> Result<ProposalDetail> {
        self.fetch(self.request(Method::GET, &["proposals", id]))
            .await
    }

    pub async fn comment(&self, id: &str, comment: &NewComment) -> Result<Comment> {
        let request = self.request(Method::POST, &["proposals", id, "comments"]);
        self.fetch(request.json(comment)).await
    }

    /// Rules on every proposal named, or on none.
    pub async fn decide(&self, decide: &Decide) -> Result<Decisions> {
        self.fetch(self.request(Method::POST, &["decisions"]).json(decide))
            .await
    }

    pub async fn rules(&self) -> Result<Rules> {
        self.fetch(self.request(Method::GET, &["policy"])).await
    }

    pub async fn set_rules(&self, rules: SetRules) -> Result<Rules> {
        self.fetch(self.request(Method::PUT, &["policy"]).json(&rules))
            .await
    }

    /// Of the caller's tenant.
    pub async fn quota(&self) -> Result<Quota> {
        self.fetch(self.request(Method::GET, &["quota"])).await
    }

    pub async fn set_quota(&self, tenant: &TenantId, quota: SetQuota) -> Result<Quota> {
        let request = self.request(Method::PUT, &["quotas", tenant.as_str()]);
        self.fetch(request.json(&quota)).await
    }
}
