//! What a replica keeps in memory about each active tenant, and the view that callers get of it.

mod access;
mod outline;
mod part;
mod recalls;
mod shelf;
mod skills;
mod switches;
mod view;

use std::{sync::Arc, time::Duration};

pub use access::{Access, Grant, PublicKey, Token};
use moka::sync::Cache;
pub use outline::Outline;
use part::Part;
pub use recalls::{Recall, Recalls};
pub use shelf::{Content, Live, Shelf, Vacancy};
pub use skills::{Contents, Skills, find_contents};
use skillyard_db::{Db, DbErr, Head};
use skillyard_domain::TenantId;
pub use switches::{Layer, Switches};
pub use view::{Entry, Unresolved, View};

/// Memory follows the tenants that are in use.
const FORGET_IDLE_TENANT_AFTER: Duration = Duration::from_secs(30 * 60);

pub struct Catalog {
    db: Db,
    tenants: Cache<TenantId, Arc<Parts>>,
}

struct Parts {
    db: Db,
    tenant: TenantId,
    access: Part<Access>,
    skills: Part<Skills>,
    switches: Part<Switches>,
    recalls: Part<Recalls>,
}

/// A tenant, no older than the moment at which it was asked for. Each part loads on first use.
pub struct Snapshot {
    head: Head,
    parts: Arc<Parts>,
}

impl Catalog {
    pub fn new(db: Db) -> Self {
        Self {
            db,
            tenants: Cache::builder()
                .time_to_idle(FORGET_IDLE_TENANT_AFTER)
                .build(),
        }
    }

    /// None if there is no such tenant.
    pub async fn snapshot(&self, tenant: &TenantId) -> Result<Option<Snapshot>, DbErr> {
        let Some(head) = self.db.head(tenant).await? else {
            return Ok(None);
        };
        let parts = self.tenants.get_with_by_ref(tenant, || {
            Arc::new(Parts {
                db: self.db.clone(),
                tenant: tenant.clone(),
                access: Part::default(),
                skills: Part::default(),
                switches: Part::default(),
                recalls: Part::default(),
            })
        });
        Ok(Some(Snapshot { head, parts }))
    }
}

impl Snapshot {
    pub fn tenant(&self) -> &TenantId {
        &self.parts.tenant
    }

    pub fn db(&self) -> &Db {
        &self.parts.db
    }

    pub async fn access(&self) -> Result<Arc<Access>, DbErr> {
        self.parts
            .access
            .including(self.head, self.db(), self.tenant())
            .await
    }

    pub async fn switches(&self) -> Result<Arc<Switches>, DbErr> {
        self.parts
            .switches
            .including(self.head, self.db(), self.tenant())
            .await
    }

    pub async fn recalls(&self) -> Result<Arc<Recalls>, DbErr> {
        self.parts
            .recalls
            .including(self.head, self.db(), self.tenant())
            .await
    }

    pub async fn skills(&self) -> Result<Arc<Skills>, DbErr> {
        self.parts
            .skills
            .including(self.head, self.db(), self.tenant())
            .await
    }
}
