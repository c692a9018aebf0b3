//! Signed activations, and the keys that verify them. Nothing here does I/O.
//!
//! To check a version: [`KeyChain::verify`], hold the result to a pin with [`Keys::continues`], then
//! [`Subject::verify`] with the current key. A rotation signs everything again, so a retired key
//! vouches for nothing new.

mod chain;
mod envelope;
mod key;
mod statement;

pub use chain::{Handover, KeyChain, Keys};
pub use envelope::{Envelope, Payload};
pub use key::{Fingerprint, PublicKey, SigningKey};
pub use statement::{Statement, Subject};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no signature")]
    Missing,
    #[error("the signature does not match the registry's key")]
    BadSignature,
    #[error("the signature is for another skill or version")]
    OtherSubject,
    #[error("what is signed is of a type that this program does not know")]
    OtherType,
    #[error("what is signed cannot be read: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("a hand-over is not signed by the key before it")]
    BrokenChain,
    #[error("a tenant may have at most {} hand-overs", KeyChain::MAX_HANDOVERS)]
    LongChain,
    #[error("an Ed25519 key is 32 bytes")]
    BadKey,
    #[error("the system gave no random bytes")]
    NoRandomness,
}
