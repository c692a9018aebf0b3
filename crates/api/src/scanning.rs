//! Findings, waivers, and a tenant's own scanner.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};
use skillyard_domain::UserId;
use skillyard_skill::{VersionId, Warning};
use utoipa::ToSchema;

/// The code of a refusal over a sure credential.
pub const CREDENTIAL_FOUND: &str = "credential_found";
/// The code of a refusal to approve what the tenant's scanner has not passed.
pub const SCAN_HOLD: &str = "scan_hold";

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Refuses a new version, unless it is waived.
    Blocking,
    /// Informs the author and the reviewer.
    Warning,
}

/// It never holds the text that was matched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// A hash of the rule and the line's text, by which it is waived.
    pub id: String,
    pub rule: String,
    pub severity: Severity,
    pub file: String,
    pub line: u64,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Waiver>,
}

impl Finding {
    pub fn is_blocking(&self) -> bool {
        self.severity == Severity::Blocking
    }

    pub fn to_warning(&self) -> Warning {
        Warning::new(&self.rule, self.to_string())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` line {} {}", self.file, self.line, self.message)?;
        write!(f, " (rule `{}`, finding {})", self.rule, self.id)?;
        match &self.waiver {
            Some(waiver) => write!(f, "; waived by {}: {}", waiver.waived_by, waiver.reason),
            None => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWaiver {
    /// The id of a finding.
    pub finding: String,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Waiver {
    pub finding: String,
    pub reason: String,
    pub waived_by: UserId,
    pub created_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WaiverList {
    pub waivers: Vec<Waiver>,
}

/// The ids alone, which whoever pushes needs.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Waived {
    pub findings: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewScanner {
    pub url: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct CreatedScanner {
    pub origin: String,
    /// What signs its requests. Shown once.
    #[serde(default)]
    pub secret: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ScannerStatus {
    /// None if the tenant has no scanner.
    pub origin: Option<String>,
    /// How many versions wait for a verdict.
    pub pending: u64,
    /// Why one of those could not be delivered.
    pub last_error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScanResult {
    Pass,
    Fail,
}

/// What a tenant's scanner answers.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ScanVerdict {
    pub verdict: ScanResult,
    #[serde(default)]
    pub findings: Vec<ScannerFinding>,
}

/// The answer of a scanner that took its time.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LateVerdict {
    /// From the request that it answers.
    pub ticket: String,
    #[serde(flatten)]
    pub verdict: ScanVerdict,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ScannerFinding {
    pub rule: String,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u64>,
}

impl fmt::Display for ScannerFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "`{file}` line {line}: ")?,
            (Some(file), None) => write!(f, "`{file}`: ")?,
            (None, _) => {}
        }
        write!(f, "{} (rule `{}`)", self.message, self.rule)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ScanState {
    Pending { last_error: Option<String> },
    Passed,
    Failed,
    Overridden { by: UserId, reason: String },
}

impl fmt::Display for ScanState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pending { last_error: None } => f.write_str("has not answered yet"),
            Self::Pending {
                last_error: Some(error),
            } => write!(f, "has not answered yet ({error})"),
            Self::Passed => f.write_str("passed it"),
            Self::Failed => f.write_str("failed it"),
            Self::Overridden { by, reason } => write!(f, "was overridden by {by}: {reason}"),
        }
    }
}

/// Where one version stands with the tenant's scanner.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Scan {
    #[serde(flatten)]
    pub state: ScanState,
    pub findings: Vec<ScannerFinding>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanOverride {
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub reason: String,
}
