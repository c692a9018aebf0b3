//! Signing each activation as it is made. A read hands out only what was signed then, so whoever
//! can write to the database, but lacks the secret key, can make nothing installable.

mod keyring;
mod keys;
mod serve;
mod tables;

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder, Select};
pub(crate) use serve::Signer;
use skillyard_db::{TenantTable, insert_new, upsert};
use skillyard_domain::{Cause, Move, ScopeId, TenantId};
use skillyard_platform::Transaction;
use skillyard_signing::{Envelope, Statement};
use tables::signature;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Registry, error::Result};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(keys::show_signing_key)
        .service(keys::rotate_signing_key);
}

impl Registry {
    /// Signs the moves that make a version live, in the transaction that makes them.
    pub(crate) async fn sign_activations(
        &self,
        transaction: &mut Transaction,
        moves: &[Move],
    ) -> Result<()> {
        let (db, tenant) = (transaction.connection(), transaction.tenant());
        let activations: Vec<_> = moves.iter().filter_map(|it| Some((it, it.to?))).collect();
        if activations.is_empty() {
            return Ok(());
        }
        let keyring = self.keyring(db, tenant).await?;
        let (mut made, mut carried) = (Vec::with_capacity(activations.len()), Vec::new());
        for (moved, version_id) in activations {
            made.push(Statement {
                tenant: tenant.clone(),
                scope: moved.scope.clone(),
                name: moved.name.clone(),
                version_id,
                epoch: keyring.epoch,
                generation: moved.generation,
                approver: Some(transaction.actor.user.id.clone()),
                at: Some(transaction.at()),
            });
            // A rename takes the history along, and a pin may ask for any of it by the new name.
            if let (Cause::Renamed, Some(former)) = (moved.cause, &moved.other_name) {
                let rows = rows_of(tenant, &moved.scope);
                let rows = rows.filter(signature::Column::Key.eq(former.key()));
                let history = keyring.vouched(rows.all(db).await?).await?;
                carried.extend(history.into_iter().map(|statement| Statement {
                    name: moved.name.clone(),
                    ..statement
                }));
            }
        }
        if !carried.is_empty() {
            insert_new(db, keyring.sign(carried).await?).await?;
        }
        Ok(upsert(db, keyring.sign(made).await?).await?)
    }
}

/// Of every activation in a scope, by name and then oldest first.
pub(crate) async fn envelopes_of(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    scope: &ScopeId,
) -> Result<Vec<Envelope>> {
    let rows = rows_of(tenant, scope).all(db).await?;
    Ok(rows.into_iter().map(|row| row.envelope.0).collect())
}

fn rows_of(tenant: &TenantId, scope: &ScopeId) -> Select<signature::Entity> {
    signature::Entity::of(tenant)
        .filter(signature::Column::Scope.eq(scope.to_string()))
        .order_by_asc(signature::Column::Key)
        .order_by_asc(signature::Column::Generation)
}
