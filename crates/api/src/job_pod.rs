//! Between a job's pod on Kubernetes and the broker.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Carries the credential of one job, which is not a token.
pub const POD_CREDENTIAL_HEADER: &str = "x-skillyard-job-credential";

/// How a command ended, as its container's termination message.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PodEnd {
    Exited(i32),
    TimedOut,
}

/// Something that a command left in its working folder.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PodEntry {
    pub path: String,
    pub kind: PodEntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PodEntryKind {
    File,
    Link,
    Unreadable,
}
