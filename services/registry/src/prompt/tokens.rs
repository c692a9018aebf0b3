//! Token counts, remembered by the hash of what was counted.

use std::sync::LazyLock;

use moka::sync::Cache;
use skillyard_domain::TenantId;
use skillyard_prompt::count_tokens;
use skillyard_skill::{Digest, as_text};

const CAPACITY: u64 = 200_000;

/// Apart for each tenant, so that a quick answer tells nobody what another has.
static COUNTS: LazyLock<Cache<(TenantId, Digest), usize>> = LazyLock::new(|| Cache::new(CAPACITY));

pub(crate) fn known(tenant: &TenantId, digest: Digest) -> Option<usize> {
    COUNTS.get(&(tenant.clone(), digest))
}

/// Blocks. Callers who ask for the same text at once share one count.
pub(crate) fn of_text(tenant: &TenantId, text: &str) -> usize {
    COUNTS.get_with((tenant.clone(), Digest::of(text.as_bytes())), || {
        count_tokens(text)
    })
}

/// Blocks. What is not text is never loaded, and so costs nothing.
pub(crate) fn of_file(tenant: &TenantId, digest: Digest, bytes: &[u8]) -> usize {
    COUNTS.get_with((tenant.clone(), digest), || {
        as_text(bytes).map_or(0, count_tokens)
    })
}
