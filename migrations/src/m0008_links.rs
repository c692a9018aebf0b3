//! Read-only links, each beside its row of `tokens`.

use sea_orm_migration::{prelude::*, schema::text};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [text("id"), text("secret_hash"), text("scope")];
        manager
            .create_table(table("links", &["id"], columns))
            .await?;
        manager.create_index(index("links", &["secret_hash"])).await
    }
}
