//! Recalling and purging versions.

use reqwest::{Method, RequestBuilder};
use skillyard_api::{
    ClearName, LiftRecall, NewPurge, NewRecall, PurgeReport, RecallList, RecallReport,
};
use skillyard_domain::Scope;

use crate::{Client, Result, http::pages};

pages!(RecallList => recalls);

impl Client {
    pub async fn recalls(&self) -> Result<RecallList> {
        self.fetch_all(|| self.request(Method::GET, &["recalls"]))
            .await
    }

    pub async fn recall(&self, scope: &Scope, recall: &NewRecall) -> Result<RecallReport> {
        self.fetch(self.post_in(scope, &["recalls"]).json(recall))
            .await
    }

    pub async fn lift_recall(&self, scope: &Scope, lift: &LiftRecall) -> Result<RecallReport> {
        self.fetch(self.post_in(scope, &["recalls", "lift"]).json(lift))
            .await
    }

    pub async fn clear_name(&self, scope: &Scope, clear: &ClearName) -> Result<ClearName> {
        self.fetch(self.post_in(scope, &["recalls", "clear"]).json(clear))
            .await
    }

    pub async fn purge(&self, scope: &Scope, purge: &NewPurge) -> Result<PurgeReport> {
        self.fetch(self.post_in(scope, &["purges"]).json(purge))
            .await
    }

    fn post_in(&self, scope: &Scope, route: &[&str]) -> RequestBuilder {
        self.request(Method::POST, route).query(&[("scope", scope)])
    }
}
