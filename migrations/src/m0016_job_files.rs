//! The index of jobs' files, the logs of jobs that have not ended, and which host has a local job.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, big_integer_null, blob, boolean, text, text_null},
};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text("id"),
            text("project"),
            text("owner"),
            text("kind"),
            text("name"),
            boolean("executable"),
            text("object"),
            big_integer("size"),
            text_null("sha256"),
            big_integer("expires_at"),
        ];
        manager
            .create_table(table("job_files", &["id"], columns))
            .await?;
        for column in ["owner", "object"] {
            manager.create_index(index("job_files", &[column])).await?;
        }
        let columns = [
            text("job"),
            big_integer("starts_at"),
            big_integer("ends_at"),
            big_integer_null("read_to"),
            text("project"),
            blob("bytes"),
        ];
        manager
            .create_table(table("job_log_pieces", &["job", "starts_at"], columns))
            .await?;
        let columns = [
            text("job"),
            text_null("host"),
            text("boot"),
            big_integer("claimed_at"),
            boolean("stopped"),
            boolean("cleaned"),
        ];
        manager
            .create_table(table("local_claims", &["job"], columns))
            .await
    }
}
