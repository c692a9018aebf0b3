//! Deciding one request: the precondition, then policy, then the change. Each step refuses before
//! it touches a row.

use skillyard_api::{Outcome, State};
use skillyard_db::entities::{pointer, tag, version};
use skillyard_domain::{
    Change, Event, Pointer, VersionRef,
    policy::{self, Action, Denial, Verdict},
};
use skillyard_platform::{ApiError, rights::denied};
use skillyard_skill::Inspection;

use super::{
    Intent, Ledger, Membership, Provenance, Request,
    records::{live, unchanged},
};
use crate::{
    checks::{Checked, Vetted},
    error::{Error, Result},
};

impl Ledger<'_> {
    pub fn apply(&mut self, request: &Request) -> Result<Outcome> {
        self.within_allowlist(&request.name.key())?;
        let pointer = self.pointer(&request.name);
        let state = Pointer {
            active: live(&pointer),
            generation: pointer.generation as u64,
        };
        if let Some(expected) = request
            .terms
            .expected_generation
            .filter(|&expected| !state.admits(expected))
        {
            return Err(Error::Conflict {
                name: request.name.clone(),
                expected,
                generation: state.generation,
            });
        }
        if let Some(Provenance::Amended(amends)) = request.intent.provenance()
            && self.own_proposal(&pointer.key) != amends.proposal_id
        {
            return Err(Error::ProposalChanged(request.name.clone()));
        }
        match &request.intent {
            Intent::Store {
                checked,
                membership,
                provenance,
            } => self.store(request, pointer, checked, membership, provenance),
            Intent::Change(vetted) => self.change(request, pointer, vetted),
            Intent::Decide {
                proposal_id,
                ruling,
            } => self.decide(request, pointer, proposal_id, ruling),
            Intent::Recall {
                version_id,
                fallback,
            } => Ok(self.recall(request, pointer, *version_id, *fallback)),
        }
    }

    /// Refused alike whether or not the name is in use.
    pub(super) fn within_allowlist(&self, key: &str) -> Result<()> {
        let is_within = self.transaction.actor.bounds.admits_skill(key);
        Ok(is_within
            .then_some(())
            .ok_or_else(|| denied(Denial::OutOfBounds, self.scope))?)
    }

    fn store(
        &mut self,
        request: &Request,
        mut pointer: pointer::Model,
        checked: &Checked,
        membership: &Membership,
        provenance: &Provenance,
    ) -> Result<Outcome> {
        self.admit(&request.name, checked.content())?;
        let is_live = live(&pointer).is_some();
        if is_live && *pointer.name != request.name {
            return Err(Error::NameTaken {
                wanted: request.name.clone(),
                holder: pointer.name.0,
            });
        }
        let version = self.version_of(&pointer, checked, provenance);
        let version_id = *version.version_id;
        let collection = match membership {
            Membership::Set(collection) if !request.name.is_collection() => collection.clone(),
            _ => pointer.collection.as_deref().filter(|_| is_live).cloned(),
        };
        let stays = checked.is_draft() || pointer.collection.as_deref() == collection.as_ref();
        if live(&pointer) == Some(version_id) && stays {
            return Ok(unchanged(&pointer, State::Active, Some(&version)));
        }
        if checked.is_draft() {
            let changed = self.keep(&mut pointer, &version, checked);
            if changed {
                let (scope, name) = (self.scope.clone(), request.name.clone());
                self.transaction.append(Event::DraftStored {
                    scope,
                    name,
                    version_id,
                });
            }
            return Ok(Outcome {
                changed,
                ..unchanged(&pointer, State::Draft, Some(&version))
            });
        }
        if version.rolled_back {
            return Err(Error::RolledBack {
                name: request.name.clone(),
                number: version.number,
            });
        }
        let change = Change::Publish {
            version_id,
            collection,
        };
        let verdict = self.judge(
            &change,
            Some(&version),
            checked.content().has_code,
            request.terms.propose,
        )?;
        self.keep(&mut pointer, &version, checked);
        Ok(self.settle(request, verdict, pointer, &change, Some(version)))
    }

    fn change(
        &mut self,
        request: &Request,
        pointer: pointer::Model,
        vetted: &Vetted,
    ) -> Result<Outcome> {
        let change = vetted.change();
        let version = self.subject_of(change, &pointer)?;
        if let Change::Activate { version_id } | Change::Rollback { version_id } = change
            && live(&pointer) == Some(*version_id)
        {
            return Ok(unchanged(&pointer, State::Active, version.as_ref()));
        }
        let has_code = self.touches_code(&pointer.key, vetted);
        let verdict = self.judge(change, version.as_ref(), has_code, request.terms.propose)?;
        Ok(self.settle(request, verdict, pointer, change, version))
    }

    /// The version that a change puts in place or takes away, if the change makes sense now.
    pub(super) fn subject_of(
        &self,
        change: &Change,
        pointer: &pointer::Model,
    ) -> Result<Option<version::Model>> {
        if let Some(id) = change.version_id() {
            self.require_unrecalled(&pointer.name, id)?;
        }
        let name = || pointer.name.0.clone();
        let named = |id| {
            self.version(&pointer.key, id)
                .ok_or_else(|| Error::NoVersion {
                    name: name(),
                    version: VersionRef::Id(id),
                })
        };
        let current = || {
            self.live_version(pointer).ok_or_else(|| Error::NotLive {
                name: name(),
                scope: self.scope.name(),
            })
        };
        match change {
            Change::Publish { version_id, .. }
            | Change::Activate { version_id }
            | Change::Rollback { version_id } => named(*version_id).map(Some),
            Change::Delete => current().map(Some),
            Change::Rename { to } => {
                let version = current()?;
                self.check_rename(pointer, to).map(|()| Some(version))
            }
            Change::Tag {
                tag,
                version_id: None,
            } => match self.tag(&pointer.key, tag) {
                Some(_) => Ok(None),
                None => Err(ApiError::no_such("tag", tag).into()),
            },
            Change::Tag {
                version_id: Some(id),
                ..
            } => match named(*id)? {
                // A tag is seen by every reader, and a draft is not.
                draft if draft.last_active.is_none() => Err(Error::NeverActive {
                    name: name(),
                    version: VersionRef::Number(draft.number as u32),
                }),
                version => Ok(Some(version)),
            },
        }
    }

    /// By today's reading of its version, or through a tag that it moves, removes, carries to
    /// another name or replaces there: each changes what an install by that tag gets.
    pub(super) fn touches_code(&self, key: &str, vetted: &Vetted) -> bool {
        let is_touched = |row: &&tag::Model| match vetted.change() {
            Change::Tag { tag, .. } => row.key == key && *row.tag == *tag,
            Change::Rename { to } => row.key == key || row.key == to.key(),
            _ => false,
        };
        let mut tagged = self
            .rows
            .tags
            .values()
            .filter(is_touched)
            .filter_map(|row| self.version(&row.key, *row.version_id));
        vetted.inspection().is_some_and(Inspection::has_code)
            || tagged.any(|version| version.has_code || version.author_kind.only_proposes())
    }

    /// Allows or proposes; a denial is an error. Whoever `asks` for a proposal gets one.
    pub(super) fn judge(
        &self,
        change: &Change,
        version: Option<&version::Model>,
        has_code: bool,
        asks: bool,
    ) -> Result<Verdict> {
        match self.verdict(change, version, has_code) {
            Verdict::Allow | Verdict::Deny(Denial::NeedsApproval) if asks => Ok(Verdict::Propose),
            Verdict::Deny(denial) => Err(denied(denial, self.scope).into()),
            verdict => Ok(verdict),
        }
    }

    pub(super) fn verdict(
        &self,
        change: &Change,
        version: Option<&version::Model>,
        has_code: bool,
    ) -> Verdict {
        let content = policy::Content {
            has_code: has_code || version.is_some_and(|version| version.has_code),
            agent_wrote: version.is_some_and(|version| version.author_kind.only_proposes()),
            has_been_live: version.is_some_and(|version| version.last_active.is_some()),
        };
        let action = Action::Change {
            scope: self.scope,
            change,
            content,
            rules: self.rules,
        };
        match policy::decide(&self.transaction.actor, action) {
            Verdict::Allow if self.require_clear(change, version).is_err() => Verdict::Propose,
            verdict => verdict,
        }
    }

    /// A version goes live for the first time only once the tenant's scanner and its ratchet
    /// have cleared it.
    pub(super) fn require_clear(
        &self,
        change: &Change,
        version: Option<&version::Model>,
    ) -> Result<()> {
        let is_new = version.is_some_and(|version| version.last_active.is_none());
        let new = change.version_id().filter(|_| is_new);
        new.map_or(Ok(()), |id| self.holds.require_clear(id))?;
        let held = self.held_back(change, version);
        held.map_or(Ok(()), |held| Err(ApiError::from(held).into()))
    }

    fn settle(
        &mut self,
        request: &Request,
        verdict: Verdict,
        pointer: pointer::Model,
        change: &Change,
        version: Option<version::Model>,
    ) -> Outcome {
        if verdict == Verdict::Allow {
            return self.carry_out(request, pointer, change, version);
        }
        let mut outcome = self.propose(request, &pointer, change, version.as_ref());
        // Whoever only proposes needs no reason for it.
        if !self.transaction.actor.kind.only_proposes() {
            let held = self.held_back(change, version.as_ref());
            outcome.warnings.extend(held.map(Into::into));
        }
        outcome
    }
}
