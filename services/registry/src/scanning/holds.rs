//! Keeping a version from going live until the tenant's scanner has passed it.

use std::collections::HashMap;

use actix_web::http::StatusCode;
use skillyard_api::{SCAN_HOLD, ScanState};
use skillyard_db::{TenantTable, find_in, insert_new};
use skillyard_platform::{ApiError, Transaction};
use skillyard_skill::VersionId;

use super::tables::{scan, scanner};
use crate::error::Result;

/// The versions that a tenant's own scanner has not cleared.
#[derive(Default)]
pub(crate) struct Holds(HashMap<VersionId, ScanState>);

#[derive(Debug, thiserror::Error)]
#[error(
    "this version is held, since the tenant's scanner {state}; an administrator can release it with `skillyard scanner override {id} --reason …`"
)]
struct Held<'a> {
    id: VersionId,
    state: &'a ScanState,
}

impl From<Held<'_>> for ApiError {
    fn from(held: Held<'_>) -> Self {
        Self::new(StatusCode::CONFLICT, SCAN_HOLD, held)
    }
}

impl Holds {
    /// Under the tenant's lock. `ids` have never been live in the ledger's scope. Those that the
    /// scanner has not seen are queued for it, in the write that stores or proposes them.
    pub async fn load(transaction: &Transaction, ids: &[VersionId]) -> Result<Self> {
        let (db, tenant) = (transaction.connection(), transaction.tenant());
        if ids.is_empty() || scanner::Entity::of(tenant).one(db).await?.is_none() {
            return Ok(Self::default());
        }
        insert_new(db, ids.iter().map(|&id| scan::pending(transaction, id))).await?;
        let rows = find_in(db, scan::Entity::of(tenant), scan::Column::VersionId, ids).await?;
        let states = rows.into_iter().map(|row| (*row.version_id, row.state.0));
        let held = states
            .filter(|(_, state)| matches!(state, ScanState::Pending { .. } | ScanState::Failed));
        Ok(Self(held.collect()))
    }

    /// The error says what the version waits for.
    pub fn require_clear(&self, id: VersionId) -> Result<()> {
        match self.0.get(&id) {
            Some(state) => Err(ApiError::from(Held { id, state }).into()),
            None => Ok(()),
        }
    }
}
