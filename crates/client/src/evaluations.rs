//! Running evaluations, and reporting how real runs went.

use reqwest::Method;
use skillyard_api::{
    Evaluate, EvaluationRun, Insights, InsightsFilter, ReportOutcome, ReportedOutcome, Viewpoint,
};
use skillyard_domain::{ProjectId, RowId};

use crate::{Client, Result};

impl Client {
    /// Starts the jobs, on that project's providers.
    pub async fn evaluate(&self, project: &ProjectId, asked: &Evaluate) -> Result<EvaluationRun> {
        let route = ["projects", project.as_str(), "evaluations"];
        self.fetch(self.request(Method::POST, &route).json(asked))
            .await
    }

    pub async fn evaluation_run(&self, project: &ProjectId, id: &RowId) -> Result<EvaluationRun> {
        let route = ["projects", project.as_str(), "evaluations", id.as_str()];
        self.fetch(self.request(Method::GET, &route)).await
    }

    pub async fn report_outcome(
        &self,
        from: &Viewpoint,
        report: &ReportOutcome,
    ) -> Result<ReportedOutcome> {
        let request = self.request(Method::POST, &["view", "outcomes"]);
        self.fetch(request.query(from).json(report)).await
    }

    pub async fn insights(&self, from: &Viewpoint, filter: &InsightsFilter) -> Result<Insights> {
        self.fetch(self.in_view(from, &["insights"]).query(filter))
            .await
    }
}
