//! How often a token, a link, a tenant or an address may ask.

mod buckets;
mod links;
mod peer;
mod refusals;
mod sign_in;

use std::{
    num::{NonZeroU16, NonZeroU32},
    time::{Duration, Instant},
};

pub(crate) use buckets::{Buckets, Spent};
pub use links::LinkUse;
use links::Links;
use refusals::Refusals;
use sign_in::SignIns;
pub use sign_in::note_failed_sign_in;

use crate::{ApiError, ApiResult, Caller, networks::Networks};

/// A token or a tenant may spend this much time's worth of its rate at once.
const BURST: Duration = Duration::from_secs(10);
/// A tenant's rate, in tokens' rates.
const TENANT_MULTIPLE: u64 = 4;

#[derive(Debug, Clone, clap::Args)]
pub(crate) struct LimitSettings {
    /// Requests a second for each token, with ten seconds' worth at once; a tenant gets four times that
    #[arg(
        long,
        env = "SKILLYARD_RATE_LIMIT",
        default_value = "250000",
        value_name = "COUNT"
    )]
    rate_limit: NonZeroU32,

    /// Requests a second for each read-only link, with a minute's worth at once and every 64 KiB sent counting as one more; a tenant's links together get four times that
    #[arg(
        long,
        env = "SKILLYARD_LINK_RATE_LIMIT",
        default_value = "5000",
        value_name = "COUNT"
    )]
    link_rate_limit: NonZeroU32,

    /// Failed sign-ins a minute from each address, after which further failures get 429
    #[arg(
        long,
        env = "SKILLYARD_FAILED_SIGN_IN_LIMIT",
        default_value = "600",
        value_name = "COUNT"
    )]
    failed_sign_in_limit: NonZeroU32,

    /// Addresses or networks, with commas between, whose X-Forwarded-For is believed [default: none]
    #[arg(long, env = "SKILLYARD_TRUSTED_PROXIES", value_name = "NETWORKS")]
    trusted_proxies: Option<Networks>,

    /// Seconds that Postgres may take over a statement, and that a silent replica may hold a lock
    #[arg(
        long,
        env = "SKILLYARD_DATABASE_TIMEOUT",
        default_value = "30",
        value_name = "SECONDS"
    )]
    database_timeout: NonZeroU16,
}

impl LimitSettings {
    pub fn database_timeout(&self) -> Duration {
        Duration::from_secs(self.database_timeout.get().into())
    }
}

pub(crate) struct Limits {
    tokens: Buckets,
    tenants: Buckets,
    links: Links,
    pub sign_ins: SignIns,
    pub refusals: Refusals,
}

impl Limits {
    pub fn new(settings: &LimitSettings) -> Self {
        let burst = u64::from(settings.rate_limit.get()) * BURST.as_secs();
        let proxies = settings.trusted_proxies.clone().unwrap_or_default();
        Self {
            tokens: Buckets::new("token", burst, BURST),
            tenants: Buckets::new("tenant", burst * TENANT_MULTIPLE, BURST),
            links: Links::new(settings.link_rate_limit),
            sign_ins: SignIns::new(settings.failed_sign_in_limit, proxies),
            refusals: Refusals::new(),
        }
    }

    /// Counts one request. One that is refused costs neither its token nor its tenant.
    pub fn admit(&self, caller: Caller, now: Instant) -> ApiResult<Caller> {
        let over = |whose, wait| {
            ApiError::rate_limited(format_args!("this {whose} is over its rate limit"), wait)
        };
        if let Err(wait) = self.tokens.take(&caller.token.id, now) {
            return Err(over("token", wait));
        }
        if let Err(wait) = self.tenants.take(caller.tenant().as_str(), now) {
            self.tokens.give_back(&caller.token.id);
            return Err(over("tenant", wait));
        }
        Ok(caller)
    }

    pub fn all(&self) -> [&Buckets; 8] {
        [
            &self.tokens,
            &self.tenants,
            &self.links.each,
            &self.links.tenants,
            &self.sign_ins.failures,
            &self.sign_ins.guesses,
            &self.refusals.users,
            &self.refusals.tenants,
        ]
    }
}
