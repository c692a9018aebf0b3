//! Care of the data: what `skillyard admin` does to a database and its blob store.

mod backup;
mod epoch;
mod fetch;
mod file;
mod gc;
mod objects;
mod restore;
mod rows;
mod verify;

use anyhow::{Result, ensure};
pub use backup::backup;
pub use file::{Header, Totals, inspect};
pub use gc::{Collected, gc};
pub use restore::{Terms, restore};
use sea_orm::{DatabaseConnection, DatabaseTransaction, TransactionTrait};
use skillyard_db::{schema, snapshot_options, write_options};
pub use verify::{Findings, verify};

/// Brings the schema up to date, and gives the steps that this took.
pub async fn migrate(db: &DatabaseConnection) -> Result<Vec<String>> {
    let transaction = db.begin_with_options(write_options()).await?;
    let steps = schema::migrate(&transaction, None).await?;
    transaction.commit().await?;
    Ok(steps)
}

async fn snapshot(db: &DatabaseConnection) -> Result<DatabaseTransaction> {
    let options = snapshot_options(db.get_database_backend());
    Ok(db.begin_with_options(options).await?)
}

async fn require_current_schema(db: &DatabaseTransaction) -> Result<()> {
    ensure!(
        schema::taken(db).await? == schema::steps(),
        "the database's schema is older than this program; use the server's own release, or run `skillyard admin migrate`"
    );
    Ok(())
}
