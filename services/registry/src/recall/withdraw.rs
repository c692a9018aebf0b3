//! Making a recall: its rows, its events, and the moves that go with it.

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{RecallMove, State, Terms};
use skillyard_db::{
    DbErr, Json, TenantTable, Text, Write,
    entities::{pointer, recall, version},
    upsert,
};
use skillyard_domain::{Event, ItemName, RecallState, ScopeId};
use skillyard_platform::{Caller, Transaction};
use skillyard_skill::VersionId;

use super::{fallback::Fallbacks, reach::Reach};
use crate::{
    Registry,
    error::Result,
    ledger::{Intent, Ledger, Request},
};

pub(super) struct Withdrawal<'a> {
    pub reach: &'a Reach,
    pub name: &'a ItemName,
    pub ids: &'a [VersionId],
    pub reason: &'a str,
    pub state: RecallState,
}

impl Registry {
    pub(super) async fn withdraw(
        &self,
        caller: &Caller,
        transaction: &mut Transaction,
        withdrawal: &Withdrawal<'_>,
    ) -> Result<Vec<RecallMove>> {
        // Every row first, so that no name goes back from one of these versions to another.
        let mut versions = Vec::new();
        for &id in withdrawal.ids {
            versions.extend(record(transaction, withdrawal, id).await?);
        }
        let (mut fallbacks, mut moves) = (Fallbacks::new(self, caller), Vec::new());
        for version in versions {
            let pointer = pointer_at(transaction, &version.scope, &version.key).await?;
            let (name, scope) = (&*pointer.name, &*pointer.scope);
            announce(
                transaction,
                name,
                &version,
                withdrawal.state,
                withdrawal.reason,
            );
            let fallback = if pointer.version_id == Some(version.version_id) {
                fallbacks.of(transaction, &pointer).await?
            } else {
                None
            };
            let request = [Request {
                name: name.clone(),
                intent: Intent::Recall {
                    version_id: *version.version_id,
                    fallback,
                },
                terms: Terms::default(),
            }];
            let mut ledger = Ledger::open(transaction, scope, &request).await?;
            let outcome = ledger.apply(&request[0])?;
            ledger.save(self, 0, &mut []).await?;
            moves.extend(outcome.changed.then(|| RecallMove {
                place: format!("{scope}/{name}"),
                number: outcome.number.filter(|_| outcome.state == State::Active),
            }));
        }
        Ok(moves)
    }
}

/// Writes the recall where it is news, and returns the versions there.
async fn record(
    transaction: &mut Transaction,
    withdrawal: &Withdrawal<'_>,
    id: VersionId,
) -> Result<Vec<version::Model>> {
    let (db, tenant) = (transaction.connection(), transaction.tenant().clone());
    let versions = withdrawal.reach.versions(db, &tenant, id).await?;
    let standing = recalls_of(transaction, id).await?;
    let (purged, mut covered) = (withdrawal.state == RecallState::Purged, Vec::new());
    for reach in &withdrawal.reach.0 {
        let says_as_much = |old: &recall::Model| {
            *old.reach == *reach && (old.purged || (!purged && old.reason == withdrawal.reason))
        };
        if standing.iter().any(says_as_much) {
            continue;
        }
        let within = (versions.iter()).filter(|row| recall::reaches(reach, &row.scope));
        let (released, drafts): (Vec<_>, Vec<_>) =
            within.clone().partition(|row| row.last_active.is_some());
        let place = |row: &version::Model| (row.scope.0.clone(), row.key.clone());
        let sent = drafts.into_iter().flat_map(|row| {
            let senders = row.senders.iter().cloned();
            senders.map(|sender| (row.scope.0.clone(), row.key.clone(), sender))
        });
        let row = recall::Model {
            tenant: Text(tenant.clone()),
            version_id: Text(id),
            reach: Text(reach.clone()),
            places: Json(released.into_iter().map(place).collect()),
            drafts: Json(sent.collect()),
            name: Text(withdrawal.name.clone()),
            reason: withdrawal.reason.to_owned(),
            purged,
            recalled_by: Text(transaction.actor.user.id.clone()),
            recalled_at: transaction.at(),
        };
        transaction.append(changed(&row, withdrawal.state));
        upsert(transaction.connection(), [row]).await?;
        covered.extend(within.cloned());
    }
    Ok(covered)
}

pub(super) async fn recalls_of(write: &Write, id: VersionId) -> Result<Vec<recall::Model>, DbErr> {
    recall::Entity::of(write.tenant())
        .filter(recall::Column::VersionId.eq(id.to_string()))
        .all(write.connection())
        .await
}

/// Every name that has a version has one.
pub(super) async fn pointer_at(
    write: &Write,
    scope: &ScopeId,
    key: &str,
) -> Result<pointer::Model, DbErr> {
    pointer::Entity::of(write.tenant())
        .filter(pointer::Column::Scope.eq(scope.to_string()))
        .filter(pointer::Column::Key.eq(key))
        .one(write.connection())
        .await?
        .ok_or_else(|| DbErr::RecordNotFound(format!("pointer {scope}/{key}")))
}

pub(super) fn changed(recall: &recall::Model, state: RecallState) -> Event {
    Event::RecallChanged {
        reach: recall.reach.0.clone(),
        name: recall.name.0.clone(),
        version_id: *recall.version_id,
        state,
        reason: recall.reason.clone(),
    }
}

/// Tells those who follow this name, who may hold the version whether or not it is live.
pub(super) fn announce(
    write: &mut Write,
    name: &ItemName,
    version: &version::Model,
    state: RecallState,
    reason: &str,
) {
    write.append(Event::VersionRecallChanged {
        scope: version.scope.0.clone(),
        name: name.clone(),
        version_id: *version.version_id,
        state,
        reason: reason.to_owned(),
        draft_of: (version.last_active.is_none()).then(|| version.senders.0.clone()),
    });
}
