//! The schema: bringing it up to date, and what its tables are.

use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseTransaction, DbBackend, DbErr, Statement,
};
use sea_orm_migration::MigratorTrait;
use skillyard_migrations::Migrator;

/// Any constant that other users of the same database are unlikely to pick.
const MIGRATION_LOCK: i64 = 0x736b_696c_6c79_6172;

/// The migrator's own table.
pub const STEPS_TABLE: &str = "seaql_migrations";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    pub columns: Vec<(String, Kind)>,
}

/// The types of column that mean the same on both databases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Integer,
    Boolean,
    Bytes,
}

/// The names of this release's steps, in order.
pub fn steps() -> Vec<String> {
    let steps = Migrator::migrations().into_iter();
    steps.map(|step| step.name().to_owned()).collect()
}

/// The steps that the database has taken, in order. It changes nothing, and refuses a newer schema.
pub async fn taken(db: &DatabaseTransaction) -> Result<Vec<String>, DbErr> {
    let manager = sea_orm_migration::SchemaManager::new(db);
    if !manager.has_table(STEPS_TABLE).await? {
        return Ok(Vec::new());
    }
    let mut taken = Vec::new();
    let versions = format!("SELECT version FROM {STEPS_TABLE}");
    let versions = Statement::from_string(db.get_database_backend(), versions);
    for row in db.query_all_raw(versions).await? {
        taken.push(row.try_get_by_index::<String>(0)?);
    }
    taken.sort();
    let known = steps();
    match taken.iter().find(|step| !known.contains(step)) {
        None => Ok(taken),
        Some(step) => Err(DbErr::Migration(format!(
            "the database's schema is newer than this program, which does not know the step \
             {step}; run the newer release, or restore an earlier backup into an empty database"
        ))),
    }
}

/// Keeps others from changing the schema until the transaction ends. SQLite has one writer anyway.
pub async fn lock(transaction: &DatabaseTransaction) -> Result<(), DbErr> {
    if transaction.get_database_backend() == DbBackend::Postgres {
        // The migrator takes no lock of its own, and replicas start together. Both the wait and a
        // step may rightly take long.
        let lock = format!(
            "SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
        );
        transaction.execute_unprepared(&lock).await?;
    }
    Ok(())
}

/// Takes the steps that are left, or only so many of them, and gives their names.
pub async fn migrate(
    transaction: &DatabaseTransaction,
    at_most: Option<usize>,
) -> Result<Vec<String>, DbErr> {
    lock(transaction).await?;
    let (taken, mut left) = (taken(transaction).await?, steps());
    left.retain(|step| !taken.contains(step));
    left.truncate(at_most.unwrap_or(usize::MAX));
    if !left.is_empty() {
        Migrator::up(transaction, Some(left.len() as u32)).await?;
    }
    Ok(left)
}

/// The tables that the first `steps` make. They are read from a scratch database that has taken
/// just those, so no list can fall behind, and no other program's table is ever taken for ours.
pub async fn tables(steps: usize) -> Result<Vec<Table>, DbErr> {
    if steps == 0 {
        return Ok(Vec::new());
    }
    let mut options = ConnectOptions::new("sqlite::memory:");
    options.sqlx_logging(false);
    let scratch = Database::connect(options).await?;
    Migrator::up(&scratch, Some(steps as u32)).await?;
    let columns = format!(
        "SELECT t.name, c.name, lower(c.type) FROM sqlite_schema t, pragma_table_info(t.name) c \
         WHERE t.type = 'table' AND t.name <> '{STEPS_TABLE}' ORDER BY t.name, c.cid"
    );
    let columns = Statement::from_string(DbBackend::Sqlite, columns);
    let mut tables: Vec<Table> = Vec::new();
    for row in scratch.query_all_raw(columns).await? {
        let (name, column, kind): (String, String, String) = row.try_get_many_by_index()?;
        let kind = match kind.as_str() {
            "text" => Kind::Text,
            "bigint" | "integer" => Kind::Integer,
            "boolean" => Kind::Boolean,
            "blob" => Kind::Bytes,
            other => {
                let message = format!("{name}.{column} is a {other}, which no backup can hold");
                return Err(DbErr::Type(message));
            }
        };
        match tables.last_mut() {
            Some(table) if table.name == name => table.columns.push((column, kind)),
            _ => tables.push(Table {
                name,
                columns: vec![(column, kind)],
            }),
        }
    }
    scratch.close().await?;
    Ok(tables)
}
