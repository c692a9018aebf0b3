//! Tenants that are suspended, and those that were erased.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, big_integer_null, text},
};

use crate::tables::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut tenants = Table::alter();
        tenants
            .table("tenants")
            .add_column(big_integer_null("suspended_at"));
        manager.alter_table(tenants).await?;
        let columns = [
            text("id"),
            big_integer("erased_at"),
            big_integer_null("swept_at"),
        ];
        manager
            .create_table(table("erased_tenants", &["id"], columns))
            .await
    }
}
