//! Mirrors, and where they got each version.

use sea_orm_migration::{prelude::*, schema::text_null};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut versions = Table::alter();
        versions.table("versions").add_column(text_null("mirrored"));
        manager.alter_table(versions).await
    }
}
