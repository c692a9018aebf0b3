//! Which credential a run uses: the environment's, else the saved login.

use std::{env, ffi::OsString};

use anyhow::Result;
use secrecy::{ExposeSecret, SecretString};
use skillyard_client::{Address, Credential, Source};
use skillyard_domain::{Scope, TenantId};
use skillyard_skill::Digest;

use crate::{error::Failure, logins::Logins};

pub(crate) struct Found {
    pub credential: Credential,
    /// The same for as long as the credential is, through its renewals.
    pub holder: Digest,
    /// Where writes go, if that was saved.
    pub scope: Option<Scope>,
}

pub(crate) fn find(address: &Address, given: Option<SecretString>) -> Result<Found> {
    let Some(source) = given
        .map(Source::Value)
        .or_else(|| environment_source_for(address))
    else {
        return saved(address);
    };
    let holder = Digest::of(match &source {
        Source::Value(token) => token.expose_secret().as_bytes(),
        Source::File(path) => path.as_os_str().as_encoded_bytes(),
    });
    let tenant = tenant_from_environment()?.unwrap_or_default();
    Ok(Found {
        credential: Credential::Provided { source, tenant },
        holder,
        // It may be another user's, so nothing that was saved applies to it.
        scope: None,
    })
}

pub(crate) fn saved(address: &Address) -> Result<Found> {
    let logins = Logins::load()?;
    let login = logins.get(address).ok_or_else(|| {
        Failure::new("not_signed_in", format!("not signed in to {address}")).hint(format!(
            "Run `skillyard login {address}`, or set SKILLYARD_TOKEN"
        ))
    })?;
    Ok(Found {
        credential: login.credential(address),
        holder: login.holder(),
        scope: login.scope.clone(),
    })
}

/// The environment's token is not for another registry than the one that the environment names.
pub(crate) fn environment_source_for(address: &Address) -> Option<Source> {
    let named = variable("SKILLYARD_URL");
    let is_it = |url: OsString| {
        url.to_string_lossy()
            .parse()
            .is_ok_and(|it: Address| it == *address)
    };
    source_from_environment().filter(|_| named.is_none_or(is_it))
}

pub(crate) fn source_from_environment() -> Option<Source> {
    variable("SKILLYARD_TOKEN")
        .map(|token| Source::Value(token.to_string_lossy().trim().into()))
        .or_else(|| variable("SKILLYARD_TOKEN_FILE").map(|path| Source::File(path.into())))
}

pub(crate) fn tenant_from_environment() -> Result<Option<TenantId>> {
    variable("SKILLYARD_TENANT")
        .map(|id| id.to_string_lossy().parse::<TenantId>())
        .transpose()
        .map_err(|error| Failure::usage(format!("SKILLYARD_TENANT: {error}")).into())
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
