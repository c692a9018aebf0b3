//! Which provider takes a job.

use actix_web::{http::StatusCode, web::Data};
use skillyard_api::{Resources, SubmitJob};
use skillyard_domain::{ProjectId, TenantId};
use skillyard_platform::{ApiError, ApiResult};

use super::{Row, open, table};
use crate::Broker;

const DEFAULT_MEMORY_MB: u64 = 2048;
const DEFAULT_TIMEOUT_S: u64 = 3600;

pub(crate) struct Choice {
    pub provider: Row,
    pub resources: Resources,
    pub timeout_s: u64,
}

/// The provider that the job names, or else the first of the project's that can run it. Those for
/// which `is_preferred` holds come first, and then those with the fewest GPUs.
pub(crate) async fn choose(
    broker: &Data<Broker>,
    (tenant, project): (&TenantId, &ProjectId),
    job: &SubmitJob,
    gpus: u32,
    is_preferred: impl Fn(&Row) -> bool,
) -> ApiResult<Choice> {
    let mut granted = table::all(broker.platform.db.reader(), tenant).await?;
    granted.retain(|row| row.projects.contains(project));
    if let Some(id) = &job.provider {
        granted.retain(|row| *row.id == *id);
        if granted.is_empty() {
            return Err(ApiError::no_such("provider", id));
        }
    }
    granted.sort_by_key(|row| (!is_preferred(row), row.limits.gpus));
    let mut reasons = Vec::new();
    for provider in granted {
        let choice = Choice::on(provider, job, gpus);
        let reason = choice
            .over_limit()
            .or_else(|| match open(broker, &choice.provider) {
                Ok(open) => open.refusal(project, choice.resources, job.image.as_deref()),
                Err(cause) => Some(cause.to_string()),
            });
        match reason {
            Some(reason) => reasons.push(format!("`{}`: {reason}", *choice.provider.id)),
            None => return Ok(choice),
        }
    }
    let message = if reasons.is_empty() {
        format!("project `{project}` has no provider; an administrator of the tenant grants one")
    } else {
        format!("no provider can run this job; {}", reasons.join("; "))
    };
    let status = StatusCode::UNPROCESSABLE_ENTITY;
    Err(ApiError::new(status, "no_provider", message))
}

impl Choice {
    /// What the job leaves open is kept within the provider's limits.
    fn on(provider: Row, job: &SubmitJob, gpus: u32) -> Self {
        let limits = *provider.limits;
        let capped = |default: u64, most: Option<u64>| default.min(most.unwrap_or(default));
        let memory_mb = capped(DEFAULT_MEMORY_MB, limits.max_memory_mb);
        let timeout_s = capped(DEFAULT_TIMEOUT_S, limits.max_timeout_s);
        Self {
            provider,
            resources: Resources {
                cpus: job.cpus.unwrap_or(1),
                memory_mb: job.memory_mb.unwrap_or(memory_mb),
                gpus,
            },
            timeout_s: job.timeout_s.unwrap_or(timeout_s),
        }
    }

    fn over_limit(&self) -> Option<String> {
        let (limits, asked) = (*self.provider.limits, self.resources);
        if asked.gpus > 0 && limits.gpus == 0 {
            return Some("the job needs a GPU, and it has none".to_owned());
        }
        let gpus = limits.gpus.min(limits.max_gpus.unwrap_or(u32::MAX));
        [
            ("gpus", asked.gpus.into(), Some(gpus.into())),
            ("cpus", asked.cpus.into(), limits.max_cpus.map(u64::from)),
            ("memory_mb", asked.memory_mb, limits.max_memory_mb),
            ("timeout_s", self.timeout_s, limits.max_timeout_s),
        ]
        .into_iter()
        .find_map(|(field, asked, most): (_, u64, Option<u64>)| {
            let most = most.filter(|most| asked > *most)?;
            Some(format!("`{field}` is {asked}, and it gives a job {most}"))
        })
    }
}
