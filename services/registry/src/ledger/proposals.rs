//! Opening, deciding and superseding proposals.

use skillyard_api::{Outcome, State};
use skillyard_db::{
    Json, Text,
    entities::{pointer, proposal, version},
    new_id,
};
use skillyard_domain::{
    Actor, Change, Event, ProposalState, TokenKind, UserId,
    policy::{Action, Denial, Verdict},
};
use skillyard_platform::rights::{denied, require};

use super::{Ledger, Request, Ruling, records::unchanged};
use crate::{
    checks::Vetted,
    error::{Error, Result},
    proposals::require_ruling,
};

impl Ledger<'_> {
    /// Asking for the same thing again gives the proposal that is open already. Asking for
    /// something else takes the place of one's own earlier proposal.
    pub(super) fn propose(
        &mut self,
        request: &Request,
        pointer: &pointer::Model,
        change: &Change,
        version: Option<&version::Model>,
    ) -> Outcome {
        let actor = self.transaction.actor.clone();
        let is_own = |open: &proposal::Model| is_by(&actor, open);
        let outcome = |row: &proposal::Model, changed| Outcome {
            changed,
            proposal_id: Some(row.id.clone()),
            push_id: Some(row.push_id.clone()),
            ..unchanged(pointer, State::Proposed, version)
        };
        if let Some(same) = self
            .open_on(&pointer.key)
            .into_iter()
            .find(|open| is_own(open) && *open.change == *change)
        {
            self.repeated.push((same.key.clone(), same.id.clone()));
            return outcome(&same, false);
        }
        self.supersede(&pointer.key, |open| {
            is_own(open) && open.change.tag() == change.tag()
        });
        let row = proposal::Model {
            tenant: pointer.tenant.clone(),
            id: new_id(),
            push_id: self.push_id.clone(),
            scope: pointer.scope.clone(),
            key: pointer.key.clone(),
            name: match change {
                Change::Publish { .. } => Text(request.name.clone()),
                _ => pointer.name.clone(),
            },
            change: Json(change.clone()),
            number: version.map(|version| version.number),
            generation: pointer.generation,
            base_version_id: pointer.version_id,
            state: Text(ProposalState::Open),
            author: Text(actor.user.id.clone()),
            author_kind: Text(actor.kind),
            created_at: self.transaction.at(),
            decided_by: None,
        };
        let opened = outcome(&row, true);
        self.put_proposal(row);
        opened
    }

    /// The id of the one that a new proposal to move the pointer would take the place of.
    pub(super) fn own_proposal(&self, key: &str) -> Option<String> {
        let mut open = self.open_on(key).into_iter();
        let own = open.find(|it| is_by(&self.transaction.actor, it) && it.change.tag().is_none());
        own.map(|it| it.id)
    }

    /// A push that repeats some proposals and adds others takes the repeated ones along, so that it
    /// is approved in one step. No id ever comes to stand for more than it did.
    pub(super) fn regroup(&mut self, outcomes: &mut [Outcome]) {
        if outcomes
            .iter()
            .all(|outcome| outcome.push_id.as_ref() != Some(&self.push_id))
        {
            return;
        }
        for place in std::mem::take(&mut self.repeated) {
            if let Some(row) = self.rows.proposals.get(&place).cloned() {
                self.rows.proposals.put(
                    place,
                    proposal::Model {
                        push_id: self.push_id.clone(),
                        ..row
                    },
                );
            }
        }
        for push_id in outcomes
            .iter_mut()
            .filter_map(|outcome| outcome.push_id.as_mut())
        {
            push_id.clone_from(&self.push_id);
        }
    }

    pub(super) fn decide(
        &mut self,
        request: &Request,
        pointer: pointer::Model,
        id: &str,
        ruling: &Ruling,
    ) -> Result<Outcome> {
        let row = self
            .open_on(&pointer.key)
            .into_iter()
            .find(|open| open.id == id && open.generation == pointer.generation);
        let row = row.ok_or_else(|| Error::Closed(request.name.clone()))?;
        require_ruling(&self.transaction.actor, &row, ruling.name())?;
        match ruling {
            Ruling::Approve(vetted) => self.approve(request, pointer, row, vetted),
            Ruling::Confirm(vetted) => self.confirm(request, pointer, row, vetted),
            Ruling::Close(state) => {
                self.close(row, *state);
                Ok(unchanged(&pointer, State::Proposed, None))
            }
        }
    }

    fn approve(
        &mut self,
        request: &Request,
        pointer: pointer::Model,
        row: proposal::Model,
        vetted: &Vetted,
    ) -> Result<Outcome> {
        let version = self.subject_of(vetted.change(), &pointer)?;
        let actor = &self.transaction.actor;
        // Having a colleague propose one's own draft does not make it theirs.
        let is_theirs = |user: &UserId| *user == actor.user.id || self.own_accounts.contains(user);
        let wrote = |version: &version::Model| {
            version.last_active.is_none()
                && (is_theirs(&version.author) || version.senders.iter().any(is_theirs))
        };
        let own = is_theirs(&row.author) || version.as_ref().is_some_and(wrote);
        require(
            actor,
            Action::Approve {
                scope: self.scope,
                own,
                rules: self.rules,
            },
            self.scope,
        )?;
        self.require_clear(vetted.change(), version.as_ref())?;
        self.close(row, ProposalState::Approved);
        Ok(self.carry_out(request, pointer, vetted.change(), version))
    }

    /// The person has seen what their saved login sent, so from here on it is their own work.
    fn confirm(
        &mut self,
        request: &Request,
        pointer: pointer::Model,
        row: proposal::Model,
        vetted: &Vetted,
    ) -> Result<Outcome> {
        let change = vetted.change();
        let mut version = self.subject_of(change, &pointer)?;
        let vouched = version.as_mut().filter(|version| {
            change.version_id().is_some()
                && version.author == row.author
                && *version.author_kind == TokenKind::Login
        });
        if let Some(version) = vouched {
            version.author_kind = Text(TokenKind::Human);
        }
        let has_code = self.touches_code(&pointer.key, vetted);
        let is_allowed = match self.verdict(change, version.as_ref(), has_code) {
            Verdict::Allow => true,
            Verdict::Propose | Verdict::Deny(Denial::NeedsApproval) => false,
            Verdict::Deny(denial) => return Err(denied(denial, self.scope).into()),
        };
        version
            .iter()
            .for_each(|version| self.put_version(version.clone()));
        let row = proposal::Model {
            author_kind: Text(TokenKind::Human),
            ..row
        };
        if is_allowed {
            self.close(row, ProposalState::Approved);
            return Ok(self.carry_out(request, pointer, change, version));
        }
        let (proposal_id, push_id) = (Some(row.id.clone()), Some(row.push_id.clone()));
        self.put_proposal(row);
        Ok(Outcome {
            changed: true,
            proposal_id,
            push_id,
            ..unchanged(&pointer, State::Proposed, version.as_ref())
        })
    }

    pub(super) fn supersede(&mut self, key: &str, is_outdated: impl Fn(&proposal::Model) -> bool) {
        for row in self.open_on(key).into_iter().filter(is_outdated) {
            self.close(row, ProposalState::Superseded);
        }
    }

    fn close(&mut self, row: proposal::Model, state: ProposalState) {
        let decided_by = Some(Text(self.transaction.actor.user.id.clone()));
        self.put_proposal(proposal::Model {
            state: Text(state),
            decided_by,
            ..row
        });
    }

    fn put_proposal(&mut self, row: proposal::Model) {
        self.transaction.append(Event::ProposalChanged {
            scope: self.scope.clone(),
            name: row.name.0.clone(),
            proposal_id: row.id.clone(),
            push_id: row.push_id.clone(),
            author: row.author.0.clone(),
            state: *row.state,
        });
        self.rows
            .proposals
            .put((row.key.clone(), row.id.clone()), row);
    }

    fn open_on(&self, key: &str) -> Vec<proposal::Model> {
        let rows = self
            .rows
            .proposals
            .from((key.to_owned(), String::new()))
            .take_while(|row| row.key == key);
        rows.filter(|row| *row.state == ProposalState::Open)
            .cloned()
            .collect()
    }
}

/// An agent does not replace what its user proposed, nor the other way round.
fn is_by(actor: &Actor, row: &proposal::Model) -> bool {
    *row.author == actor.user.id && (*row.author_kind == TokenKind::Agent) == actor.is_agent()
}

impl Ruling {
    fn name(&self) -> skillyard_api::Ruling {
        match self {
            Self::Approve(_) => skillyard_api::Ruling::Approve,
            Self::Confirm(_) => skillyard_api::Ruling::Confirm,
            Self::Close(ProposalState::Withdrawn) => skillyard_api::Ruling::Withdraw,
            Self::Close(_) => skillyard_api::Ruling::Reject,
        }
    }
}
