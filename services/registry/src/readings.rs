//! What today's rules say of a stored version, remembered for those who look at it. An activation
//! takes nothing from here, and reads the bytes again.

use std::{sync::Arc, time::Duration};

use skillyard_api::Finding;
use skillyard_background as background;
use skillyard_catalog::Content;
use skillyard_domain::{ItemName, TenantId};
use skillyard_platform::{ApiError, Caller};
use skillyard_skill::{CodeReason, VersionId, Warning};

use crate::{Registry, checks, error::Result};

const CACHE_BYTES: u64 = 16 << 20;
/// A reading that was under way during a purge lands after it.
const KEPT: Duration = Duration::from_secs(10 * 60);
/// About what one finding, warning or reason takes.
const REMARK_BYTES: usize = 400;

pub(crate) struct Reading {
    /// Without their waivers, which change.
    pub findings: Vec<Finding>,
    /// The rules may be stricter than when it was stored.
    pub verdict: Result<(Vec<CodeReason>, Vec<Warning>), ApiError>,
}

pub(crate) struct Readings(moka::sync::Cache<(TenantId, VersionId, ItemName), Arc<Reading>>);

impl Default for Readings {
    fn default() -> Self {
        let weigh = |_: &_, it: &Arc<Reading>| {
            let judged =
                (it.verdict.as_ref()).map_or(0, |(code, warnings)| code.len() + warnings.len());
            ((1 + judged + it.findings.len()) * REMARK_BYTES) as u32
        };
        let cache = moka::sync::Cache::builder().max_capacity(CACHE_BYTES);
        Self(cache.weigher(weigh).time_to_live(KEPT).build())
    }
}

impl Readings {
    /// A reason may quote a line that was purged since.
    pub fn forget(&self) {
        self.0.invalidate_all();
        self.0.run_pending_tasks();
    }
}

impl Registry {
    /// Of a version that the caller may read.
    pub(crate) async fn reading(
        &self,
        caller: &Caller,
        name: &ItemName,
        content: &Content,
    ) -> Result<Arc<Reading>> {
        let key = (caller.tenant().clone(), content.id, name.clone());
        if let Some(reading) = self.readings.0.get(&key) {
            return Ok(reading);
        }
        let fetched = self.files(caller, content.files.files()).await?;
        let (name, package) = (name.clone(), fetched.package(&content.files)?);
        let reading = background::run(move || {
            let (findings, inspection) = rayon::join(
                || skillyard_scan::scan(&package, |_| true),
                || checks::inspect(&name, &package).map_err(ApiError::from),
            );
            let verdict = inspection.map(|it| (it.code, it.warnings));
            Arc::new(Reading { findings, verdict })
        });
        let reading = reading.await?;
        self.readings.0.insert(key, Arc::clone(&reading));
        Ok(reading)
    }
}
