//! The one way to change a tenant: under its lock, with the change in its log.

use std::time::Instant;

use sea_orm::{DbErr, EntityTrait, QuerySelect, SqliteTransactionMode, TransactionOptions};
use skillyard_background::Pace;
use skillyard_domain::{Event, Origin, TenantId, Timestamp};
use skillyard_telemetry::{Span, metrics::METRICS};

use crate::{
    Db, DbTransaction, Head, TenantTable, Text,
    entities::{erased_tenant, tenant},
    insert_new, log, now,
    turns::Turn,
    upsert,
};

/// A transaction that holds a tenant's head row. Dropping it undoes everything.
pub struct Write {
    db: Db,
    transaction: DbTransaction,
    head: tenant::Model,
    origin: Origin,
    at: Timestamp,
    events: Vec<Event>,
    erased: Option<TenantId>,
    turn: Option<Turn>,
}

impl Db {
    /// Waits for the tenant's earlier writes, then begins.
    pub async fn write(&self, tenant: &TenantId, origin: Origin) -> Result<Write, DbErr> {
        let (_span, asked) = (Span::call("lock tenant"), Instant::now());
        let turn = self.queued(self.0.turns.take(tenant)).await?;
        let transaction = self.begin().await?;
        let head = tenant::Entity::of(tenant)
            .lock_exclusive()
            .one(&transaction)
            .await?;
        METRICS.write_wait.record([], asked.elapsed());
        let head = head.ok_or_else(|| DbErr::RecordNotFound(format!("tenant {tenant}")))?;
        Ok(Write {
            db: self.clone(),
            transaction,
            head,
            origin,
            at: now(),
            events: Vec::new(),
            erased: None,
            turn: Some(turn),
        })
    }

    /// Begins the first write of a new tenant; none if the id is taken, or was an erased tenant's.
    pub async fn create_tenant(
        &self,
        tenant: &TenantId,
        origin: Origin,
    ) -> Result<Option<Write>, DbErr> {
        let (transaction, at) = (self.begin().await?, now());
        let head = tenant::Model {
            tenant: Text(tenant.clone()),
            // A time, so that no other history of this id has the same epoch.
            epoch: at,
            sequence: 0,
            chain: Text(log::CHAIN_START),
            created_at: at,
            suspended_at: None,
        };
        let created = insert_new(&transaction, [head.clone()]).await? == 1;
        // Second, since the insert waits for an erasure that is under way.
        let created = created && !erased_tenant::exists(&transaction, tenant).await?;
        let events = vec![Event::TenantCreated];
        Ok(created.then(|| Write {
            db: self.clone(),
            transaction,
            head,
            origin,
            at,
            events,
            erased: None,
            turn: None,
        }))
    }

    async fn begin(&self) -> Result<DbTransaction, DbErr> {
        self.writer().begin_with_options(write_options()).await
    }
}

/// For a transaction that may read before it writes.
pub fn write_options() -> TransactionOptions {
    TransactionOptions {
        // SQLite cannot upgrade a read lock once another writer has come and gone.
        sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
        ..TransactionOptions::default()
    }
}

impl Write {
    pub fn connection(&self) -> &DbTransaction {
        &self.transaction
    }

    pub fn tenant(&self) -> &TenantId {
        &self.head.tenant
    }

    pub fn head(&self) -> &tenant::Model {
        &self.head
    }

    pub fn set_suspended(&mut self, suspended: bool) {
        if suspended != self.head.suspended_at.is_some() {
            self.head.suspended_at = suspended.then_some(self.at);
            self.append(match suspended {
                true => Event::TenantSuspended,
                false => Event::TenantResumed,
            });
        }
    }

    /// Ends another tenant, and leaves the record from which its rows and blobs are then deleted.
    pub async fn erase(&mut self, other: &TenantId) -> Result<erased_tenant::Model, DbErr> {
        let delete = tenant::Entity::delete_by_id(Text(other.clone()));
        delete.exec(&self.transaction).await?;
        let record = erased_tenant::Model {
            tenant: self.head.tenant.clone(),
            id: Text(other.clone()),
            erased_at: self.at,
            swept_at: None,
        };
        insert_new(&self.transaction, [record.clone()]).await?;
        self.append(Event::TenantErased { id: other.clone() });
        self.erased = Some(other.clone());
        Ok(record)
    }

    /// The time of every row and event of this write.
    pub fn at(&self) -> Timestamp {
        self.at
    }

    /// Adds to the log, and returns the event's sequence.
    pub fn append(&mut self, event: Event) -> i64 {
        self.events.push(event);
        self.sequence()
    }

    /// That of the last event so far.
    pub fn sequence(&self) -> i64 {
        self.head.sequence + self.events.len() as i64
    }

    /// Returns once the write is durable, and visible to every read that starts afterwards.
    pub async fn commit(self) -> Result<(), DbErr> {
        let Self {
            db,
            transaction,
            mut head,
            origin,
            at,
            events,
            erased,
            turn,
        } = self;
        let (mut rows, mut pace) = (Vec::with_capacity(events.len()), Pace::start());
        for event in events {
            rows.push(log::advance(&mut head, at, origin.clone(), event)?);
            pace.share().await;
        }
        insert_new(&transaction, rows).await?;
        upsert(&transaction, [head.clone()]).await?;

        let _span = Span::call("COMMIT");
        // In a task of its own: a request dropped between these two steps would leave readers
        // behind the database.
        let finish = tokio::spawn(async move {
            transaction.commit().await?;
            db.0.heads.committed(&head.tenant, Head::from(&head));
            drop(turn);
            if let Some(erased) = erased {
                db.0.heads.forget(&erased);
            }
            // Nobody may be listening.
            let _ = db.0.commits.send(head.tenant.0);
            Ok(())
        });
        finish
            .await
            .map_err(|cause| DbErr::Custom(cause.to_string()))?
    }
}
