//! A job's row.

use std::time::Duration;

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use skillyard_api::{Job, JobEvent, JobOutput, PinnedSkill, Resources};
use skillyard_catalog::Recalls;
use skillyard_db::{Json, Text, now, tenant_table};
use skillyard_domain::{
    BudgetHolder, JobState, ProjectId, ProviderId, RowId, ScopeId, TenantId, Timestamp, TokenKind,
    UserId,
};
use skillyard_skill::{Digest, SkillPath, VersionId};

use crate::{queue::AT_ONCE, secrets::Claim};

const ABANDONED: &str = "abandoned";
/// Past it, only a final state is added: a provider that comes and goes could fill any history.
const MAX_HISTORY: usize = 200;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "jobs")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Text<RowId>,
    pub project: Text<ProjectId>,
    pub provider: Text<ProviderId>,
    pub state: Text<JobState>,
    pub spec: Json<Spec>,
    pub progress: Json<Progress>,
    /// The portable name of its skill, for tokens' allowlists.
    pub skill_key: Option<String>,
    /// Only its submitter and the project's administrators see it.
    pub private: bool,
    pub submitted_by: Text<UserId>,
    pub idempotency_key: Option<String>,
    pub gpus: i64,
    /// Its time-out from when it is queued, and its running time once it has ended.
    pub charged_s: i64,
    /// The id of the budget that pays for it.
    pub budget: Option<String>,
    pub cancel_requested: bool,
    /// Rises whenever the job changes hands. A broker writes only under the one that it was given.
    pub fence: i64,
    /// When a broker must next see to it: at once if it is queued, else when its lease or its wait
    /// for approval ends. None once it has ended and been cleaned up.
    pub due_at: Option<i64>,
    pub created_at: i64,
    pub ended_at: Option<i64>,
}

tenant_table!();

/// What was asked for. It never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub format: u32,
    pub command: Vec<String>,
    pub skill: Option<PinnedSkill>,
    /// Every version whose recall cancels it.
    pub uses: Vec<(ScopeId, VersionId)>,
    pub inputs: Vec<SkillPath>,
    pub outputs: Vec<String>,
    pub resources: Resources,
    pub image: Option<String>,
    pub timeout_s: u64,
    pub secrets: Vec<String>,
    pub(crate) claim: Claim,
    pub intent: Option<String>,
    pub purpose: Option<String>,
    pub submitter_kind: TokenKind,
    /// The id of the token whose revocation cancels it, until it starts.
    pub token: Option<String>,
    /// Whose budget may pay for it.
    pub holder: BudgetHolder,
    /// Of the request, to tell a repeat from another one under the same key.
    pub request: Digest,
    /// The `traceparent` of that request, for whichever broker takes the job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub exit_code: Option<i32>,
    /// Of its present state.
    pub cause: Option<Cause>,
    pub cancel: Option<Cause>,
    /// Written before a provider is told to start it.
    pub handed: Option<Handover>,
    pub started_at: Option<Timestamp>,
    pub outputs: Vec<JobOutput>,
    pub history: Vec<JobEvent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub code: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    pub at: Timestamp,
    /// Of the provider's settings. Under others it may be asking another machine.
    pub revision: String,
    /// Sealed, and kept until it ends, so that any broker can mask its log.
    pub secrets: Option<String>,
}

impl Cause {
    const MAX_CHARS: usize = 1000;

    pub fn new(code: &str, message: impl ToString) -> Self {
        Self {
            code: code.to_owned(),
            message: message.to_string().chars().take(Self::MAX_CHARS).collect(),
        }
    }
}

impl Spec {
    pub const FORMAT: u32 = 1;

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_s)
    }

    pub fn recalled(&self, recalls: &Recalls) -> Option<Cause> {
        let mut uses = self.uses.iter();
        // Not its name or reason: a dependency may be one that a reader of the job cannot see.
        uses.any(|(scope, id)| recalls.get(scope, *id).is_some())
            .then(|| {
                Cause::new(
                    "recalled",
                    "a skill that it uses was recalled in that version",
                )
            })
    }
}

impl Model {
    /// Moves it to `state`, and settles its charge if that is final.
    pub fn enter(&mut self, state: JobState, cause: Option<Cause>) {
        let progress = &mut self.progress.0;
        if *self.state == state && progress.cause == cause {
            return;
        }
        self.state = Text(state);
        progress.cause.clone_from(&cause);
        if state.is_final() {
            let at = now();
            let ran_ms = progress.started_at.map(|since| at - since);
            let ran_s = ran_ms.map_or(0, |ms| ms.max(0) / 1000 + 1);
            self.charged_s = self.charged_s.min(ran_s);
            self.ended_at = Some(at);
            progress.handed = None;
        }
        self.note(cause.map(|cause| cause.message));
    }

    /// Adds to its history.
    pub fn note(&mut self, message: Option<String>) {
        let history = &mut self.progress.0.history;
        if history.len() < MAX_HISTORY || self.state.is_final() {
            history.push(JobEvent {
                sequence: history.len() as u32 + 1,
                at: now(),
                state: *self.state,
                message,
            });
        }
    }

    /// A job that no broker has taken is cancelled at once. Any other is once its provider says so.
    /// False if there was nothing to do.
    pub fn cancel(&mut self, cause: Cause) -> bool {
        if self.state.is_final() || self.cancel_requested {
            return false;
        }
        self.cancel_requested = true;
        if self.state.holds_slot() {
            self.note(Some(format!("asked to stop: {}", cause.message)));
            self.progress.0.cancel = Some(cause);
        } else {
            self.enter(JobState::Cancelled, Some(cause));
            // For a broker to delete its files.
            self.due_at = Some(AT_ONCE);
        }
        true
    }

    /// It is known not to be running.
    pub fn confirm_cancel(&mut self) {
        let there = || Cause::new("cancelled", "it was cancelled on its provider");
        let cause = self.progress.cancel.clone().unwrap_or_else(there);
        self.enter(JobState::Cancelled, Some(cause));
    }

    pub fn note_running(&mut self) {
        self.progress.0.started_at.get_or_insert_with(now);
        self.enter(JobState::Running, None);
    }

    pub fn abandon(&mut self, by: &UserId) {
        let message = format!("{by} gave up on it; it may still be running on its provider");
        self.enter(JobState::Failed, Some(Cause::new(ABANDONED, message)));
    }

    /// Otherwise its provider has never heard of it.
    pub fn has_held_a_slot(&self) -> bool {
        (self.progress.history.iter()).any(|event| event.state.holds_slot())
    }

    pub fn was_abandoned(&self) -> bool {
        (self.progress.cause.as_ref()).is_some_and(|cause| cause.code == ABANDONED)
    }
}

impl From<Model> for Job {
    fn from(row: Model) -> Self {
        let (spec, progress) = (row.spec.0, row.progress.0);
        let (code, message) = progress.cause.map(|it| (it.code, it.message)).unzip();
        Self {
            id: row.id.0,
            project: row.project.0,
            provider: row.provider.0,
            state: row.state.0,
            exit_code: progress.exit_code,
            code,
            message,
            cancel_requested: row.cancel_requested,
            command: spec.command,
            skill: spec.skill,
            resources: spec.resources,
            image: spec.image,
            timeout_s: spec.timeout_s,
            intent: spec.intent,
            purpose: spec.purpose,
            secrets: spec.secrets,
            inputs: spec.inputs,
            outputs: progress.outputs,
            submitted_by: row.submitted_by.0,
            submitter_kind: spec.submitter_kind,
            created_at: row.created_at,
            started_at: progress.started_at,
            ended_at: row.ended_at,
        }
    }
}
