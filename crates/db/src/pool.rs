//! Connections on which nothing waits for ever.
//!
//! sqlx puts no time limit on a socket. If a peer goes silent, a statement never returns, and its
//! connection keeps its place in the pool even after the caller has given up. So each statement has
//! a deadline, and a pool that misses one is replaced whole.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use arc_swap::ArcSwap;
use sea_orm::{
    ConnAcquireErr, ConnectOptions, ConnectionTrait, Database, DatabaseConnection,
    DatabaseTransaction, DbBackend, DbErr, ExecResult, QueryResult, RuntimeErr, Statement,
    TransactionOptions, TransactionTrait,
};
use tokio::time::timeout;

use crate::observe::observed;

/// Lets Postgres end a slow statement itself, which keeps the connection.
const GRACE: Duration = Duration::from_secs(1);

/// Cheap to clone.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    /// In metrics.
    name: &'static str,
    current: ArcSwap<DatabaseConnection>,
    options: ConnectOptions,
    /// None for SQLite, which has no peer to lose.
    patience: Option<Duration>,
    renewed_at: Mutex<Option<Instant>>,
}

/// Dropping it undoes everything.
pub struct DbTransaction {
    inner: DatabaseTransaction,
    pool: Pool,
}

impl Pool {
    pub(crate) async fn open(
        name: &'static str,
        mut options: ConnectOptions,
        patience: Option<Duration>,
    ) -> Result<Self, DbErr> {
        let first = Database::connect(options.clone()).await?;
        options.connect_lazy(true);
        Ok(Self(Arc::new(Shared {
            name,
            current: ArcSwap::from_pointee(observed(first, name)),
            options,
            patience,
            renewed_at: Mutex::default(),
        })))
    }

    /// With no deadline of ours, for work that may rightly take long.
    pub fn unbounded(&self) -> Arc<DatabaseConnection> {
        self.0.current.load_full()
    }

    pub async fn ping(&self) -> Result<(), DbErr> {
        self.bounded(self.unbounded().ping()).await
    }

    pub async fn begin(&self) -> Result<DbTransaction, DbErr> {
        self.begin_with_options(TransactionOptions::default()).await
    }

    pub async fn begin_with_options(
        &self,
        options: TransactionOptions,
    ) -> Result<DbTransaction, DbErr> {
        let current = self.unbounded();
        Ok(DbTransaction {
            inner: self.bounded(current.begin_with_options(options)).await?,
            pool: self.clone(),
        })
    }

    /// Waits in a queue of this process, whose length says nothing of the connections.
    pub(crate) async fn queued<T>(&self, turn: impl Future<Output = T>) -> Result<T, DbErr> {
        let limit = self.0.patience.map(|patience| patience + GRACE);
        let limit = limit
            .or(self.0.options.get_acquire_timeout())
            .unwrap_or(Duration::MAX);
        let timed_out = |_| DbErr::ConnectionAcquire(ConnAcquireErr::Timeout);
        timeout(limit, turn).await.map_err(timed_out)
    }

    /// Gives something that waits on the database the deadline of a statement.
    pub async fn bounded<T>(
        &self,
        work: impl Future<Output = Result<T, DbErr>>,
    ) -> Result<T, DbErr> {
        match self.0.patience {
            Some(patience) => self.within(patience + GRACE, work).await,
            None => work.await,
        }
    }

    pub(crate) async fn within<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, DbErr>>,
    ) -> Result<T, DbErr> {
        let failure = match timeout(limit, work).await {
            Ok(Err(none_free @ DbErr::ConnectionAcquire(ConnAcquireErr::Timeout))) => none_free,
            Ok(answer) => return answer,
            Err(_) => DbErr::Conn(RuntimeErr::Internal(format!("no answer in {limit:?}"))),
        };
        self.renew().await?;
        Err(failure)
    }

    /// At most once in the life of a statement, so that a database that is only slow is not flooded
    /// with connections.
    async fn renew(&self) -> Result<(), DbErr> {
        let Some(patience) = self.0.patience.filter(|&every| self.take_turn(every)) else {
            return Ok(());
        };
        let fresh = Database::connect(self.0.options.clone()).await?;
        let old = self.0.current.swap(Arc::new(observed(fresh, self.0.name)));
        tracing::warn!("the database did not answer in time; replacing a pool of connections");
        tokio::spawn(async move {
            // Closing fails whoever waits for it, and it may only have been busy.
            tokio::time::sleep(patience + GRACE).await;
            // Closing gets to the idle ones only once the silent ones are back, which is never.
            while let Some(idle) = old.get_postgres_connection_pool().try_acquire() {
                drop(idle.detach());
            }
            timeout(patience, old.close_by_ref()).await
        });
        Ok(())
    }

    fn take_turn(&self, every: Duration) -> bool {
        let last = self.0.renewed_at.lock();
        let mut last = last.unwrap_or_else(PoisonError::into_inner);
        let is_due = last.is_none_or(|at| at.elapsed() >= every);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }
}

impl DbTransaction {
    /// After an error, it may or may not have committed.
    pub async fn commit(self) -> Result<(), DbErr> {
        self.pool.bounded(self.inner.commit()).await
    }
}

#[async_trait::async_trait]
impl ConnectionTrait for Pool {
    fn get_database_backend(&self) -> DbBackend {
        self.0.current.load().get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.bounded(self.unbounded().execute_raw(statement)).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.bounded(self.unbounded().execute_unprepared(sql)).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.bounded(self.unbounded().query_one_raw(statement))
            .await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.bounded(self.unbounded().query_all_raw(statement))
            .await
    }
}

#[async_trait::async_trait]
impl ConnectionTrait for DbTransaction {
    fn get_database_backend(&self) -> DbBackend {
        self.inner.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.pool.bounded(self.inner.execute_raw(statement)).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.pool.bounded(self.inner.execute_unprepared(sql)).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.pool.bounded(self.inner.query_one_raw(statement)).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.pool.bounded(self.inner.query_all_raw(statement)).await
    }
}
