//! Every change to a scope. The ledger reads the rows concerned under the tenant's lock, decides
//! each request against them in memory, and writes what changed in a few statements, however
//! many requests there were. A request that is refused changes nothing.

mod apply;
mod import;
mod moves;
mod proposals;
mod provenance;
mod ratchet;
mod recall;
mod records;
mod rename;
mod rows;

pub(crate) use import::Arrival;
pub(crate) use provenance::Provenance;
use ratchet::Ratchet;
use rows::Rows;
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{Outcome, Terms};
use skillyard_db::{
    TenantTable,
    entities::{proposal, user},
    find_rules, new_id,
};
use skillyard_domain::{ItemName, Move, ProposalState, Rules, ScopeId, UserId};
use skillyard_platform::Transaction;
use skillyard_skill::{Digest, SkillName, VersionId};

use crate::{
    Registry,
    checks::{Checked, Vetted},
    error::Result,
    scanning::Holds,
};

pub(crate) struct Request {
    pub name: ItemName,
    pub intent: Intent,
    pub terms: Terms,
}

pub(crate) enum Intent {
    /// Store a version and, unless it is a draft, publish it.
    Store {
        checked: Checked,
        membership: Membership,
        provenance: Provenance,
    },
    Change(Vetted),
    /// Decide a proposal, if it is still open.
    Decide {
        proposal_id: String,
        ruling: Ruling,
    },
    /// Take a recalled version off the name, and go back to `fallback` if it was live.
    Recall {
        version_id: VersionId,
        fallback: Option<VersionId>,
    },
}

pub(crate) enum Membership {
    Keep,
    Set(Option<SkillName>),
}

pub(crate) enum Ruling {
    Approve(Vetted),
    Confirm(Vetted),
    Close(ProposalState),
}

impl Intent {
    fn vetted(&self) -> Option<&Vetted> {
        match self {
            Self::Change(vetted)
            | Self::Decide {
                ruling: Ruling::Approve(vetted) | Ruling::Confirm(vetted),
                ..
            } => Some(vetted),
            _ => None,
        }
    }

    fn provenance(&self) -> Option<&Provenance> {
        match self {
            Self::Store { provenance, .. } => Some(provenance),
            _ => None,
        }
    }
}

pub(crate) struct Ledger<'a> {
    transaction: &'a mut Transaction,
    scope: &'a ScopeId,
    rules: Rules,
    /// The service accounts that the actor owns, whose work is theirs to a second reviewer's rule.
    own_accounts: Vec<UserId>,
    rows: Rows,
    holds: Holds,
    ratchet: Ratchet,
    /// To be signed.
    moves: Vec<Move>,
    /// For the proposals that it opens.
    push_id: String,
    /// Open proposals that were asked for again, by key and id.
    repeated: Vec<(String, String)>,
    /// How many more names are live than before.
    gained: i64,
    /// The files of purged versions that were sent again, and refused.
    resent: Vec<Digest>,
}

impl<'a> Ledger<'a> {
    /// Only these `requests` may then be applied.
    pub async fn open(
        transaction: &'a mut Transaction,
        scope: &'a ScopeId,
        requests: &[Request],
    ) -> Result<Self> {
        let rows = Rows::load(transaction, scope, requests).await?;
        let rules = find_rules(transaction.connection(), transaction.tenant()).await?;
        let holds = Holds::load(transaction, &rows.never_live(requests)).await?;
        let ratchet = Ratchet::load(transaction, scope, rules, &rows, requests).await?;
        let mut own_accounts = Vec::new();
        if rules.second_reviewer {
            let owned = user::Entity::of(transaction.tenant())
                .filter(user::Column::Owner.eq(transaction.actor.user.id.as_str()));
            own_accounts.extend(
                owned
                    .all(transaction.connection())
                    .await?
                    .into_iter()
                    .map(|row| row.id.0),
            );
        }
        Ok(Self {
            transaction,
            scope,
            rules,
            own_accounts,
            rows,
            holds,
            ratchet,
            moves: Vec::new(),
            push_id: new_id(),
            repeated: Vec::new(),
            gained: 0,
            resent: Vec::new(),
        })
    }

    /// A proposal that was open when the ledger was, as it stands now.
    pub fn proposal(&self, name: &ItemName, id: &str) -> Option<&proposal::Model> {
        self.rows.proposals.get(&(name.key(), id.to_owned()))
    }

    /// Charges the quota, with `new_bytes` of blobs, and writes to the transaction, which the
    /// caller then commits.
    pub async fn save(
        mut self,
        registry: &Registry,
        new_bytes: u64,
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        self.regroup(outcomes);
        if new_bytes > 0 && !self.resent.is_empty() {
            // A push that keeps going has stored them with the rest.
            crate::recall::erase_later(self.transaction, self.resent).await?;
        }
        registry
            .sign_activations(self.transaction, &self.moves)
            .await?;
        registry
            .quotas
            .charge(self.transaction, new_bytes, self.gained)
            .await?;
        Ok(self.rows.save(self.transaction.connection()).await?)
    }
}
