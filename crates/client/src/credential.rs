//! What a client proves itself with, and keeping that fresh.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use skillyard_domain::TenantId;
use tokio::{sync::Mutex, task::spawn_blocking};

use crate::{Cause, Client, Error, Result};

/// How long before its end a token is renewed.
const MARGIN: Duration = Duration::from_secs(60);

/// Where a client's bearer token comes from.
pub enum Credential {
    /// For signing in.
    Anonymous,
    /// Sent as it is.
    Token(SecretString),
    /// A token of the registry's is sent as it is, and a workload's own is exchanged at `tenant`.
    /// Nothing is written anywhere.
    Provided { source: Source, tenant: TenantId },
    /// A person's sign-in, which other processes may renew too.
    SignIn {
        access: AccessToken,
        store: Arc<dyn SignInStore>,
    },
}

/// How a token is handed to a program.
pub enum Source {
    Value(SecretString),
    /// Read at each renewal, since its owner may have replaced it.
    File(PathBuf),
}

#[derive(Clone)]
pub struct AccessToken {
    pub secret: SecretString,
    /// By the wall clock, which also runs while a laptop sleeps.
    pub expires_at: Option<SystemTime>,
}

pub struct SignIn {
    pub tenant: TenantId,
    pub access: AccessToken,
    /// Good for one use.
    pub refresh_token: SecretString,
}

/// Where a sign-in is kept. Its methods may block.
pub trait SignInStore: Send + Sync {
    /// Waits until no other process holds it, and then reads it.
    fn hold(&self) -> Result<(SignIn, SaveSignIn), Cause>;
}

/// Holds the store until it is called or dropped.
pub type SaveSignIn = Box<dyn FnOnce(&SignIn) -> Result<(), Cause> + Send>;

impl Source {
    pub fn read(&self) -> Result<SecretString> {
        match self {
            Self::Value(token) => Ok(token.clone()),
            Self::File(path) => match std::fs::read_to_string(path) {
                Ok(text) => Ok(text.trim().into()),
                // Without the path, which may be a token that was put in the wrong place.
                Err(cause) => Err(Error::TokenFile(cause)),
            },
        }
    }
}

impl AccessToken {
    fn lasting(secret: SecretString) -> Self {
        Self {
            secret,
            expires_at: None,
        }
    }

    fn ends_within(&self, time: Duration) -> bool {
        self.expires_at
            .is_some_and(|end| end <= SystemTime::now() + time)
    }

    fn is(&self, other: &Self) -> bool {
        self.secret.expose_secret() == other.secret.expose_secret()
    }
}

/// Whether it is a JWT that no Skillyard registry issued.
pub fn is_workload_token(token: &SecretString) -> bool {
    issuer_of(token).is_some_and(|issuer| !issuer.starts_with(TenantId::ISSUER_PREFIX))
}

/// None for what is no JWT.
fn issuer_of(token: &SecretString) -> Option<String> {
    #[derive(Deserialize)]
    struct Claims {
        iss: String,
    }

    let payload = token.expose_secret().split('.').nth(1)?;
    let claims = serde_json::from_slice::<Claims>(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?);
    Some(claims.ok()?.iss)
}

/// A credential and its token of the moment, which a client's clones share.
pub(crate) struct Session {
    credential: Credential,
    held: Mutex<Option<Held>>,
}

struct Held {
    token: AccessToken,
    margin: Duration,
}

impl Session {
    pub(crate) fn new(credential: Credential) -> Self {
        let token = match &credential {
            Credential::Token(secret) => Some(AccessToken::lasting(secret.clone())),
            Credential::SignIn { access, .. } => Some(access.clone()),
            Credential::Anonymous | Credential::Provided { .. } => None,
        };
        Self {
            credential,
            held: Mutex::new(token.map(Held::new)),
        }
    }
}

impl Held {
    fn new(token: AccessToken) -> Self {
        Self {
            token,
            margin: MARGIN,
        }
    }

    /// A token that is born within the margin would be renewed for every request.
    fn renewed(token: AccessToken) -> Self {
        let left = token
            .expires_at
            .and_then(|end| end.duration_since(SystemTime::now()).ok());
        let margin = MARGIN.min(left.unwrap_or_default() / 2);
        Self { token, margin }
    }
}

