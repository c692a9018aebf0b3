//! What machines hold, and what other clients last fetched.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, text, text_null},
};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text("owner"),
            text("channel"),
            text("id"),
            text("subject"),
            text_null("host"),
            text("folders"),
            big_integer("seen_at"),
        ];
        let key = ["owner", "channel", "id", "subject"];
        manager
            .create_table(table("holders", &key, columns))
            .await?;
        let by_age = index("holders", &["owner", "channel", "seen_at"]);
        manager.create_index(by_age).await
    }
}
