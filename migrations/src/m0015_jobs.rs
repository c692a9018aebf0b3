//! Providers, jobs, and what projects and agents may spend on them.

use sea_orm_migration::{
    prelude::*,
    schema::{big_integer, big_integer_null, boolean, text, text_null},
};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let providers = [
            text("id"),
            text("kind"),
            text("projects"),
            text("limits"),
            text("settings"),
            text("revision"),
        ];
        let jobs = [
            text("id"),
            text("project"),
            text("provider"),
            text("state"),
            text("spec"),
            text("progress"),
            text_null("skill_key"),
            boolean("private"),
            text("submitted_by"),
            text_null("idempotency_key"),
            big_integer("gpus"),
            big_integer("charged_s"),
            text_null("budget"),
            boolean("cancel_requested"),
            big_integer("fence"),
            big_integer_null("due_at"),
            big_integer("created_at"),
            big_integer_null("ended_at"),
        ];
        let quotas = [text("project"), text("quota"), big_integer("turn")];
        let budgets = [
            text("project"),
            text("provider"),
            text("holder"),
            text("id"),
            text("allowance"),
        ];
        for table in [
            table("providers", &["id"], providers),
            table("jobs", &["id"], jobs),
            table("job_quotas", &["project"], quotas),
            table("job_budgets", &["project", "provider", "holder"], budgets),
        ] {
            manager.create_table(table).await?;
        }
        // Brokers look for work across tenants, and must not read the jobs that are over.
        let due = Index::create()
            .table("jobs")
            .name("jobs_by_due_at")
            .col("due_at")
            .col("tenant")
            .take();
        for index in [
            index("jobs", &["project", "id"]),
            index("jobs", &["state", "project"]),
            index("jobs", &["project", "ended_at"]),
            index("jobs", &["budget"]),
            index("jobs", &["project", "submitted_by", "idempotency_key"])
                .unique()
                .take(),
            due,
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}
