//! Ed25519 keys.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use skillyard_skill::Digest;

use crate::Error;

/// The SHA-256 of a public key's 32 bytes. It is what people compare, and what is pinned.
pub type Fingerprint = Digest;

/// Written in base64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey([u8; 32]);

pub struct SigningKey {
    pair: Ed25519KeyPair,
    public: PublicKey,
}

impl PublicKey {
    pub fn fingerprint(&self) -> Fingerprint {
        Digest::of(&self.0[..])
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let key = UnparsedPublicKey::new(&ED25519, &self.0);
        key.verify(message, signature).is_ok()
    }
}

impl TryFrom<String> for PublicKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let bytes = BASE64_STANDARD.decode(text).map_err(|_| Error::BadKey)?;
        bytes.try_into().map(Self).map_err(|_| Error::BadKey)
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        BASE64_STANDARD.encode(key.0)
    }
}

impl SigningKey {
    /// With the secret seed that makes it again.
    pub fn generate() -> Result<(Self, [u8; 32]), Error> {
        let mut seed = [0; 32];
        aws_lc_rs::rand::fill(&mut seed).map_err(|_| Error::NoRandomness)?;
        Ok((Self::from_seed(&seed)?, seed))
    }

    pub fn from_seed(seed: &[u8]) -> Result<Self, Error> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| Error::BadKey)?;
        let public = pair.public_key().as_ref().try_into();
        let public = PublicKey(public.map_err(|_| Error::BadKey)?);
        Ok(Self { pair, public })
    }

    pub fn public(&self) -> PublicKey {
        self.public
    }

    pub(crate) fn sign(&self, message: &[u8]) -> impl AsRef<[u8]> + use<> {
        self.pair.sign(message)
    }
}
