//! A project's secrets, and its model endpoints with what their callers have spent.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, boolean, text, text_null},
};

use crate::tables::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let secrets = [
            text("project"),
            text("name"),
            text("sealed_value"),
            text("skills"),
            boolean("all_members"),
            text("updated_by"),
            big_integer("updated_at"),
        ];
        manager
            .create_table(table("secrets", &["project", "name"], secrets))
            .await?;
        let endpoints = [
            text("project"),
            text("id"),
            text("url"),
            text_null("sealed_credential"),
            text_null("credential_header"),
            text("health_path"),
            text("allowed_paths"),
            big_integer("requests_per_minute"),
            big_integer("full_at_micros"),
            text("updated_by"),
            big_integer("updated_at"),
        ];
        manager
            .create_table(table("endpoints", &["project", "id"], endpoints))
            .await
    }
}
