//! Reading and writing one name's rows, among those that the ledger holds.

use skillyard_api::{Outcome, State};
use skillyard_db::{
    Json, Text,
    entities::{content, pointer, tag, version},
};
use skillyard_domain::{ItemName, Tag, TokenKind};
use skillyard_skill::VersionId;

use super::{Ledger, Provenance};
use crate::checks::Checked;

impl Ledger<'_> {
    /// A name that was never used is at generation 0.
    pub(super) fn pointer(&self, name: &ItemName) -> pointer::Model {
        let key = name.key();
        self.rows
            .pointers
            .get(&key)
            .cloned()
            .unwrap_or_else(|| pointer::Model {
                tenant: Text(self.transaction.tenant().clone()),
                scope: Text(self.scope.clone()),
                key,
                name: Text(name.clone()),
                generation: 0,
                version_id: None,
                number: 0,
                last_number: 0,
                collection: None,
                former_names: Json(Default::default()),
                updated_at: self.transaction.at(),
                updated_by: Text(self.transaction.actor.user.id.clone()),
            })
    }

    pub(super) fn version(&self, key: &str, id: VersionId) -> Option<version::Model> {
        self.rows.versions.get(&(key.to_owned(), id)).cloned()
    }

    pub(super) fn live_version(&self, pointer: &pointer::Model) -> Option<version::Model> {
        self.version(&pointer.key, *pointer.version_id?)
    }

    /// The one that is live or, after a delete, was last.
    pub(super) fn last_live_version(&self, pointer: &pointer::Model) -> Option<version::Model> {
        let is_last =
            |row: &&version::Model| row.key == pointer.key && row.number == pointer.number;
        self.live_version(pointer)
            .or_else(|| self.rows.versions.values().find(is_last).cloned())
    }

    pub(super) fn put_version(&mut self, version: version::Model) {
        self.rows
            .versions
            .put((version.key.clone(), *version.version_id), version);
    }

    /// The row for bytes that were just sent: the stored one, or a new one with the next number.
    pub(super) fn version_of(
        &self,
        pointer: &pointer::Model,
        checked: &Checked,
        provenance: &Provenance,
    ) -> version::Model {
        let (content, actor) = (checked.content(), &self.transaction.actor);
        let (author, author_kind) = match provenance {
            // What passes through an agent's hands counts as its work, as a push of it would.
            Provenance::Promoted {
                author,
                author_kind,
                ..
            } if !actor.kind.only_proposes() || *author_kind == TokenKind::Agent => {
                (author, *author_kind)
            }
            _ => (&actor.user.id, actor.kind),
        };
        let mut version =
            self.version(&pointer.key, content.id)
                .unwrap_or_else(|| version::Model {
                    tenant: pointer.tenant.clone(),
                    scope: pointer.scope.clone(),
                    version_id: Text(content.id),
                    key: pointer.key.clone(),
                    number: pointer.last_number + 1,
                    has_code: content.has_code,
                    author: Text(author.clone()),
                    author_kind: Text(author_kind),
                    senders: Json(Default::default()),
                    git: provenance.git().map(Json),
                    mirrored: provenance.mirrored().map(Json),
                    last_active: None,
                    rolled_back: false,
                    created_at: self.transaction.at(),
                });
        if version.last_active.is_none() {
            version.senders.0.insert(actor.user.id.clone());
        }
        version
    }

    /// Stores a row from [`Self::version_of`], and says whether it held anything new.
    pub(super) fn keep(
        &mut self,
        pointer: &mut pointer::Model,
        version: &version::Model,
        checked: &Checked,
    ) -> bool {
        if self.version(&pointer.key, *version.version_id).as_ref() == Some(version) {
            return false;
        }
        let content = checked.content();
        self.rows.new_contents.push(content::Model {
            tenant: pointer.tenant.clone(),
            id: Text(content.id),
            files: Json(content.files.clone()),
            description: content.description.clone(),
            has_code: content.has_code,
            gate_error: content.gate_error.clone(),
            traits: Json((*content.traits).clone()),
        });
        self.put_version(version.clone());
        pointer.last_number = pointer.last_number.max(version.number);
        self.rows.pointers.put(pointer.key.clone(), pointer.clone());
        true
    }

    pub(super) fn tag(&self, key: &str, tag: &Tag) -> Option<tag::Model> {
        self.rows.tags.get(&(key.to_owned(), tag.clone())).cloned()
    }

    pub(super) fn put_tag(&mut self, key: &str, tag: &Tag, version_id: VersionId) {
        let row = tag::Model {
            tenant: Text(self.transaction.tenant().clone()),
            scope: Text(self.scope.clone()),
            key: key.to_owned(),
            tag: Text(tag.clone()),
            version_id: Text(version_id),
        };
        self.rows.tags.put((key.to_owned(), tag.clone()), row);
    }
}

pub(super) fn live(pointer: &pointer::Model) -> Option<VersionId> {
    pointer.version_id.as_deref().copied()
}

/// The outcome that leaves `pointer` as it is.
pub(super) fn unchanged(
    pointer: &pointer::Model,
    state: State,
    version: Option<&version::Model>,
) -> Outcome {
    Outcome {
        name: pointer.name.0.clone(),
        state,
        changed: false,
        version_id: version.map(|version| *version.version_id),
        number: version.map(|version| version.number as u32),
        previous_version_id: live(pointer),
        never_live_before: version.is_some_and(|version| version.last_active.is_none()),
        generation: pointer.generation as u64,
        proposal_id: None,
        push_id: None,
        event_id: None,
        shadowed_by: None,
        warnings: Vec::new(),
    }
}
