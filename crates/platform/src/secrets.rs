//! Encryption under one of the [`crate::Keys`], for what is stored or handed out and must be read back.

use std::{io, path::Path};

use anyhow::Context;
use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};
use skillyard_domain::TenantId;

use crate::{ApiError, ApiResult};

const FORMAT: u8 = 2;
pub(crate) const KEY_BYTES: usize = 32;

pub(crate) type Key = [u8; KEY_BYTES];

/// GCM-SIV, since cursors are sealed so often that random nonces may one day repeat.
pub struct Secrets {
    /// None in a process that is not this key's service.
    key: Option<LessSafeKey>,
}

impl Secrets {
    pub(crate) fn new(key: Option<&Key>) -> Self {
        let cipher = |key: &Key| {
            let key = UnboundKey::new(&AES_256_GCM_SIV, key);
            LessSafeKey::new(key.expect("the cipher takes 32 bytes"))
        };
        Self {
            key: key.map(cipher),
        }
    }

    /// URL-safe text that opens only for the same tenant and `purpose`.
    pub fn seal(&self, tenant: &TenantId, purpose: &str, plain: &[u8]) -> ApiResult<String> {
        let (mut nonce, mut sealed) = ([0; NONCE_LEN], plain.to_vec());
        aws_lc_rs::rand::fill(&mut nonce).map_err(ApiError::internal)?;
        let key = self.key.as_ref();
        key.ok_or_else(|| {
            ApiError::internal(format_args!("a {purpose} takes another service's key"))
        })?
        .seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            context(tenant, purpose),
            &mut sealed,
        )
        .map_err(ApiError::internal)?;
        Ok(BASE64_URL_SAFE_NO_PAD.encode([&[FORMAT], &nonce[..], &sealed].concat()))
    }

    /// None if it was altered, or sealed for something else or under another key.
    pub fn open(&self, tenant: &TenantId, purpose: &str, sealed: &str) -> Option<Vec<u8>> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?;
        let key = self.key.as_ref()?;
        let (nonce, sealed) = bytes.strip_prefix(&[FORMAT])?.split_first_chunk()?;
        let (nonce, mut sealed) = (Nonce::assume_unique_for_key(*nonce), sealed.to_vec());
        Some(
            key.open_in_place(nonce, context(tenant, purpose), &mut sealed)
                .ok()?
                .to_vec(),
        )
    }

    /// As [`Secrets::open`], for what the server stored itself, where a failure is the operator's to mend.
    pub fn open_stored(
        &self,
        tenant: &TenantId,
        purpose: &str,
        sealed: &str,
    ) -> ApiResult<Vec<u8>> {
        self.open(tenant, purpose, sealed).ok_or_else(|| {
            ApiError::internal(format_args!(
                "a stored {purpose} does not open: has SKILLYARD_SECRET_KEY changed?"
            ))
        })
    }
}

fn context(tenant: &TenantId, purpose: &str) -> Aad<String> {
    Aad::from(format!("{tenant}/{purpose}"))
}

/// Writes a file that only its owner can read, durably and all at once.
pub fn keep_secret(secret: &SecretString, file: &Path) -> anyhow::Result<()> {
    let write = || {
        let mut staged = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        io::Write::write_all(
            &mut staged,
            format!("{}\n", secret.expose_secret()).as_bytes(),
        )?;
        staged.as_file().sync_all()?;
        io::Result::Ok(staged.persist(file)?)
    };
    write()
        .map(drop)
        .with_context(|| format!("cannot write {}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_sealed_opens_only_in_its_own_place() {
        let secrets = |byte| Secrets::new(Some(&[byte; KEY_BYTES]));
        let (ours, theirs) = (TenantId::default(), "other".parse().unwrap());
        let sealed = secrets(1).seal(&ours, "key", b"plain").unwrap();
        assert_eq!(secrets(1).open(&ours, "key", &sealed).unwrap(), b"plain");
        assert_eq!(secrets(2).open(&ours, "key", &sealed), None);
        assert_eq!(secrets(1).open(&theirs, "key", &sealed), None);
        assert_eq!(secrets(1).open(&ours, "cursor", &sealed), None);
        assert_eq!(secrets(1).open(&ours, "key", &sealed[..8]), None);
    }
}
