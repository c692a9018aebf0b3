//! The saved logins: one credential for each registry, and which registry is current.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use skillyard_client::{AccessToken, Address, Cause, Credential, SaveSignIn, SignIn, SignInStore};
use skillyard_domain::{Scope, TenantId, UserId};
use skillyard_skill::Digest;
use url::Url;

use crate::store::{Document, Store, StoreError};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Logins {
    current: Option<String>,
    /// By address, which is the only place that a token is ever sent.
    registries: BTreeMap<String, Login>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Login {
    token: String,
    /// Set if the token is a short-lived one from signing in.
    #[serde(skip_serializing_if = "Option::is_none")]
    sign_in: Option<Renewal>,
    /// Where writes go when no scope is named.
    pub scope: Option<Scope>,
    /// Made by `login` and not by `serve`.
    chosen: bool,
}

#[derive(Serialize, Deserialize)]
struct Renewal {
    tenant: TenantId,
    user: UserId,
    refresh_token: String,
    /// Of the token, in seconds since the Unix epoch.
    expires_at: u64,
}

/// One user's sign-in at one registry, in the file.
struct SavedSignIn {
    address: Address,
    tenant: TenantId,
    user: UserId,
}

impl Document for Logins {
    const FORMAT: u32 = 2;
    const PRECIOUS: bool = true;
}

impl Login {
    pub(crate) fn of_token(token: &SecretString) -> Self {
        Self {
            token: token.expose_secret().to_owned(),
            sign_in: None,
            scope: None,
            chosen: false,
        }
    }

    pub(crate) fn of_sign_in(sign_in: &SignIn, user: &UserId) -> Self {
        let end = sign_in.access.expires_at;
        let end = end.and_then(|end| end.duration_since(UNIX_EPOCH).ok());
        Self {
            sign_in: Some(Renewal {
                tenant: sign_in.tenant.clone(),
                user: user.clone(),
                refresh_token: sign_in.refresh_token.expose_secret().to_owned(),
                expires_at: end.unwrap_or_default().as_secs(),
            }),
            ..Self::of_token(&sign_in.access.secret)
        }
    }

    pub(crate) fn token(&self) -> SecretString {
        self.token.as_str().into()
    }

    pub(crate) fn holder(&self) -> Digest {
        let person = self
            .person()
            .map(|(tenant, user)| format!("{tenant} {user}"));
        Digest::of(person.as_ref().unwrap_or(&self.token).as_bytes())
    }

    pub(crate) fn is_sign_in(&self) -> bool {
        self.sign_in.is_some()
    }

    /// Of a sign-in.
    pub(crate) fn tenant(&self) -> Option<&TenantId> {
        self.person().map(|(tenant, _)| tenant)
    }

    pub(crate) fn credential(&self, address: &Address) -> Credential {
        match &self.sign_in {
            None => Credential::Token(self.token()),
            Some(renewal) => Credential::SignIn {
                access: self.signed_in(renewal).access,
                store: Arc::new(SavedSignIn {
                    address: address.clone(),
                    tenant: renewal.tenant.clone(),
                    user: renewal.user.clone(),
                }),
            },
        }
    }

    fn signed_in(&self, renewal: &Renewal) -> SignIn {
        SignIn {
            tenant: renewal.tenant.clone(),
            access: AccessToken {
                secret: self.token(),
                expires_at: UNIX_EPOCH.checked_add(Duration::from_secs(renewal.expires_at)),
            },
            refresh_token: renewal.refresh_token.as_str().into(),
        }
    }

    fn person(&self) -> Option<(&TenantId, &UserId)> {
        let renewal = self.sign_in.as_ref()?;
        Some((&renewal.tenant, &renewal.user))
    }

    fn has_user_of(&self, other: &Self) -> bool {
        self.token == other.token || (self.is_sign_in() && self.person() == other.person())
    }
}

impl SignInStore for SavedSignIn {
    fn hold(&self) -> Result<(SignIn, SaveSignIn), Cause> {
        let locked = Logins::store()?.lock()?;
        // A command that began as one user must not go on as another.
        let saved = Logins::load()?
            .get(&self.address)
            .filter(|login| login.person() == Some((&self.tenant, &self.user)))
            .and_then(|login| Some(login.signed_in(login.sign_in.as_ref()?)))
            .ok_or("it was removed or replaced while this command ran")?;
        let (address, user) = (self.address.clone(), self.user.clone());
        let save = move |next: &SignIn| {
            Ok(locked.update(|logins: &mut Logins| {
                logins.save(&address, Login::of_sign_in(next, &user));
            })?)
        };
        Ok((saved, Box::new(save)))
    }
}

impl Logins {
    fn store() -> Result<Store, StoreError> {
        Store::new(dirs::config_dir(), "logins.json")
    }

    pub(crate) fn load() -> Result<Self, StoreError> {
        Self::store().map_or_else(|_| Ok(Self::default()), |store| store.read())
    }

    pub(crate) fn update<R>(change: impl FnOnce(&mut Self) -> R) -> Result<R, StoreError> {
        Self::store()?.update(change)
    }

    pub(crate) fn current(&self) -> Option<Address> {
        self.current.as_ref()?.parse().ok()
    }

    pub(crate) fn get(&self, address: &Address) -> Option<&Login> {
        self.registries.get(&address.to_string())
    }

    /// Saves a login that the user asked for, and makes it current.
    pub(crate) fn choose(
        &mut self,
        address: &Address,
        login: Login,
        scope: Option<Scope>,
    ) -> &Login {
        self.current = Some(address.to_string());
        let login = self.save(address, login);
        login.chosen = true;
        login.scope = scope.or(login.scope.take());
        login
    }

    /// Whether there was such a login.
    pub(crate) fn remove(&mut self, address: &Address) -> bool {
        let key = address.to_string();
        self.current.take_if(|current| *current == key);
        self.registries.remove(&key).is_some()
    }

    /// Saves the login of a local server. Returns whether it is current.
    fn offer(&mut self, address: &Address, token: &SecretString) -> bool {
        self.save(address, Login::of_token(token));
        let current = self
            .current
            .as_ref()
            .and_then(|key| self.registries.get(key));
        if !current.is_some_and(|login| login.chosen) {
            self.current = Some(address.to_string());
        }
        self.current == Some(address.to_string())
    }

    /// The settings of the old login stay only if the new one is surely the same user's.
    fn save(&mut self, address: &Address, mut login: Login) -> &mut Login {
        if let Some(old) = self.get(address).filter(|old| old.has_user_of(&login)) {
            (login.scope, login.chosen) = (old.scope.clone(), old.chosen);
        }
        let entry = self.registries.entry(address.to_string());
        entry.insert_entry(login).into_mut()
    }
}

/// Saves the login of an embedded server, and makes it current unless the user chose another
/// registry with `login`. Returns whether it is current.
pub fn sign_in_local(url: &Url, token: &SecretString) -> anyhow::Result<bool> {
    let address = Address::try_from(url.clone())?;
    Ok(Logins::update(|logins| logins.offer(&address, token))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn a_local_server_never_displaces_a_chosen_registry() {
        let mut logins = Logins::default();
        assert!(logins.offer(&address("localhost:1"), &"a".into()));
        assert!(logins.offer(&address("localhost:2"), &"b".into()));
        logins.choose(&address("yard.example"), Login::of_token(&"c".into()), None);
        assert!(!logins.offer(&address("localhost:1"), &"a".into()));
        assert_eq!(logins.current(), Some(address("yard.example")));
    }

    #[test]
    fn the_default_scope_lasts_as_long_as_the_token() {
        let (mut logins, local) = (Logins::default(), address("localhost:1"));
        logins.choose(&local, Login::of_token(&"a".into()), Some(Scope::Org));
        assert!(logins.offer(&local, &"a".into()));
        assert_eq!(logins.get(&local).unwrap().scope, Some(Scope::Org));
        assert!(logins.offer(&local, &"b".into()));
        assert_eq!(logins.get(&local).unwrap().scope, None);
    }
}
