//! The database: its entities, the write transaction and the event log, alike on SQLite and
//! Postgres.

mod column;
mod connect;
pub mod entities;
mod erase;
#[cfg(debug_assertions)]
mod fail_point;
mod heads;
pub mod log;
mod observe;
mod pool;
mod query;
pub mod schema;
mod turns;
mod users;
mod write;

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

pub use column::{Json, Text};
pub use connect::{Location, is_unavailable};
pub use erase::delete_rows_of;
pub use heads::{Head, read_head};
pub use pool::{DbTransaction, Pool};
pub use query::{
    TenantTable, by_size, find_all, find_in, find_many, insert_new, is_about_nul, upsert,
};
pub use sea_orm::DbErr;
use sea_orm::{AccessMode, ConnectionTrait, DbBackend, IsolationLevel, TransactionOptions};
use skillyard_domain::{TenantId, Timestamp};
use tokio::sync::broadcast;
pub use users::{find_rules, find_user, find_users};
pub use write::{Write, write_options};

/// A handle to the database; cheap to clone.
#[derive(Clone)]
pub struct Db(Arc<Pools>);

struct Pools {
    reader: Pool,
    /// Apart from the readers, so that writers waiting for a lock never starve a read.
    writer: Pool,
    /// Apart from both, so that a replica that is only busy stays ready.
    probe: Pool,
    turns: turns::Turns,
    heads: heads::Heads,
    commits: broadcast::Sender<TenantId>,
}

impl Db {
    /// For single statements. Several that must agree take a [`Db::snapshot`].
    pub fn reader(&self) -> &Pool {
        &self.0.reader
    }

    /// For rows outside the event log. All else goes through [`Db::write`].
    pub fn writer(&self) -> &Pool {
        &self.0.writer
    }

    /// Waits for a turn at the database, for as long as a write may wait.
    pub async fn queued<T>(&self, turn: impl Future<Output = T>) -> Result<T, DbErr> {
        self.writer().queued(turn).await
    }

    /// Whether the database answers.
    pub async fn ping(&self) -> Result<(), DbErr> {
        self.0.probe.ping().await
    }

    /// A transaction in which every read sees one state.
    pub async fn snapshot(&self) -> Result<DbTransaction, DbErr> {
        let options = snapshot_options(self.reader().get_database_backend());
        self.reader().begin_with_options(options).await
    }

    /// The tenant of each write that this process commits from now on.
    pub fn commits(&self) -> broadcast::Receiver<TenantId> {
        self.0.commits.subscribe()
    }

    /// A head that includes every write acknowledged before this call; none if there is no such
    /// tenant.
    pub async fn head(&self, tenant: &TenantId) -> Result<Option<Head>, DbErr> {
        self.0.heads.get(tenant).await
    }
}

/// For a transaction in which every read sees one state.
pub fn snapshot_options(backend: DbBackend) -> TransactionOptions {
    match backend {
        DbBackend::Sqlite => TransactionOptions::default(),
        _ => TransactionOptions {
            isolation_level: Some(IsolationLevel::RepeatableRead),
            access_mode: Some(AccessMode::ReadOnly),
            ..TransactionOptions::default()
        },
    }
}

pub fn now() -> Timestamp {
    let elapsed = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    elapsed.as_millis() as Timestamp
}

/// A unique id that sorts by the time it was made.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}
