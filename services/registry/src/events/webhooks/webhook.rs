//! The table.

use std::collections::BTreeSet;

use sea_orm::{UpdateMany, entity::prelude::*};
use skillyard_api::{Notice, NoticeKind, WebhookFormat, WebhookState};
use skillyard_db::{Json, TenantTable, Text, tenant_table};
use skillyard_domain::{Record, Scope, TenantId, UserId};

use crate::events::notice::{Audience, notice};

pub const URL_PURPOSE: &str = "webhook URL";
pub const KEY_PURPOSE: &str = "webhook key";

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "webhooks")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub origin: String,
    pub sealed_url: String,
    pub sealed_key: String,
    pub format: Text<WebhookFormat>,
    pub events: Json<Option<BTreeSet<NoticeKind>>>,
    pub scopes: Json<Option<BTreeSet<Scope>>>,
    pub created_by: Text<UserId>,
    pub created_at: i64,
    /// The sequence up to which nothing is left to send.
    pub delivered_through: i64,
    /// When a replica may next claim it: the end of a lease, or of the wait before a retry.
    pub due_at: i64,
    /// Who is delivering.
    pub lease: Option<String>,
    pub failing_since: Option<i64>,
    pub paused: bool,
    pub last_success_at: Option<i64>,
    pub last_error_at: Option<i64>,
    pub last_error: Option<String>,
}

tenant_table!();

impl Model {
    /// What it is to be told of `record`, if anything.
    pub fn notice(&self, record: &Record) -> Option<Notice> {
        fn admits<T: Ord>(only: &Option<BTreeSet<T>>, value: &T) -> bool {
            only.as_ref().is_none_or(|only| only.contains(value))
        }
        notice(record, Audience::Webhook)
            .filter(|notice| admits(&self.events, &notice.kind))
            .filter(|notice| admits(&self.scopes, &notice.scope))
    }

    pub fn state(&self) -> WebhookState {
        match (self.paused, self.failing_since) {
            (true, _) => WebhookState::Paused,
            (false, Some(_)) => WebhookState::Failing,
            (false, None) => WebhookState::Active,
        }
    }

    /// Sets the given columns of this row, if it still exists.
    pub fn update(&self, columns: ActiveModel) -> UpdateMany<Entity> {
        Entity::update_in(&self.tenant)
            .set(columns)
            .filter(Column::Id.eq(&self.id))
    }
}
