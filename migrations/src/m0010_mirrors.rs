//! Mirrors, and where they got each version.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, big_integer_null, text, text_null},
};

use crate::tables::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mirrors = [
            text("id"),
            text("source"),
            text("origin"),
            text_null("sealed_source"),
            text_null("sealed_credential"),
            text_null("pinned_key"),
            text("rules"),
            text("revision"),
            big_integer("asked"),
            big_integer("answered"),
            big_integer_null("due_at"),
            text_null("lease"),
            big_integer("lease_ends_at"),
            text_null("report"),
            big_integer("created_at"),
        ];
        manager
            .create_table(table("mirrors", &["id"], mirrors))
            .await?;
        let memories = [text("mirror"), big_integer("format"), text("memory")];
        manager
            .create_table(table("mirror_memories", &["mirror"], memories))
            .await?;
        let mut versions = Table::alter();
        versions.table("versions").add_column(text_null("mirrored"));
        manager.alter_table(versions).await
    }
}
