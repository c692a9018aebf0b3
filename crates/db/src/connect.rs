//! Opening the database and bringing its schema up to date.

use std::{path::Path, sync::Arc, time::Duration};

use sea_orm::{
    ConnectOptions, DatabaseConnection, DbErr, RuntimeErr, TransactionTrait,
    sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous},
};

use crate::{Db, Pool, Pools, heads::Heads, schema};

/// A read that cannot get a connection in this time is answered 503.
const READ_WAIT: Duration = Duration::from_secs(5);

/// Writers queue behind bulk pushes, so they wait longer.
const WRITE_WAIT: Duration = Duration::from_secs(60);

/// How long Postgres may take over one statement, unless the operator says otherwise.
const PATIENCE: Duration = Duration::from_secs(30);

pub enum Location<'a> {
    /// A file that no other process writes.
    Sqlite(&'a Path),
    /// A URL, shared with any number of replicas.
    Postgres(&'a str),
}

impl Location<'_> {
    /// The database as it is, for the operator's commands. Nothing is migrated.
    pub async fn connect(&self) -> Result<DatabaseConnection, DbErr> {
        let mut options = options(self, 2, READ_WAIT);
        guard_sessions(&mut options, Duration::ZERO, Duration::ZERO);
        sea_orm::Database::connect(options).await
    }
}

impl Db {
    pub async fn open(location: Location<'_>) -> Result<Self, DbErr> {
        Self::open_with(location, PATIENCE).await
    }

    /// On Postgres, `patience` limits each statement, and each silence within a write.
    pub async fn open_with(location: Location<'_>, patience: Duration) -> Result<Self, DbErr> {
        let (writers, readers) = match location {
            // One writer queues in the pool, in order, where several would poll for the lock.
            Location::Sqlite(_) => (1, 4),
            Location::Postgres(_) => (6, 8),
        };
        let patience = matches!(location, Location::Postgres(_)).then_some(patience);
        let mut reading = options(&location, readers, READ_WAIT);
        let mut writing = options(&location, writers, WRITE_WAIT);
        if let Some(patience) = patience {
            // A snapshot that is held blocks nobody.
            guard_sessions(&mut reading, patience, Duration::ZERO);
            // A replica that is cut off in a write must not keep its tenant's lock.
            guard_sessions(&mut writing, patience, patience);
        }
        let mut probing = reading.clone();
        probing.max_connections(1);
        let reader = Pool::open("reader", reading, patience).await?;
        let probe = match location {
            Location::Sqlite(_) => reader.clone(),
            Location::Postgres(_) => Pool::open("reader", probing, patience).await?,
        };
        let writer = Pool::open("writer", writing, patience).await?;
        let transaction = writer.unbounded().begin().await?;
        schema::migrate(&transaction, None).await?;
        transaction.commit().await?;
        let heads = match location {
            Location::Sqlite(_) => Heads::known(&reader).await?,
            Location::Postgres(_) => Heads::asked(reader.clone()),
        };
        Ok(Self(Arc::new(Pools {
            reader,
            writer,
            probe,
            turns: Default::default(),
            heads,
            commits: tokio::sync::broadcast::Sender::new(1024),
        })))
    }
}

fn options(location: &Location<'_>, size: u32, wait: Duration) -> ConnectOptions {
    let mut options = match *location {
        Location::Postgres(url) => ConnectOptions::new(url),
        Location::Sqlite(path) => {
            let path = path.to_owned();
            let mut options = ConnectOptions::new("sqlite:unnamed");
            options.map_sqlx_sqlite_opts(move |sqlite| {
                sqlite
                    .filename(&path)
                    .create_if_missing(true)
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(SqliteSynchronous::Full)
                    // On macOS a plain fsync stops at the drive's cache.
                    .pragma("fullfsync", "on")
                    // Each size of a batch is another statement, of up to a megabyte, and the
                    // system caches the file's pages too.
                    .statement_cache_capacity(0)
                    .pragma("cache_size", "-512")
            });
            options
        }
    };
    options
        .max_connections(size)
        .acquire_timeout(wait)
        .test_before_acquire_if_idle_for(Duration::from_millis(250))
        .sqlx_logging(false);
    options
}

/// Has Postgres enforce the limits, where zero is none, and refuses a standby: after a failover the
/// name may still lead to one, and its reads would be stale.
fn guard_sessions(options: &mut ConnectOptions, statement: Duration, idle: Duration) {
    let setup = format!(
        "SELECT pg_is_in_recovery(), set_config('statement_timeout', '{}', false), \
         set_config('idle_in_transaction_session_timeout', '{}', false)",
        statement.as_millis(),
        idle.as_millis(),
    );
    options.map_sqlx_postgres_pool_opts(move |pool| {
        let setup = setup.clone();
        pool.after_connect(move |connection, _| {
            let is_standby = sqlx::query_scalar(sqlx::AssertSqlSafe(setup.clone()));
            Box::pin(async move {
                if is_standby.fetch_one(connection).await? {
                    let why = "this Postgres is a standby, and Skillyard needs the primary";
                    return Err(sqlx::Error::Configuration(why.into()));
                }
                Ok(())
            })
        })
    });
}

/// Whether the database could not be reached, as opposed to refusing a statement.
pub fn is_unavailable(error: &DbErr) -> bool {
    match error {
        DbErr::ConnectionAcquire(_) | DbErr::Conn(_) => true,
        DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause)) => {
            match &**cause {
                sqlx::Error::Io(_)
                | sqlx::Error::Tls(_)
                | sqlx::Error::PoolTimedOut
                | sqlx::Error::PoolClosed => true,
                sqlx::Error::Database(refusal) => {
                    refusal.code().is_some_and(|code| may_pass(&code))
                }
                _ => false,
            }
        }
        _ => false,
    }
}

/// Whether an error's code speaks of the database's condition, and not of the statement.
fn may_pass(code: &str) -> bool {
    // A lost connection; a deadlock; a lack of resources; a shutdown or a time-out; a failing disk;
    // a read-only server; a silent transaction; a lock not got in time.
    const POSTGRES: [&str; 8] = ["08", "40", "53", "57", "58", "25006", "25P03", "55P03"];
    // BUSY, IOERR and FULL, in the low byte of an extended code.
    const SQLITE: [u16; 3] = [5, 10, 13];
    match code.len() {
        5 => POSTGRES.iter().any(|start| code.starts_with(start)),
        _ => (code.parse::<u16>()).is_ok_and(|code| SQLITE.contains(&(code & 0xff))),
    }
}
