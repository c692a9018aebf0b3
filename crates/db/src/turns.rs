//! A tenant's writes queue here, and not at its row, where each would hold a connection that
//! another tenant's write needs.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use skillyard_domain::TenantId;
use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

pub(crate) type Turn = OwnedMutexGuard<()>;

#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<TenantId, Weak<Queue<()>>>>);

impl Turns {
    pub async fn take(&self, tenant: &TenantId) -> Turn {
        self.queue_of(tenant).lock_owned().await
    }

    fn queue_of(&self, tenant: &TenantId) -> Arc<Queue<()>> {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues
            .get(tenant)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                queues.retain(|_, queue| queue.strong_count() > 0);
                let queue = Arc::default();
                queues.insert(tenant.clone(), Arc::downgrade(&queue));
                queue
            })
    }
}
