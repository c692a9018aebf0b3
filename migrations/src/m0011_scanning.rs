//! Waived findings, each tenant's own scanner, and its verdicts.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, big_integer_null, text},
};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let waivers = [
            text("finding"),
            text("reason"),
            text("waived_by"),
            big_integer("created_at"),
        ];
        let scanners = [
            text("id"),
            text("origin"),
            text("sealed_url"),
            text("sealed_key"),
            text("created_by"),
        ];
        let scans = [
            text("version_id"),
            text("state"),
            text("findings"),
            big_integer("created_at"),
            big_integer_null("due_at"),
        ];
        for table in [
            table("waivers", &["finding"], waivers),
            table("scanners", &[], scanners),
            table("scans", &["version_id"], scans),
        ] {
            manager.create_table(table).await?;
        }
        manager.create_index(index("scans", &["due_at"])).await
    }
}
