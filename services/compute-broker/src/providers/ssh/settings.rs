//! Which host, as whom, and how it is recognized.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    sync::Arc,
};

use russh::keys::{
    Algorithm, HashAlg, PrivateKey, PublicKey, decode_secret_key, ssh_key::Fingerprint,
};
use serde::{Deserialize, Serialize};
use skillyard_domain::ProjectId;
use skillyard_platform::{ApiError, ApiResult};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub host: String,
    #[serde(default = "default_port")]
    pub port: u16,
    host_key: String,
    #[serde(skip_serializing)]
    private_key: String,
    pub accounts: BTreeMap<ProjectId, String>,
    #[serde(default = "default_folder")]
    folder: String,
    #[serde(default = "default_max_sessions")]
    pub max_sessions: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll_ms: Option<u64>,
}

fn default_port() -> u16 {
    22
}

fn default_folder() -> String {
    ".skillyard".into()
}

/// Under OpenSSH's `MaxSessions` of 10.
fn default_max_sessions() -> u8 {
    8
}

#[derive(Clone)]
pub(super) struct HostKey {
    pub fingerprint: Fingerprint,
    /// Unknown if only the fingerprint was given.
    pub algorithm: Option<Algorithm>,
}

impl Settings {
    pub fn parse(settings: serde_json::Value, projects: &BTreeSet<ProjectId>) -> ApiResult<Self> {
        let this: Self = serde_json::from_value(settings).map_err(ApiError::bad_request)?;
        let accounts: BTreeSet<_> = this.accounts.values().collect();
        let poll_ms = this.poll_ms.unwrap_or(1000);
        let rules = [
            (
                is_word(&this.host) || this.host.parse::<IpAddr>().is_ok(),
                "`host` must be a name or an address",
            ),
            (this.port != 0, "`port` must be from 1 to 65535"),
            (
                projects.iter().all(|it| this.accounts.contains_key(it)),
                "`accounts` must name a remote account for each of `projects`",
            ),
            (
                accounts.len() == this.accounts.len(),
                "projects cannot share an account, since each could read the other's secrets",
            ),
            (
                accounts.iter().all(|account| is_word(account)),
                "an account's name may hold only letters, digits and `._-@`",
            ),
            (
                this.folder.trim_matches('/').split('/').all(is_word),
                "`folder` must be a path of letters, digits and `._-@`",
            ),
            (this.max_sessions >= 2, "`max_sessions` must be 2 or more"),
            (
                (50..=10_000).contains(&poll_ms),
                "`poll_ms` must be from 50 to 10000",
            ),
        ];
        match rules.iter().find(|(kept, _)| !kept) {
            Some((_, rule)) => Err(ApiError::bad_request(rule)),
            None => Ok(this),
        }
    }

    pub fn host_key(&self) -> ApiResult<HostKey> {
        let text = self.host_key.trim();
        let (fingerprint, algorithm) = match PublicKey::from_openssh(text) {
            Ok(key) => (
                Some(key.fingerprint(HashAlg::Sha256)),
                Some(key.algorithm()),
            ),
            Err(_) => (text.parse().ok(), None),
        };
        let usable = algorithm.as_ref().is_none_or(is_supported);
        match fingerprint.filter(|it| usable && it.is_sha256()) {
            Some(fingerprint) => Ok(HostKey {
                fingerprint,
                algorithm,
            }),
            None => Err(ApiError::bad_request(
                "`host_key` must be the host's Ed25519 or RSA key, as `ssh-ed25519 AAAA…`, \
                 or its fingerprint, as `SHA256:…`",
            )),
        }
    }

    pub fn private_key(&self) -> ApiResult<Arc<PrivateKey>> {
        let key = decode_secret_key(&self.private_key, None).ok();
        let key = key.filter(|key| is_supported(&key.algorithm()));
        key.map(Arc::new).ok_or_else(|| {
            ApiError::bad_request("`private_key` must be an Ed25519 or RSA key with no passphrase")
        })
    }

    /// Relative to the account's home, unless it is absolute.
    pub fn folder_of(&self, account: &str) -> String {
        let folder = self.folder.trim_end_matches('/');
        if folder.starts_with('/') {
            format!("{folder}/{account}")
        } else {
            folder.into()
        }
    }
}

fn is_supported(algorithm: &Algorithm) -> bool {
    matches!(algorithm, Algorithm::Ed25519 | Algorithm::Rsa { .. })
}

pub(in crate::providers) fn is_word(text: &str) -> bool {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-@".contains(letter);
    (1..=253).contains(&text.len()) && !text.starts_with('-') && text.chars().all(allowed)
}
