//! What a replica keeps in memory about each active tenant, and the view that callers get of it.

mod access;
mod bounded;
mod outline;
mod part;
mod recalls;
mod shelf;
mod skills;
mod switches;
mod view;

use std::sync::{Arc, Weak};

pub use access::{Access, Grant, PublicKey, Token};
pub use bounded::Bounded;
pub use outline::Outline;
use part::{Part, Projection};
pub use recalls::{Recall, Recalls};
pub use shelf::{Content, Live, Shelf, Vacancy};
pub use skills::{Contents, Skills, find_contents};
use skillyard_db::{Db, DbErr, Head};
use skillyard_domain::TenantId;
pub use switches::{Layer, Switches};
pub use view::{Entry, Unresolved, View};

type Tenants = Bounded<TenantId, Parts>;

pub struct Catalog {
    db: Db,
    tenants: Arc<Tenants>,
}

struct Parts {
    tenants: Weak<Tenants>,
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
    /// It holds about `bytes` at most.
    pub fn new(db: Db, bytes: u64) -> Self {
        let bytes_of = |it: &Parts| {
            it.access.bytes() + it.skills.bytes() + it.switches.bytes() + it.recalls.bytes()
        };
        Self {
            db,
            tenants: Arc::new(Bounded::new(bytes, bytes_of)),
        }
    }

    /// None if there is no such tenant.
    pub async fn snapshot(&self, tenant: &TenantId) -> Result<Option<Snapshot>, DbErr> {
        let Some(head) = self.db.head(tenant).await? else {
            return Ok(None);
        };
        let parts = self.tenants.get_or(tenant, || Parts {
            tenants: Arc::downgrade(&self.tenants),
            db: self.db.clone(),
            tenant: tenant.clone(),
            access: Part::default(),
            skills: Part::default(),
            switches: Part::default(),
            recalls: Part::default(),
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
        self.current(&self.parts.access).await
    }

    pub async fn switches(&self) -> Result<Arc<Switches>, DbErr> {
        self.current(&self.parts.switches).await
    }

    pub async fn recalls(&self) -> Result<Arc<Recalls>, DbErr> {
        self.current(&self.parts.recalls).await
    }

    pub async fn skills(&self) -> Result<Arc<Skills>, DbErr> {
        self.current(&self.parts.skills).await
    }

    async fn current<T: Projection>(&self, part: &Part<T>) -> Result<Arc<T>, DbErr> {
        if let Some(state) = part.including(self.head) {
            return Ok(state);
        }
        // Boxed, so that the usual case does not pay for moving this large future.
        let state = Box::pin(part.advance(self.head, self.db(), self.tenant())).await?;
        if let Some(tenants) = self.parts.tenants.upgrade() {
            tenants.weigh_again(self.tenant().clone(), &self.parts);
        }
        Ok(state)
    }
}
