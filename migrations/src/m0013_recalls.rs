//! Recalled content, the names that it left empty, and the erasing of its bytes.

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
            text("drafts"),
            text("name"),
            text("reason"),
            boolean("purged"),
            text("recalled_by"),
            big_integer("recalled_at"),
        ];
        manager
            .create_table(table("recalls", &["version_id", "reach"], columns))
            .await?;
        let columns = [
            text("scope"),
            text("key"),
            big_integer("generation"),
            text("version_id"),
        ];
        manager
            .create_table(table("vacancies", &["scope", "key"], columns))
            .await?;
        let columns = [text("id"), text("digests"), boolean("finished")];
        manager
            .create_table(table("erasures", &["id"], columns))
            .await
    }
}
