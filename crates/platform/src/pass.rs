//! Passes: how a page calls the API as its visitor. The cookie is no bearer token, and a pass never
//! leaves the servers. It wraps the cookie, which only the auth service can sign, so the key that
//! seals a pass lets no service act as someone who is not visiting it.

use secrecy::{ExposeSecret, SecretString};
use skillyard_db::now;
use skillyard_domain::{TenantId, Timestamp};

use crate::{ApiResult, Platform};

const PREFIX: &str = "skyp_";
const PURPOSE: &str = "pass";
const LIFETIME_MILLIS: Timestamp = 5 * 60 * 1000;

impl Platform {
    /// A bearer token that stands for a session's cookie, for a few minutes.
    pub fn pass_for(&self, tenant: &TenantId, cookie: &str) -> ApiResult<SecretString> {
        let plain = format!("{} {cookie}", now() + LIFETIME_MILLIS);
        let sealed = self.keys.shared.seal(tenant, PURPOSE, plain.as_bytes())?;
        Ok(format!("{PREFIX}{tenant}.{sealed}").into())
    }

    /// The cookie, if `secret` is a pass that has not ended.
    pub(crate) fn open_pass(&self, secret: &SecretString) -> Option<String> {
        let (tenant, sealed) = secret
            .expose_secret()
            .strip_prefix(PREFIX)?
            .split_once('.')?;
        let plain = self
            .keys
            .shared
            .open(&tenant.parse().ok()?, PURPOSE, sealed)?;
        let (end, cookie) = str::from_utf8(&plain).ok()?.split_once(' ')?;
        (now() < end.parse::<Timestamp>().ok()?).then(|| cookie.to_owned())
    }
}
