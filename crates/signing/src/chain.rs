//! A tenant's keys, each named by the one before it.

use serde::{Deserialize, Serialize};
use skillyard_domain::{TenantId, Timestamp, UserId};
use utoipa::ToSchema;

use crate::{Envelope, Error, Fingerprint, Payload, PublicKey};

/// A tenant's first signing key, and the hand-overs to each later one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct KeyChain {
    /// Ed25519, in base64.
    #[schema(value_type = String)]
    pub first: PublicKey,
    pub handovers: Vec<Envelope>,
}

/// Signed by the key that retires.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handover {
    pub tenant: TenantId,
    pub to: PublicKey,
    pub by: UserId,
    pub at: Timestamp,
}

impl Payload for Handover {
    const TYPE: &'static str = "application/vnd.skillyard.handover.v1+json";
}

/// The keys of a chain whose hand-overs hold. Anyone can make one: it is worth something only if
/// it [`continues`](Self::continues) a pinned key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Keys {
    pub current: PublicKey,
    /// Oldest first.
    pub retired: Vec<PublicKey>,
}

impl KeyChain {
    pub const MAX_HANDOVERS: usize = 1000;

    pub fn verify(&self, tenant: &TenantId) -> Result<Keys, Error> {
        if self.handovers.len() > Self::MAX_HANDOVERS {
            return Err(Error::LongChain);
        }
        let (mut current, mut retired) = (self.first, Vec::new());
        for envelope in &self.handovers {
            let handover = envelope.verify::<Handover>(&current).ok();
            let handover = handover.filter(|it| it.tenant == *tenant);
            retired.push(current);
            current = handover.ok_or(Error::BrokenChain)?.to;
        }
        Ok(Keys { current, retired })
    }
}

impl Keys {
    /// Whether the current key is the pinned one, or was handed over from it.
    pub fn continues(&self, pinned: Fingerprint) -> bool {
        let mut keys = self.retired.iter().chain([&self.current]);
        keys.any(|key| key.fingerprint() == pinned)
    }
}
