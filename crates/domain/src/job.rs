//! The life of a job.

use std::{fmt, str::FromStr};

use crate::{
    Actor, AgentId, UserId,
    text::{ParseError, text_form, words},
};

words!(
    /// Where a job stands.
    JobState, "job state" {
        /// An agent's job, until a person lets it run.
        AwaitingApproval = "awaiting_approval",
        Queued = "queued",
        /// Its folder and inputs are being laid out.
        Staging = "staging",
        /// The provider has it, and has not started it yet.
        Submitted = "submitted",
        Running = "running",
        /// The provider cannot be asked. The job may still be running, so it keeps its slot.
        Unknown = "unknown",
        Succeeded = "succeeded",
        Failed = "failed",
        TimedOut = "timed_out",
        /// It is known not to be running.
        Cancelled = "cancelled",
    }
);

impl JobState {
    /// Those that count against a project's and a provider's limits.
    pub const HOLDING: [Self; 4] = [Self::Staging, Self::Submitted, Self::Running, Self::Unknown];
    /// Those before a broker has taken the job.
    pub const WAITING: [Self; 2] = [Self::AwaitingApproval, Self::Queued];

    pub fn is_final(self) -> bool {
        matches!(
            self,
            Self::Succeeded | Self::Failed | Self::TimedOut | Self::Cancelled
        )
    }

    pub fn holds_slot(self) -> bool {
        Self::HOLDING.contains(&self)
    }
}

words!(
    /// How a provider runs jobs.
    ProviderKind, "provider kind" {
        Local = "local",
        Ssh = "ssh",
        Slurm = "slurm",
        Kubernetes = "kubernetes",
    }
);

/// Whose jobs a budget pays for: `agent:ID` or `user:ID`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BudgetHolder {
    /// The tokens that are bound to that agent.
    Agent(AgentId),
    /// That user's saved logins, and their agents' tokens that are bound to none.
    User(UserId),
}

impl BudgetHolder {
    pub fn of(actor: &Actor) -> Self {
        let agent = actor.bounds.agent.clone();
        agent.map_or_else(|| Self::User(actor.user.id.clone()), Self::Agent)
    }
}

impl fmt::Display for BudgetHolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent(agent) => write!(f, "agent:{agent}"),
            Self::User(user) => write!(f, "user:{user}"),
        }
    }
}

impl FromStr for BudgetHolder {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.split_once(':') {
            Some(("agent", id)) => id.parse().map(Self::Agent),
            Some(("user", id)) => id.parse().map(Self::User),
            _ => Err(ParseError::new(
                text,
                "holder",
                "use `agent:ID` or `user:ID`",
            )),
        }
    }
}

text_form!(BudgetHolder);
