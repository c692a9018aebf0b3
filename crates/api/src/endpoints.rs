//! Model endpoints. No answer holds a credential.

use serde::{Deserialize, Serialize};
use skillyard_domain::{RowId, UserId};
use utoipa::ToSchema;

/// Names the endpoint on each answer that is the endpoint's own, and not the broker's.
pub const ENDPOINT_HEADER: &str = "x-skillyard-endpoint";

/// What is left out stays as it is, or takes its default.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SetEndpoint {
    /// The base of every call. A new endpoint needs one.
    pub url: Option<String>,
    /// Forgotten when the URL moves to another origin.
    pub credential: Option<String>,
    /// The header whose whole value is this `credential`. Without it, it is a bearer token.
    pub credential_header: Option<String>,
    pub forget_credential: bool,
    pub health_path: Option<String>,
    /// Each is a path, or ends in `/*` for everything below it.
    pub allowed_paths: Option<Vec<String>>,
    /// For all its callers together.
    pub requests_per_minute: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EndpointInfo {
    pub id: RowId,
    /// Only for the project's administrators.
    pub url: Option<String>,
    /// What to give an OpenAI client, with a Skillyard token as its key.
    pub base_url: String,
    pub has_credential: bool,
    pub credential_header: Option<String>,
    pub health_path: String,
    pub allowed_paths: Vec<String>,
    pub requests_per_minute: u32,
    pub updated_by: UserId,
    pub updated_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EndpointList {
    pub endpoints: Vec<EndpointInfo>,
    pub next_offset: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EndpointProbe {
    pub healthy: bool,
    /// The endpoint's, if it answered.
    pub status: Option<u16>,
    pub latency_ms: u64,
    pub error: Option<String>,
}
