//! What an administrator says a mirror is: checking it, storing it, and reading its secrets back.

use std::ops::RangeInclusive;

use skillyard_api::{MirrorCredential, SetMirror};
use skillyard_db::{Json, Text, new_id, now};
use skillyard_domain::{MirrorId, TenantId};
use skillyard_platform::{ApiError, ApiResult, OutboundError};
use skillyard_sources::{Credential, Error, Fetcher, Source};

use super::{
    patterns::Patterns,
    sources::{Guarded, failed},
    table::Model,
};
use crate::Registry;

const SOURCE_PURPOSE: &str = "mirror source";
const CREDENTIAL_PURPOSE: &str = "mirror credential";
const MAX_SOURCE_BYTES: usize = 2048;
const INTERVALS: RangeInclusive<u32> = 60..=366 * 24 * 3600;

pub struct Definition {
    body: SetMirror,
    source: Source,
    origin: String,
}

impl Definition {
    /// It connects to nothing.
    pub async fn check(registry: &Registry, body: SetMirror) -> ApiResult<Self> {
        if body.source.len() > MAX_SOURCE_BYTES {
            return Err(unusable(format_args!(
                "it is over {MAX_SOURCE_BYTES} bytes"
            )));
        }
        if body.interval_s.is_some_and(|it| !INTERVALS.contains(&it)) {
            return Err(ApiError::bad_request(
                "the interval is from a minute to a year",
            ));
        }
        Patterns::of(&body.rules())?;
        let source: Source = body.source.parse().map_err(unusable)?;
        let url = registry.mirrors.sources.url_of(&source);
        let url = url.ok_or_else(|| unusable(Error::NotHttp))?;
        // A name that cannot be looked up now is an outage, which a sync reports.
        if let Err(cause @ (OutboundError::NotAllowed(_) | OutboundError::BadUrl(_))) = registry
            .platform
            .outbound
            .check(&without_login(url.clone()))
            .await
        {
            return Err(unusable(cause));
        }
        let origin = url.origin().ascii_serialization();
        Ok(Self {
            body,
            source,
            origin,
        })
    }

    /// The row that takes the place of `old`. It ends a sync that is under way.
    pub fn row(
        self,
        registry: &Registry,
        tenant: &TenantId,
        id: &MirrorId,
        old: Option<&Model>,
    ) -> ApiResult<Model> {
        let Self {
            body,
            source,
            origin,
        } = self;
        let seal =
            |purpose, plain: &[u8]| registry.platform.keys.registry.seal(tenant, purpose, plain);
        let unmoved = old.filter(|old| old.origin == origin);
        let kept = unmoved.filter(|_| !body.forget_credential);
        let shown = source.to_string();
        let sealed_source = match source.holds_secret() {
            true => Some(seal(SOURCE_PURPOSE, body.source.as_bytes())?),
            false => kept
                .filter(|old| old.source == shown)
                .and_then(|old| old.sealed_source.clone()),
        };
        let sealed_credential = match &body.credential {
            Some(given) => {
                let plain = serde_json::to_vec(given).map_err(ApiError::internal)?;
                Some(seal(CREDENTIAL_PURPOSE, &plain)?)
            }
            None if source.holds_secret() => None,
            None => kept.and_then(|old| old.sealed_credential.clone()),
        };
        let row = Model {
            tenant: Text(tenant.clone()),
            id: Text(id.clone()),
            source: shown,
            origin,
            sealed_source,
            sealed_credential,
            pinned_key: unmoved
                .and_then(|old| old.pinned_key)
                .filter(|_| !body.forget_key),
            rules: Json(body.rules()),
            revision: new_id(),
            asked: old.map_or(0, |old| old.asked),
            answered: old.map_or(0, |old| old.answered),
            due_at: body.interval_s.map(|_| now()),
            lease: None,
            lease_ends_at: 0,
            report: old.and_then(|old| old.report.clone()),
            created_at: old.map_or_else(now, |old| old.created_at),
        };
        let (source, credential) = reveal(registry, &row)?;
        let transport = Guarded(&registry.platform.outbound);
        Fetcher::new(&source, &registry.mirrors.sources, &transport, credential)
            .map_err(unusable)?;
        Ok(row)
    }
}

/// Refuses a `github:` or `clawhub:` that the server's settings have pointed elsewhere since, so
/// that neither its credential nor its name goes there.
pub fn reveal(registry: &Registry, row: &Model) -> ApiResult<(Source, Option<Credential>)> {
    let secrets = &registry.platform.keys.registry;
    let open = |purpose, sealed: &Option<String>| {
        let opened = sealed
            .as_ref()
            .map(|it| secrets.open_stored(&row.tenant, purpose, it));
        opened.transpose()
    };
    let written = open(SOURCE_PURPOSE, &row.sealed_source)?;
    let text = String::from_utf8_lossy(written.as_deref().unwrap_or(row.source.as_bytes()));
    let source: Source = text.parse().map_err(unusable)?;
    let url = registry.mirrors.sources.url_of(&source);
    if url.is_none_or(|url| url.origin().ascii_serialization() != row.origin) {
        return Err(failed(Error::Moved(row.origin.clone())));
    }
    let credential = open(CREDENTIAL_PURPOSE, &row.sealed_credential)?
        .map(|plain| serde_json::from_slice(&plain))
        .transpose()
        .map_err(|_| ApiError::internal("a mirror's credential is damaged"))?;
    let credential = credential.map(|MirrorCredential { user, secret }| match user {
        Some(user) => Credential::Basic {
            user,
            password: secret.into(),
        },
        None => Credential::Bearer(secret.into()),
    });
    Ok((source, credential))
}

/// A fetch sends the login as a header.
fn without_login(mut url: url::Url) -> url::Url {
    // These fail only for a URL with no host.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

fn unusable(cause: impl std::fmt::Display) -> ApiError {
    ApiError::bad_request(format_args!("that `source` cannot be used: {cause}"))
}
