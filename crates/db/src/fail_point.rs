//! Lets the fault suite prove that it notices stale reads. Not compiled into a release build.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, PoisonError},
    time::{Duration, Instant},
};

use skillyard_domain::TenantId;

use crate::Head;

const REUSED_FOR: Duration = Duration::from_millis(500);

type Remembered = Mutex<HashMap<TenantId, (Instant, Head)>>;

static STALE_HEADS: LazyLock<Option<Remembered>> = LazyLock::new(|| {
    let chosen = std::env::var("SKILLYARD_FAIL_POINT");
    (chosen.as_deref() == Ok("stale-heads")).then(Mutex::default)
});

/// `fresh`, unless the fail point is on.
pub(crate) fn stale_head(tenant: &TenantId, fresh: Head) -> Head {
    let Some(heads) = &*STALE_HEADS else {
        return fresh;
    };
    let mut heads = heads.lock().unwrap_or_else(PoisonError::into_inner);
    heads.retain(|_, (at, _)| at.elapsed() < REUSED_FOR);
    let kept = heads.entry(tenant.clone());
    kept.or_insert((Instant::now(), fresh)).1
}
