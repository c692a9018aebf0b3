//! Reporting how a real run went.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::json;
use skillyard_api::{ReportOutcome, RunOutcome};

use super::parse;
use crate::{Result, Session};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Report {
    name: String,
    success: bool,
    /// What went wrong, in up to 1000 characters, without credentials or private data.
    #[serde(default)]
    note: String,
    /// The id or number that was used. By default, the live one.
    version_id: Option<String>,
}

pub(super) async fn report(session: Session, asked: Report) -> Result<String> {
    let report = ReportOutcome {
        skill: parse(&asked.name)?,
        version: asked.version_id.as_deref().map(parse).transpose()?,
        outcome: if asked.success {
            RunOutcome::Success
        } else {
            RunOutcome::Failure
        },
        note: asked.note,
    };
    let reported = session.client.report_outcome(&session.from, &report);
    Ok(json!(reported.await?).to_string())
}
