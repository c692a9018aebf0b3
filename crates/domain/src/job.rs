//! The life of a job.

use crate::text::words;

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
    pub fn is_final(self) -> bool {
        matches!(
            self,
            Self::Succeeded | Self::Failed | Self::TimedOut | Self::Cancelled
        )
    }

    /// Whether it counts against its project's and its provider's limits.
    pub fn holds_slot(self) -> bool {
        matches!(
            self,
            Self::Staging | Self::Submitted | Self::Running | Self::Unknown
        )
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
