//! Carrying out a change that has been allowed.

use skillyard_api::{Outcome, State};
use skillyard_db::{
    Text,
    entities::{pointer, version},
};
use skillyard_domain::{Cause, Change, Event, ItemName, Move, Tag};

use super::{
    Intent, Ledger, Provenance, Request,
    records::{live, unchanged},
};

impl Ledger<'_> {
    pub(super) fn carry_out(
        &mut self,
        request: &Request,
        mut pointer: pointer::Model,
        change: &Change,
        version: Option<version::Model>,
    ) -> Outcome {
        let cause = match change {
            Change::Tag { tag, .. } => return self.move_tag(&pointer, tag, version.as_ref()),
            Change::Rename { to } => return self.rename(request, pointer, to),
            Change::Delete => return self.point(request, pointer, None, Cause::Deleted, None),
            Change::Publish { collection, .. } => {
                pointer.name = Text(request.name.clone());
                pointer.collection = collection.clone().map(Text);
                live(&pointer).map_or(Cause::Installed, |_| Cause::Upgraded)
            }
            Change::Rollback { .. } => Cause::RolledBack,
            // Going back to an older version that has been live is a rollback by another name.
            Change::Activate { .. } => match &version {
                Some(older) if older.last_active.is_some() && older.number < pointer.number => {
                    Cause::RolledBack
                }
                _ => Cause::Published,
            },
        };
        if cause == Cause::RolledBack
            && let Some(left) = self.last_live_version(&pointer)
        {
            self.put_version(version::Model {
                rolled_back: true,
                ..left
            });
        }
        self.point(request, pointer, version, cause, None)
    }

    /// Moves the pointer, and logs it.
    pub(super) fn point(
        &mut self,
        request: &Request,
        pointer: pointer::Model,
        to: Option<version::Model>,
        cause: Cause,
        other_name: Option<ItemName>,
    ) -> Outcome {
        let provenance = request.intent.provenance();
        let moved = Move {
            scope: self.scope.clone(),
            name: pointer.name.0.clone(),
            cause,
            from: live(&pointer),
            to: to.as_ref().map(|version| *version.version_id),
            generation: self.next_generation(&pointer),
            collection: pointer.collection.as_deref().cloned(),
            other_name,
            proposal_id: match &request.intent {
                Intent::Decide { proposal_id, .. } => Some(proposal_id.clone()),
                _ => None,
            },
            source: provenance.and_then(Provenance::git),
            promoted_from: match provenance {
                Some(Provenance::Promoted { from, .. }) => Some(from.clone()),
                _ => None,
            },
            imported: None,
        };
        self.make(moved, pointer, to)
    }

    pub(super) fn next_generation(&self, pointer: &pointer::Model) -> u64 {
        let restored_at = self.transaction.head().restored_at();
        skillyard_domain::Pointer::next_generation(pointer.generation as u64, restored_at)
    }

    /// Makes again a move of an archive, at the generation that it had there.
    pub(super) fn replay(
        &mut self,
        mut pointer: pointer::Model,
        to: Option<version::Model>,
        theirs: &Move,
    ) {
        pointer.name = Text(theirs.name.clone());
        let collection = theirs.collection.clone();
        pointer.collection = collection
            .filter(|_| !theirs.name.is_collection())
            .map(Text);
        let moved = Move {
            scope: self.scope.clone(),
            from: live(&pointer),
            collection: pointer.collection.as_deref().cloned(),
            proposal_id: None,
            ..theirs.clone()
        };
        if let (Cause::Recalled, None, Some(recalled)) = (theirs.cause, &to, theirs.from) {
            self.vacate(&pointer, theirs.generation as i64, recalled);
        }
        self.make(moved, pointer, to);
    }

    fn make(
        &mut self,
        moved: Move,
        mut pointer: pointer::Model,
        to: Option<version::Model>,
    ) -> Outcome {
        let from = self.live_version(&pointer);
        let previous_version_id = live(&pointer);
        self.gained += i64::from(to.is_some()) - i64::from(previous_version_id.is_some());
        pointer.generation = moved.generation as i64;
        pointer.version_id = to.as_ref().map(|version| version.version_id);
        pointer.number = to.as_ref().map_or(pointer.number, |version| version.number);
        pointer.updated_at = self.transaction.at();
        pointer.updated_by = Text(self.transaction.actor.user.id.clone());
        self.moves.push(moved.clone());
        let state = to.as_ref().map_or(State::Deleted, |_| State::Active);
        let outcome = Outcome {
            changed: true,
            previous_version_id,
            event_id: Some(moved.id(pointer.updated_at)),
            ..unchanged(&pointer, state, to.as_ref().or(from.as_ref()))
        };
        let sequence = self
            .transaction
            .append(Event::PointerMoved(Box::new(moved)));
        if let Some(version) = to {
            self.put_version(version::Model {
                last_active: Some(sequence),
                rolled_back: false,
                ..version
            });
        }
        // Each was bound to the generation that has just ended.
        self.supersede(&pointer.key, |_| true);
        self.rows.pointers.put(pointer.key.clone(), pointer);
        outcome
    }

    pub(super) fn move_tag(
        &mut self,
        pointer: &pointer::Model,
        tag: &Tag,
        to: Option<&version::Model>,
    ) -> Outcome {
        let before = self.tag(&pointer.key, tag);
        let version_id = to.map(|version| *version.version_id);
        let outcome = unchanged(pointer, State::Tagged, to);
        if before.as_ref().map(|row| *row.version_id) == version_id {
            return outcome;
        }
        match version_id {
            None => self.rows.removed_tags.extend(before),
            Some(id) => self.put_tag(&pointer.key, tag, id),
        }
        let (scope, name) = (self.scope.clone(), pointer.name.0.clone());
        self.transaction.append(Event::TagMoved {
            scope,
            name,
            tag: tag.clone(),
            version_id,
        });
        Outcome {
            changed: true,
            ..outcome
        }
    }
}
