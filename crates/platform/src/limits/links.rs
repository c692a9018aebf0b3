//! How much links may read.
//!
//! They have budgets of their own, so that no link uses up what its tenant's tokens may ask. A
//! client skips a refused artifact without a word, so indexes are refused first: an install that
//! got its index has half the budget left to finish with.

use std::{
    num::NonZeroU32,
    time::{Duration, Instant},
};

use super::{Buckets, TENANT_MULTIPLE};
use crate::{ApiError, ApiResult, Caller, Platform};

/// A link may spend this much time's worth of its rate at once.
const BURST: Duration = Duration::from_secs(60);
/// An answer counts as one more request for each of these.
const BYTES_PER_REQUEST: usize = 64 << 10;

#[derive(Debug, Clone, Copy)]
pub enum LinkUse {
    /// It starts an install.
    Index,
    /// It is part of one.
    Artifact,
}

pub(super) struct Links {
    pub each: Buckets,
    pub tenants: Buckets,
}

impl Links {
    pub fn new(rate: NonZeroU32) -> Self {
        let burst = u64::from(rate.get()) * BURST.as_secs();
        Self {
            each: Buckets::new("link", burst, BURST),
            tenants: Buckets::new("tenant-link", burst * TENANT_MULTIPLE, BURST),
        }
    }

    fn budgets<'a>(&'a self, link: &'a Caller) -> [(&'a Buckets, &'a str); 2] {
        [
            (&self.each, &link.token.id),
            (&self.tenants, link.tenant().as_str()),
        ]
    }

    fn charge(&self, link: &Caller, uses: u16, now: Instant) {
        for (buckets, key) in self.budgets(link) {
            buckets.charge(key, uses, now);
        }
    }
}

impl Platform {
    /// Counts one request through a link. One that is refused costs nothing.
    pub fn admit_link(&self, link: &Caller, purpose: LinkUse) -> ApiResult<()> {
        let (links, now) = (&self.limits.links, Instant::now());
        let allowed = match purpose {
            LinkUse::Index => BURST / 2,
            LinkUse::Artifact => BURST,
        };
        let [own, tenants] = links
            .budgets(link)
            .map(|(buckets, key)| buckets.until_full(key, now));
        let wait = own.max(tenants).saturating_sub(allowed);
        if !wait.is_zero() {
            let reason = "this link, or its tenant's links together, have read too much";
            return Err(ApiError::rate_limited(reason, wait));
        }
        links.charge(link, 1, now);
        Ok(())
    }

    /// Counts the size of the answer to a request that was admitted.
    pub fn charge_link(&self, link: &Caller, bytes: usize) {
        let uses = (bytes / BYTES_PER_REQUEST).try_into().unwrap_or(u16::MAX);
        self.limits.links.charge(link, uses, Instant::now());
    }
}
