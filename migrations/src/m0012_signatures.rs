//! Each tenant's signing key, and the envelope of each activation.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, text},
};

use crate::tables::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [text("sealed_seed"), text("chain")];
        manager
            .create_table(table("activation_keys", &[], columns))
            .await?;
        let key = ["scope", "key", "version_id", "generation"];
        let columns = [
            text("scope"),
            text("key"),
            text("version_id"),
            big_integer("generation"),
            text("signer"),
            text("envelope"),
        ];
        manager
            .create_table(table("signatures", &key, columns))
            .await
    }
}
