//! Closing and grouping a mirror's proposals, and emptying its scope.

use sea_orm::{ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter};
use skillyard_api::Terms;
use skillyard_db::{
    DbErr, TenantTable,
    entities::{pointer, proposal},
};
use skillyard_domain::{ProposalState, ScopeId, TenantId, TokenKind};
use skillyard_platform::Transaction;

use crate::{
    Registry,
    checks::Vetted,
    error::Result,
    ledger::{Intent, Ledger, Request, Ruling},
};

fn open_in(tenant: &TenantId, scope: &ScopeId) -> Condition {
    Condition::all()
        .add(proposal::Column::Tenant.eq(tenant.as_str()))
        .add(proposal::Column::State.eq(ProposalState::Open.as_str()))
        .add(proposal::Column::Scope.eq(scope.to_string()))
}

fn waiting_in(tenant: &TenantId, scope: &ScopeId) -> Condition {
    open_in(tenant, scope).add(proposal::Column::AuthorKind.eq(TokenKind::Mirror.as_str()))
}

/// The open proposals that syncs made.
pub async fn waiting(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    scope: &ScopeId,
) -> Result<Vec<proposal::Model>, DbErr> {
    proposal::Entity::find()
        .filter(waiting_in(tenant, scope))
        .all(db)
        .await
}

/// Takes those of earlier syncs into a push that this transaction has opened.
pub async fn regroup(write: &Transaction, scope: &ScopeId, push_id: &str) -> Result<(), DbErr> {
    let update = proposal::Entity::update_many()
        .col_expr(proposal::Column::PushId, push_id.into())
        .filter(waiting_in(write.tenant(), scope));
    update.exec(write.connection()).await.map(drop)
}

pub async fn withdraw(
    registry: &Registry,
    write: &mut Transaction,
    scope: &ScopeId,
    rows: Vec<proposal::Model>,
) -> Result<()> {
    let requests = rows
        .into_iter()
        .map(|row| closing(row, ProposalState::Withdrawn));
    carry_out(registry, write, scope, requests.collect()).await
}

/// Leaves nothing open and nothing live.
pub async fn empty(registry: &Registry, write: &mut Transaction, scope: &ScopeId) -> Result<()> {
    let (db, tenant) = (write.connection(), write.tenant());
    let open = proposal::Entity::find()
        .filter(open_in(tenant, scope))
        .all(db)
        .await?;
    let live = pointer::Entity::of(tenant)
        .filter(pointer::Column::Scope.eq(scope.to_string()))
        .filter(pointer::Column::VersionId.is_not_null());
    let deletions = live.all(db).await?.into_iter().map(|row| Request {
        name: row.name.0,
        intent: Intent::Change(Vetted::delete()),
        terms: Terms::default(),
    });
    let closings = open
        .into_iter()
        .map(|row| closing(row, ProposalState::Superseded));
    carry_out(registry, write, scope, closings.chain(deletions).collect()).await
}

fn closing(row: proposal::Model, state: ProposalState) -> Request {
    Request {
        name: row.name.0,
        intent: Intent::Decide {
            proposal_id: row.id,
            ruling: Ruling::Close(state),
        },
        terms: Terms::default(),
    }
}

async fn carry_out(
    registry: &Registry,
    write: &mut Transaction,
    scope: &ScopeId,
    requests: Vec<Request>,
) -> Result<()> {
    let mut ledger = Ledger::open(write, scope, &requests).await?;
    for request in &requests {
        ledger.apply(request)?;
    }
    ledger.save(registry, 0, &mut []).await
}
