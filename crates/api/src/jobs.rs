//! Jobs.

use serde::{Deserialize, Serialize};
use skillyard_domain::{
    JobState, ProjectId, ProviderId, RowId, Scope, SkillSpec, TokenKind, UserId,
};
use skillyard_skill::{Digest, SkillName, SkillPath, VersionId};
use utoipa::ToSchema;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SubmitJob {
    /// Without it, one of the project's that has what the job needs.
    pub provider: Option<ProviderId>,
    /// A program and its arguments. No shell reads them.
    pub command: Vec<String>,
    /// Laid out read-only, with what it depends on, in the version that is live now.
    pub skill: Option<SkillSpec>,
    pub inputs: Vec<JobInput>,
    /// Globs, from the working folder. Each must match a file.
    pub outputs: Vec<String>,
    pub cpus: Option<u32>,
    pub memory_mb: Option<u64>,
    /// Without it, 1 if the skill requires a GPU, else 0.
    pub gpus: Option<u32>,
    pub image: Option<String>,
    pub timeout_s: Option<u64>,
    /// The project's secrets to give it, as environment variables.
    pub secrets: Vec<String>,
    /// What it is for, for whoever approves it.
    pub intent: Option<String>,
}

/// Optional, but for an approval that is confirmed in a browser, whose page shows it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobApproval {
    /// It must be the job's.
    pub command: Vec<String>,
}

/// A file in the job's working folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobInput {
    #[schema(value_type = String)]
    pub path: SkillPath,
    #[serde(default)]
    pub executable: bool,
    #[serde(flatten)]
    pub content: InputContent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputContent {
    Text(String),
    /// The id of an [`Uploaded`] file.
    Upload(RowId),
    /// Of an earlier job of the project.
    Output {
        job: RowId,
        #[schema(value_type = String)]
        path: SkillPath,
    },
}

/// The inputs of a job that has not ended, by path.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct JobInputs {
    pub inputs: Vec<ShownInput>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ShownInput {
    pub path: String,
    pub size: u64,
    /// None if it is over 16 KiB, or not UTF-8.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Uploaded {
    pub id: RowId,
    pub size: u64,
    #[schema(value_type = String)]
    pub sha256: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Resources {
    pub cpus: u32,
    pub memory_mb: u64,
    pub gpus: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PinnedSkill {
    #[schema(value_type = String)]
    pub name: SkillName,
    pub scope: Scope,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub number: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct JobOutput {
    #[schema(value_type = String)]
    pub path: SkillPath,
    pub size: u64,
    #[schema(value_type = String)]
    pub sha256: Digest,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: RowId,
    pub project: ProjectId,
    pub provider: ProviderId,
    pub state: JobState,
    pub exit_code: Option<i32>,
    /// A stable word for why it is in this state, such as `outputs_unverified`.
    pub code: Option<String>,
    pub message: Option<String>,
    /// It is `cancelled` only once the provider confirms that.
    pub cancel_requested: bool,
    pub command: Vec<String>,
    pub skill: Option<PinnedSkill>,
    #[serde(flatten)]
    pub resources: Resources,
    pub image: Option<String>,
    pub timeout_s: u64,
    pub intent: Option<String>,
    /// What the broker itself runs it for, such as `evaluation`.
    pub purpose: Option<String>,
    /// The names of those that it is given.
    pub secrets: Vec<String>,
    #[schema(value_type = Vec<String>)]
    pub inputs: Vec<SkillPath>,
    pub outputs: Vec<JobOutput>,
    pub submitted_by: UserId,
    pub submitter_kind: TokenKind,
    pub created_at: i64,
    pub started_at: Option<i64>,
    pub ended_at: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct JobList {
    /// Newest first.
    pub jobs: Vec<Job>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct JobHistory {
    /// Oldest first.
    pub events: Vec<JobEvent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobEvent {
    pub sequence: u32,
    pub at: i64,
    pub state: JobState,
    pub message: Option<String>,
}
