//! Taking a recalled version off a name, and keeping it off.

use skillyard_api::{Outcome, State};
use skillyard_catalog::Content;
use skillyard_db::{
    Text,
    entities::{pointer, vacancy},
};
use skillyard_domain::{Cause, ItemName};
use skillyard_skill::VersionId;

use super::{
    Ledger, Request,
    records::{live, unchanged},
};
use crate::{error::Result, recall::refusal};

impl Ledger<'_> {
    pub(super) fn require_unrecalled(&self, name: &ItemName, id: VersionId) -> Result<()> {
        let recall = self.rows.recalls.get(self.scope, id);
        recall.map_or(Ok(()), |recall| Err(refusal(name, recall)))
    }

    /// As [`Self::require_unrecalled`], for bytes that were just sent.
    pub(super) fn admit(&mut self, name: &ItemName, content: &Content) -> Result<()> {
        let recall = self.rows.recalls.get(self.scope, content.id);
        if recall.is_some_and(|recall| recall.purged) {
            let files = content.files.files();
            self.resent.extend(files.iter().map(|file| file.sha256));
        }
        self.require_unrecalled(name, content.id)
    }

    /// The outcome is `changed` if the pointer moved.
    pub(super) fn recall(
        &mut self,
        request: &Request,
        pointer: pointer::Model,
        id: VersionId,
        fallback: Option<VersionId>,
    ) -> Outcome {
        let tags: Vec<_> = (self.rows.tags.values())
            .filter(|row| row.key == pointer.key && *row.version_id == id)
            .map(|row| row.tag.0.clone())
            .collect();
        for tag in tags {
            self.move_tag(&pointer, &tag, None);
        }
        self.supersede(&pointer.key, |open| open.change.version_id() == Some(id));
        if live(&pointer) != Some(id) {
            return unchanged(&pointer, State::Active, None);
        }
        let to = fallback.and_then(|id| self.version(&pointer.key, id));
        if to.is_none() {
            self.vacate(&pointer, self.next_generation(&pointer) as i64, id);
        }
        self.point(request, pointer, to, Cause::Recalled, None)
    }

    /// At that generation the name is empty, and goes on shadowing its namesakes.
    pub(super) fn vacate(
        &mut self,
        pointer: &pointer::Model,
        generation: i64,
        recalled: VersionId,
    ) {
        self.rows.vacancies.retain(|row| row.key != pointer.key);
        self.rows.vacancies.push(vacancy::Model {
            tenant: pointer.tenant.clone(),
            scope: pointer.scope.clone(),
            key: pointer.key.clone(),
            generation,
            version_id: Text(recalled),
        });
    }
}
