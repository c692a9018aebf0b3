//! From a provider's row to something that runs jobs.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use actix_web::web::Data;
use moka::sync::Cache;
use skillyard_domain::{ProjectId, ProviderKind};
use skillyard_platform::{ApiError, ApiResult};

use super::{Opening, Provider, Row, kubernetes, local, slurm, ssh};
use crate::Broker;

/// Open providers by revision and grants, so that their jobs share connections.
pub(crate) struct Opened(Cache<(String, BTreeSet<ProjectId>), Arc<dyn Provider>>);

impl Default for Opened {
    fn default() -> Self {
        let cache = Cache::builder().max_capacity(1000);
        Self(cache.time_to_idle(Duration::from_secs(600)).build())
    }
}

pub(crate) fn open(broker: &Data<Broker>, row: &Row) -> ApiResult<Arc<dyn Provider>> {
    let key = (row.revision.clone(), row.projects.0.clone());
    let opening = || {
        let opening = Opening {
            broker,
            projects: &row.projects,
            settings: settings(broker, row)?,
        };
        open_kind(*row.kind, opening)
    };
    let opened = broker.providers.0.try_get_with(key, opening);
    opened.map_err(Arc::unwrap_or_clone)
}

pub(super) fn settings(broker: &Broker, row: &Row) -> ApiResult<serde_json::Value> {
    let secrets = &broker.platform.keys.broker;
    let plain = secrets.open_stored(&row.tenant, &Row::purpose(&row.id), &row.settings)?;
    serde_json::from_slice(&plain).map_err(ApiError::internal)
}

fn open_kind(kind: ProviderKind, opening: Opening<'_>) -> ApiResult<Arc<dyn Provider>> {
    match kind {
        ProviderKind::Local => local::open(opening),
        ProviderKind::Ssh => ssh::open(opening),
        ProviderKind::Slurm => slurm::open(opening),
        ProviderKind::Kubernetes => kubernetes::open(opening),
    }
}
