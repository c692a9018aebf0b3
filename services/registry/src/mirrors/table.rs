//! The table of mirrors.

use sea_orm::{UpdateMany, entity::prelude::*};
use skillyard_api::{MirrorInfo, MirrorRules, SyncReport};
use skillyard_db::{Json, TenantTable, Text, now, tenant_table};
use skillyard_domain::{MirrorId, ScopeId, TenantId};
use skillyard_signing::Fingerprint;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "mirrors")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Text<MirrorId>,
    /// Without any secret that it was written with.
    pub source: String,
    /// Where it led when it was set. Secrets go nowhere else.
    pub origin: String,
    /// The source as it was written, if that held a secret.
    pub sealed_source: Option<String>,
    pub sealed_credential: Option<String>,
    /// Of another Skillyard, as it was at the last sync.
    pub pinned_key: Option<Text<Fingerprint>>,
    pub rules: Json<MirrorRules>,
    /// Changes whenever the mirror is set.
    pub revision: String,
    /// How many syncs have been asked for.
    pub asked: i64,
    /// How many of those came before the start of the last sync that ended.
    pub answered: i64,
    /// When the schedule next asks.
    pub due_at: Option<i64>,
    /// The sync that may write.
    pub lease: Option<String>,
    /// When another may take its place.
    pub lease_ends_at: i64,
    pub report: Option<Json<SyncReport>>,
    pub created_at: i64,
}

tenant_table!();

impl Model {
    pub fn scope(&self) -> ScopeId {
        ScopeId::Mirror(self.id.0.clone())
    }

    /// Sets the given columns of this row, if it still exists.
    pub fn update(&self, columns: ActiveModel) -> UpdateMany<Entity> {
        Entity::update_in(&self.tenant)
            .set(columns)
            .filter(Column::Id.eq(self.id.as_str()))
    }

    /// The same, if its lease is still the one that this row holds.
    pub fn update_while_held(&self, columns: ActiveModel) -> UpdateMany<Entity> {
        self.update(columns)
            .filter(Column::Lease.eq(self.lease.clone()))
    }

    pub fn info(self) -> MirrorInfo {
        MirrorInfo {
            id: self.id.0,
            source: self.source,
            has_credential: self.sealed_source.is_some() || self.sealed_credential.is_some(),
            pinned_key: self.pinned_key.map(|key| key.0),
            rules: self.rules.0,
            syncing: self.asked > self.answered || self.lease_ends_at > now(),
            next_sync_at: self.due_at,
            last_sync: self.report.map(|report| report.0),
        }
    }
}