impl Client {
    /// The token for another program to send now, renewed if it is about to end.
    pub async fn bearer_token(&self) -> Result<Option<SecretString>> {
        Ok(self.token().await?.map(|token| token.secret))
    }

    /// The tenant that its own token names, whatever a server may say. Only the first tenant has a
    /// token that names none.
    pub async fn tenant(&self) -> Result<TenantId> {
        let named = |token: SecretString| match issuer_of(&token) {
            Some(issuer) => issuer.strip_prefix(TenantId::ISSUER_PREFIX)?.parse().ok(),
            None => TenantId::named_in_token(token.expose_secret()),
        };
        Ok(self
            .bearer_token()
            .await?
            .and_then(named)
            .unwrap_or_default())
    }

    /// The token to send now.
    pub(crate) async fn token(&self) -> Result<Option<AccessToken>> {
        let mut slot = self.session.held.lock().await;
        match &mut *slot {
            Some(held) if !held.token.ends_within(held.margin) => {}
            Some(held) => match self.renew(Some(&held.token)).await {
                Ok(token) => *slot = token.map(Held::renewed),
                Err(error) if held.token.ends_within(Duration::ZERO) => return Err(error),
                // It still works, so the next try can wait until it ends.
                Err(_) => held.margin = Duration::ZERO,
            },
            None => *slot = self.renew(None).await?.map(Held::renewed),
        }
        Ok(slot.as_ref().map(|held| held.token.clone()))
    }

    /// Whether there is now another token to try in place of one that was refused.
    pub(crate) async fn replace(&self, refused: &AccessToken) -> Result<bool> {
        let mut slot = self.session.held.lock().await;
        if slot.as_ref().is_some_and(|held| held.token.is(refused)) {
            *slot = self.renew(Some(refused)).await?.map(Held::renewed);
        }
        Ok(slot.as_ref().is_some_and(|held| !held.token.is(refused)))
    }

    async fn renew(&self, stale: Option<&AccessToken>) -> Result<Option<AccessToken>> {
        Ok(Some(match &self.session.credential {
            Credential::Anonymous => return Ok(None),
            Credential::Token(secret) => AccessToken::lasting(secret.clone()),
            Credential::Provided { source, tenant } => match source.read()? {
                token if is_workload_token(&token) => self.exchange(tenant, &token).await?,
                token => AccessToken::lasting(token),
            },
            Credential::SignIn { store, .. } => self.renew_sign_in(store, stale).await?,
        }))
    }

    /// A refresh token that is used twice ends its sign-in, so the store is held from reading one
    /// until its successor is saved.
    async fn renew_sign_in(
        &self,
        store: &Arc<dyn SignInStore>,
        stale: Option<&AccessToken>,
    ) -> Result<AccessToken> {
        let store = Arc::clone(store);
        let (saved, save) = in_store(move || store.hold()).await?;
        let is_newer = stale.is_some_and(|stale| !saved.access.is(stale));
        if is_newer && !saved.access.ends_within(Duration::ZERO) {
            return Ok(saved.access);
        }
        let next = self.refresh(&saved).await?;
        in_store(move || save(&next).map(|()| next.access)).await
    }
}

async fn in_store<T: Send + 'static>(
    step: impl FnOnce() -> Result<T, Cause> + Send + 'static,
) -> Result<T> {
    spawn_blocking(step)
        .await
        .unwrap_or_else(|cause| Err(cause.into()))
        .map_err(Error::SignInStore)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_foreign_jwt_is_a_workloads() {
        let jwt = |issuer: &str| {
            let payload = BASE64_URL_SAFE_NO_PAD.encode(format!(r#"{{"iss":"{issuer}"}}"#));
            SecretString::from(format!("e30.{payload}.c2ln"))
        };
        assert!(is_workload_token(&jwt("https://cluster.example")));
        assert!(!is_workload_token(&jwt("urn:skillyard:tenant:default")));
        assert!(!is_workload_token(&"a.bootstrap.token".into()));
    }
}
