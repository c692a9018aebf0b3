//! Uses by day, and a quick way to a scope's drafts.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, text},
};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text("scope"),
            text("key"),
            big_integer("slot"),
            big_integer("day"),
            big_integer("loads"),
            big_integer("installs"),
        ];
        manager
            .create_table(table("daily_uses", &["scope", "key", "slot"], columns))
            .await?;
        manager
            .create_index(index("versions", &["scope", "last_active", "created_at"]))
            .await
    }
}
