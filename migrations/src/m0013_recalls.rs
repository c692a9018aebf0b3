//! Recalled content.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, boolean, text},
};

use crate::tables::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text("version_id"),
            text("reach"),
            text("places"),
            text("name"),
            text("reason"),
            boolean("purged"),
            text("recalled_by"),
            big_integer("recalled_at"),
        ];
        manager
            .create_table(table("recalls", &["version_id", "reach"], columns))
            .await
    }
}
