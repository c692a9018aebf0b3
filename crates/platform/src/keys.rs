//! The keys that follow from `SKILLYARD_SECRET_KEY`. A service that runs apart can be given its own
//! alone, and then cannot open what the others have stored.

use std::path::Path;

use anyhow::{Context, bail};
use aws_lc_rs::hmac;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    Secrets, Service, Settings, keep_secret,
    secrets::{KEY_BYTES, Key},
    token::random_hex,
};

pub(crate) const KEY_FILE: &str = "secret-key";
const SHARED: &str = "shared";

pub struct Keys {
    pub auth: Secrets,
    pub registry: Secrets,
    pub broker: Secrets,
    /// Every service has it, so it is only for what goes between them, and proves nobody's identity.
    pub shared: Secrets,
}

/// `SERVICE.OWN.SHARED`, the keys in hex.
struct ServiceKey {
    service: Service,
    own: Key,
    shared: Key,
}

impl Keys {
    pub(crate) fn given(settings: &Settings) -> anyhow::Result<Option<Self>> {
        Ok(match (&settings.secret_key, &settings.service_key) {
            (Some(_), Some(_)) => {
                bail!("set SKILLYARD_SECRET_KEY or SKILLYARD_SERVICE_KEY, and not both")
            }
            (Some(key), None) => Some(Self::all(&root(key)?)),
            (None, Some(key)) => Some(Self::only(&ServiceKey::parse(key)?)),
            (None, None) => None,
        })
    }

    /// The embedded default's, which its first start makes.
    pub(crate) fn kept_in(folder: &Path) -> anyhow::Result<Self> {
        let file = folder.join(KEY_FILE);
        if !file.try_exists()? {
            keep_secret(&random_hex(KEY_BYTES)?.into(), &file)?;
        }
        let key = decode(&fs_err::read_to_string(&file)?);
        let key = key.with_context(|| format!("{} is damaged", file.display()))?;
        Ok(Self::all(&key))
    }

    fn all(root: &Key) -> Self {
        Self::from_fn(|name| Secrets::new(Some(&derive(root, name))))
    }

    fn only(key: &ServiceKey) -> Self {
        Self::from_fn(|name| {
            let held = [(key.service.name(), &key.own), (SHARED, &key.shared)];
            let held = held.into_iter().find(|(holder, _)| *holder == name);
            Secrets::new(held.map(|(_, key)| key))
        })
    }

    fn from_fn(secrets: impl Fn(&str) -> Secrets) -> Self {
        Self {
            auth: secrets(Service::Auth.name()),
            registry: secrets(Service::Registry.name()),
            broker: secrets(Service::ComputeBroker.name()),
            shared: secrets(SHARED),
        }
    }
}

impl ServiceKey {
    fn parse(text: &SecretString) -> anyhow::Result<Self> {
        let parsed = || {
            let (name, keys) = text.expose_secret().trim().split_once('.')?;
            let (own, shared) = keys.split_once('.')?;
            Some(Self {
                service: Service::ALL.into_iter().find(|it| it.name() == name)?,
                own: decode(own)?,
                shared: decode(shared)?,
            })
        };
        parsed().context("SKILLYARD_SERVICE_KEY must come from `skillyard admin service-keys`")
    }
}

/// What `service` takes as `SKILLYARD_SERVICE_KEY`.
pub fn service_key(secret_key: &SecretString, service: Service) -> anyhow::Result<SecretString> {
    let (root, name) = (root(secret_key)?, service.name());
    let [own, shared] = [name, SHARED].map(|name| hex::encode(derive(&root, name)));
    Ok(format!("{name}.{own}.{shared}").into())
}

/// Refuses a key that would let the process start, and then fail its requests. `serving` is None
/// for all services together.
pub(crate) fn require_fit(settings: &Settings, serving: Option<Service>) -> anyhow::Result<()> {
    let Some(key) = &settings.service_key else {
        return Ok(());
    };
    let service = ServiceKey::parse(key)?.service;
    if serving != Some(service) {
        bail!(
            "SKILLYARD_SERVICE_KEY serves only skillyard-{}; give this program its own, or \
             SKILLYARD_SECRET_KEY",
            service.name()
        );
    }
    Ok(())
}

fn root(secret_key: &SecretString) -> anyhow::Result<Key> {
    decode(secret_key.expose_secret()).context("SKILLYARD_SECRET_KEY must be 64 hex digits")
}

fn decode(digits: &str) -> Option<Key> {
    hex::FromHex::from_hex(digits.trim()).ok()
}

fn derive(root: &Key, name: &str) -> Key {
    let label = format!("skillyard key of {name}");
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, root), label.as_bytes());
    std::array::from_fn(|index| tag.as_ref()[index])
}

#[cfg(test)]
mod tests {
    use skillyard_domain::TenantId;

    use super::*;

    #[test]
    fn a_service_opens_its_own_and_the_shared_and_nothing_else() {
        let (secret_key, tenant) = ("5e".repeat(32).into(), TenantId::default());
        let each = |keys: Keys| [keys.auth, keys.registry, keys.broker, keys.shared];
        let sealed = each(Keys::all(&root(&secret_key).unwrap()))
            .map(|secrets| secrets.seal(&tenant, "key", b"plain").unwrap());
        for (own, service) in Service::ALL.into_iter().enumerate() {
            let key = ServiceKey::parse(&service_key(&secret_key, service).unwrap()).unwrap();
            let held = each(Keys::only(&key));
            let opens = |sealed: &String| {
                (held.iter()).any(|secrets| secrets.open(&tenant, "key", sealed).is_some())
            };
            let expected = std::array::from_fn(|index| index == own || index == 3);
            assert_eq!(sealed.each_ref().map(opens), expected, "{service:?}");
        }
    }
}
