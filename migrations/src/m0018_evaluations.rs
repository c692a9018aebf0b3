//! Runs of evaluations, and what agents report of real use.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, boolean, text, text_null},
};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let runs = [
            text("id"),
            text("scope"),
            text("name"),
            text("project"),
            text("live_version_id"),
            text_null("proposed_version_id"),
            text_null("tokens"),
            text("trials"),
            boolean("finished"),
            text("asked_by"),
            text("asker_kind"),
            big_integer("created_at"),
        ];
        let counts = [
            text("scope"),
            text("key"),
            text("version_id"),
            big_integer("number"),
            big_integer("successes"),
            big_integer("failures"),
        ];
        let failures = [
            text("scope"),
            text("key"),
            text("version_id"),
            text("id"),
            text("note"),
            text("reporter"),
            text("reporter_kind"),
            big_integer("created_at"),
        ];
        let reporters = [
            text("reporter"),
            big_integer("minute"),
            big_integer("reports"),
        ];
        for table in [
            table("evaluation_runs", &["id"], runs),
            table("outcome_counts", &["scope", "key", "version_id"], counts),
            table(
                "outcome_failures",
                &["scope", "key", "version_id", "id"],
                failures,
            ),
            table("outcome_reporters", &["reporter"], reporters),
        ] {
            manager.create_table(table).await?;
        }
        manager
            .create_index(index("evaluation_runs", &["proposed_version_id"]))
            .await?;
        // The brokers look for unfinished runs across tenants.
        let unfinished = Index::create()
            .table("evaluation_runs")
            .name("evaluation_runs_by_finished")
            .col("finished")
            .take();
        manager.create_index(unfinished).await
    }
}
