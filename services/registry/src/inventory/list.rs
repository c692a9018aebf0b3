//! Reading the inventory, as far as the caller may.

use std::sync::Arc;

use actix_web::{
    get,
    web::{Data, Json, Query},
};
use sea_orm::{ColumnTrait, Iterable, PaginatorTrait, PrimaryKeyToColumn, QueryFilter, QueryOrder};
use skillyard_api::{CopyState, HeldCopy, InventoryFilter, InventoryHolder, InventoryList};
use skillyard_catalog::Recalls;
use skillyard_domain::{ItemName, Role, VersionRef, policy::Action};
use skillyard_platform::{ApiError, Authorized, Page, rights::SignedIn};

use super::{
    shelves::Shelves,
    table::{self, Column, Holding, Model, PrimaryKey},
};
use crate::{Registry, error::Result};

const DEFAULT_PAGE: u32 = 150;
const MAX_PAGE: u32 = 500;
const ROWS_PER_QUERY: u64 = 250;

/// List who holds which version: your own machines and clients, and all that hold skills of the
/// scopes that you administer.
#[utoipa::path(tag = "inventory", params(InventoryFilter, Page), responses((status = 200, body = InventoryList)))]
#[get("/api/v1/inventory")]
pub(super) async fn list_inventory(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    filter: Query<InventoryFilter>,
    page: Query<Page>,
) -> Result<Json<InventoryList>> {
    if matches!(filter.version, Some(VersionRef::Tag(_))) {
        return Err(ApiError::bad_request("name a version by its number or its id").into());
    }
    let user = &proof.actor.user;
    let mut reader = Reader {
        proof: &proof,
        filter: &filter,
        key: filter.name.as_ref().map(ItemName::key),
        oversees: !proof.actor.is_agent()
            && (user.admin || user.roles.values().any(|role| *role == Role::Admin)),
        recalls: proof.recalls().await?,
        shelves: Shelves::new(&registry, &proof),
    };
    let mut select = table::current(proof.tenant());
    if !reader.oversees {
        select = select.filter(Column::Owner.eq(user.id.as_str()));
    }
    if let Some(key) = &reader.key {
        // Only spares reading rows; each holding is compared again.
        select = select.filter(Column::Folders.contains(format!("\"{key}\"")));
    }
    let select = PrimaryKey::iter().fold(select, |it, key| it.order_by_asc(key.into_column()));

    // An offset counts what is shown and not rows, which would tell of the hidden ones.
    let page = page.sized(DEFAULT_PAGE, MAX_PAGE);
    let (mut to_skip, mut found) = (page.offset(), Vec::new());
    let mut batches = select.paginate(proof.reader(), ROWS_PER_QUERY);
    while (found.len() as u64) < page.rows_to_fetch()
        && let Some(rows) = batches.fetch_and_next().await?
    {
        for row in rows {
            match reader.holder(row).await? {
                Some(_) if to_skip > 0 => to_skip -= 1,
                holder => found.extend(holder),
            }
        }
    }
    let (holders, next_offset) = page.of_fetched(found);
    Ok(Json(InventoryList {
        holders,
        next_offset,
    }))
}

struct Reader<'a> {
    proof: &'a Authorized<SignedIn>,
    filter: &'a InventoryFilter,
    key: Option<String>,
    /// Whether anyone else's rows may be theirs to see.
    oversees: bool,
    recalls: Arc<Recalls>,
    shelves: Shelves<'a>,
}

impl Reader<'_> {
    /// None if it holds nothing that is asked for and may be shown.
    async fn holder(&mut self, row: Model) -> Result<Option<InventoryHolder>> {
        let is_own = *row.owner == *self.proof.user();
        let mut skills = Vec::new();
        for folder in row.folders.iter() {
            for held in &folder.skills {
                if self.is_asked_for(held)
                    && self.proof.actor.bounds.admits_skill(&held.key)
                    && (is_own || (self.oversees && self.proof.may(Action::Oversee(&held.scope))))
                {
                    skills.extend(self.copy(held, folder.label.as_ref()).await?);
                }
            }
        }
        Ok((!skills.is_empty()).then_some(InventoryHolder {
            user: row.owner.0,
            channel: row.channel.0,
            id: row.id,
            host: row.host,
            seen_at: row.seen_at,
            skills,
        }))
    }

    fn is_asked_for(&self, held: &Holding) -> bool {
        let filter = self.filter;
        self.key.as_ref().is_none_or(|key| *key == held.key)
            && (filter.scope.as_ref()).is_none_or(|scope| *scope == held.scope.name())
            && (!filter.unreached || self.recalls.get(&held.scope, held.version_id).is_some())
            && filter.version.as_ref().is_none_or(|version| {
                *version == VersionRef::Number(held.number)
                    || *version == VersionRef::Id(held.version_id)
            })
    }

    async fn copy(&mut self, held: &Holding, folder: Option<&String>) -> Result<Option<HeldCopy>> {
        let Some(shelf) = self.shelves.get(&held.scope).await? else {
            return Ok(None);
        };
        let live = shelf.get(&held.key).map(|(_, live)| live);
        let recall = self.recalls.get(&held.scope, held.version_id);
        Ok(Some(HeldCopy {
            name: live.map_or_else(|| held.key.clone(), |live| live.name.to_string()),
            scope: held.scope.name(),
            number: held.number,
            version_id: held.version_id,
            folder: folder.cloned(),
            state: match (recall, live) {
                (Some(_), _) => CopyState::Recalled,
                (None, None) => CopyState::Withdrawn,
                (None, Some(live)) if live.content.id == held.version_id => CopyState::Live,
                (None, Some(_)) => CopyState::Behind,
            },
            reason: recall.map(|recall| recall.reason.clone()),
        }))
    }
}
