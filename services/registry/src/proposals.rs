//! Who sees a proposal, who may decide it, and deciding many at once.

use std::collections::{BTreeMap, HashSet};

use sea_orm::{ColumnTrait, Condition, QueryFilter, Select};
use skillyard_api::{Decision, Proposal, Ruling, Terms};
use skillyard_db::{
    TenantTable, Text,
    entities::{comment, proposal},
    find_in, insert_new, new_id,
};
use skillyard_domain::{Actor, Event, ProposalState, RowId, ScopeId, TokenKind, policy::Action};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Transaction,
    rights::{SignedIn, require},
};

use crate::{
    Registry,
    error::{Error, Result},
    ledger::{self, Intent, Ledger, Request},
};

const MAX_COMMENT_CHARS: usize = 10_000;

/// Like a draft, a proposal is seen by its author, while they can read its scope, and by that
/// scope's administrators.
pub(crate) fn visible(proof: &Authorized<SignedIn>) -> Select<proposal::Entity> {
    let mut all = proposal::Entity::of(proof.tenant());
    if let Some(keys) = &proof.actor.bounds.skills {
        all = all.filter(proposal::Column::Key.is_in(keys));
    }
    if proof.may(Action::Oversee(&ScopeId::Org)) {
        return all;
    }
    let scopes = proof
        .access()
        .shared_scopes()
        .chain([ScopeId::Personal(proof.user().clone())]);
    let (overseen, read): (Vec<_>, Vec<_>) = scopes
        .filter(|scope| proof.may(Action::Read(scope)))
        .partition(|scope| proof.may(Action::Oversee(scope)));
    let within =
        |scopes: Vec<ScopeId>| proposal::Column::Scope.is_in(scopes.iter().map(ScopeId::to_string));
    let own = Condition::all()
        .add(within(read))
        .add(proposal::Column::Author.eq(proof.user().as_str()));
    all.filter(Condition::any().add(within(overseen)).add(own))
}

pub(crate) async fn find(proof: &Authorized<SignedIn>, id: &RowId) -> Result<proposal::Model> {
    let row = visible(proof)
        .filter(proposal::Column::Id.eq(id.as_str()))
        .one(proof.reader())
        .await?;
    Ok(row.ok_or_else(|| ApiError::no_such("proposal", id))?)
}

/// The proposals that `ids` name. The id of a push names those of it that are open.
pub(crate) async fn find_named(
    proof: &Authorized<SignedIn>,
    ids: &[RowId],
) -> Result<Vec<proposal::Model>> {
    let mut rows = find_in(proof.reader(), visible(proof), proposal::Column::Id, ids).await?;
    let mut found: HashSet<_> = rows.iter().map(|row| row.id.clone()).collect();
    let pushes: Vec<_> = ids
        .iter()
        .filter(|id| !found.contains(id.as_str()))
        .collect();
    let members = find_in(
        proof.reader(),
        visible(proof),
        proposal::Column::PushId,
        &pushes,
    )
    .await?;
    for push in pushes {
        let mut own = members
            .iter()
            .filter(|row| row.push_id == push.as_str())
            .peekable();
        let first = *own
            .peek()
            .ok_or_else(|| ApiError::no_such("proposal", push))?;
        let open: Vec<_> = own
            .filter(|row| *row.state == ProposalState::Open)
            .collect();
        if open.is_empty() {
            return Err(Error::Closed(first.name.0.clone()));
        }
        rows.extend(
            open.into_iter()
                .filter(|row| found.insert(row.id.clone()))
                .cloned(),
        );
    }
    rows.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(rows)
}

/// Asked before any work is done for a ruling, and again under the lock.
pub(crate) fn require_ruling(
    actor: &Actor,
    row: &proposal::Model,
    ruling: Ruling,
) -> ApiResult<()> {
    let scope = &*row.scope;
    let by_agent = *row.author_kind == TokenKind::Agent;
    let is_theirs = *row.author == actor.user.id;
    match ruling {
        Ruling::Approve | Ruling::Reject => require(actor, Action::Administer(scope), scope),
        Ruling::Withdraw if is_theirs && (by_agent || !actor.is_agent()) => {
            require(actor, Action::Contribute(scope), scope)
        }
        Ruling::Withdraw => Err(ApiError::forbidden("only its author withdraws a proposal")),
        Ruling::Confirm if is_theirs && !by_agent => {
            require(actor, Action::Contribute(scope), scope)?;
            require(actor, Action::Confirm, scope)
        }
        Ruling::Confirm => Err(ApiError::forbidden(
            "a person confirms only what their own login proposed",
        )),
    }
}

