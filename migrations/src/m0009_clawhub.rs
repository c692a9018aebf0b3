//! The files that ClawHub's client uploads before it publishes.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, blob, boolean, text},
};

use crate::tables::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        // The bytes come last, so that SQLite reads the other columns without them.
        let columns = [
            text("id"),
            text("uploader"),
            text("scope"),
            big_integer("size"),
            boolean("spent"),
            big_integer("expires_at"),
            blob("bytes"),
        ];
        manager
            .create_table(table("clawhub_uploads", &["id"], columns))
            .await
    }
}