impl Registry {
    /// All of them or none, in one transaction.
    pub(crate) async fn decide(
        &self,
        proof: &Authorized<SignedIn>,
        rows: Vec<proposal::Model>,
        ruling: Ruling,
        comment: Option<&str>,
    ) -> Result<Vec<Decision>> {
        let comment = comment.map(checked_comment).transpose()?;
        for row in &rows {
            require_ruling(&proof.actor, row, ruling)?;
            if *row.state != ProposalState::Open {
                return Err(Error::Closed(row.name.0.clone()));
            }
        }
        let mut by_scope: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (row, ruling) in rows.iter().zip(self.rulings(proof, &rows, ruling).await?) {
            let intent = Intent::Decide {
                proposal_id: row.id.clone(),
                ruling,
            };
            let request = Request {
                name: row.name.0.clone(),
                intent,
                terms: Terms::default(),
            };
            by_scope
                .entry(&*row.scope)
                .or_default()
                .push((request, row));
        }

        let mut transaction = proof.write().await?;
        let mut decisions = Vec::with_capacity(rows.len());
        for (scope, pairs) in by_scope {
            let (requests, rows): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let mut ledger = Ledger::open(&mut transaction, scope, &requests).await?;
            for (request, row) in requests.iter().zip(rows) {
                let outcome = ledger.apply(request)?;
                decisions.push(Decision {
                    proposal: describe(ledger.proposal(&row.name, &row.id).unwrap_or(row).clone()),
                    outcome: matches!(ruling, Ruling::Approve | Ruling::Confirm).then_some(outcome),
                });
            }
            ledger.save(self, 0, &mut []).await?;
        }
        if let Some(text) = comment {
            add_comments(&mut transaction, &rows, text).await?;
        }
        transaction.commit().await?;
        Ok(decisions)
    }

    async fn rulings(
        &self,
        proof: &Authorized<SignedIn>,
        rows: &[proposal::Model],
        ruling: Ruling,
    ) -> Result<Vec<ledger::Ruling>> {
        let closed = |state| Ok(rows.iter().map(|_| ledger::Ruling::Close(state)).collect());
        let carried_out = match ruling {
            Ruling::Reject => return closed(ProposalState::Rejected),
            Ruling::Withdraw => return closed(ProposalState::Withdrawn),
            Ruling::Approve => ledger::Ruling::Approve,
            Ruling::Confirm => ledger::Ruling::Confirm,
        };
        let changes = rows
            .iter()
            .map(|row| (row.name.0.clone(), row.change.0.clone()));
        Ok(self
            .vet_all(proof, changes.collect())
            .await?
            .into_iter()
            .map(carried_out)
            .collect())
    }
}

pub(crate) fn checked_comment(text: &str) -> ApiResult<&str> {
    let text = text.trim();
    let fits = (1..=MAX_COMMENT_CHARS).contains(&text.chars().count()) && !text.contains('\0');
    fits.then_some(text).ok_or_else(|| {
        ApiError::bad_request(format_args!(
            "a comment is text of 1 to {MAX_COMMENT_CHARS} characters"
        ))
    })
}

pub(crate) async fn add_comments(
    transaction: &mut Transaction,
    on: &[proposal::Model],
    text: &str,
) -> Result<()> {
    let mut comments = Vec::with_capacity(on.len());
    for row in on {
        comments.push(comment::Model {
            tenant: row.tenant.clone(),
            proposal_id: row.id.clone(),
            id: new_id(),
            author: Text(transaction.actor.user.id.clone()),
            author_kind: Text(transaction.actor.kind),
            text: text.to_owned(),
            created_at: transaction.at(),
        });
        transaction.append(Event::ProposalCommented {
            scope: row.scope.0.clone(),
            name: row.name.0.clone(),
            proposal_id: row.id.clone(),
            author: row.author.0.clone(),
        });
    }
    insert_new(transaction.connection(), comments).await?;
    Ok(())
}

pub(crate) fn describe(row: proposal::Model) -> Proposal {
    Proposal {
        id: row.id,
        push_id: row.push_id,
        name: row.name.0,
        scope: row.scope.name(),
        owner: match row.scope.0 {
            ScopeId::Personal(owner) => Some(owner),
            _ => None,
        },
        change: row.change.0,
        number: row.number.map(|number| number as u32),
        generation: row.generation as u64,
        state: *row.state,
        author: row.author.0,
        author_kind: *row.author_kind,
        created_at: row.created_at,
        decided_by: row.decided_by.map(|user| user.0),
    }
}
