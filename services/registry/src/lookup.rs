//! Finding what a caller may see: a shelf, and one version of a name.

use std::sync::Arc;

use sea_orm::{ColumnTrait, Condition, QueryFilter, Select, sea_query::LikeExpr};
use skillyard_api::{Detail, Standing, Summary};
use skillyard_catalog::{Content, Entry, Live, Recall, Shelf, View, find_contents};
use skillyard_db::{
    TenantTable,
    entities::{pointer, tag, version},
};
use skillyard_domain::{ItemName, Scope, ScopeId, VersionRef, policy::Action};
use skillyard_platform::{Authorized, rights::Right};
use skillyard_skill::{SkillName, VersionId};

use crate::{
    Registry,
    error::{Error, Result},
    recall::{may_investigate, refusal},
};

/// One version of a name.
#[derive(Clone)]
pub(crate) struct Located {
    pub live: Arc<Live>,
    pub collection: Option<SkillName>,
    pub scope: Scope,
    pub is_draft: bool,
}

impl From<Entry<'_>> for Located {
    fn from(entry: Entry<'_>) -> Self {
        Self {
            live: Arc::clone(entry.live),
            collection: entry.collection().cloned(),
            scope: entry.scope.clone(),
            is_draft: false,
        }
    }
}

impl Located {
    pub fn content(&self) -> &Arc<Content> {
        &self.live.content
    }

    pub fn summary(&self) -> Summary {
        let (updated_at, updated_by) = self.live.updated.clone().unzip();
        Summary {
            name: self.live.name.clone(),
            scope: self.scope.clone(),
            description: self.content().description.clone(),
            version_id: self.content().id,
            number: self.live.number,
            generation: self.live.generation,
            has_code: self.content().has_code,
            collection: self.collection.clone(),
            updated_at,
            updated_by,
            traits: Arc::clone(&self.content().traits),
            standing: Standing::default(),
        }
    }

    pub fn detail(&self) -> Detail {
        Detail {
            summary: self.summary(),
            files: self.content().files.clone(),
        }
    }
}

impl Registry {
    pub(crate) async fn shelf(&self, proof: &Authorized<impl Right>) -> Result<(Scope, Shelf)> {
        let shelf = match proof.scope() {
            ScopeId::Builtin => self.builtin.shelf.clone(),
            stored => proof
                .skills()
                .await?
                .shelf(stored)
                .cloned()
                .unwrap_or_default(),
        };
        let allowed = proof
            .actor
            .bounds
            .skills
            .as_ref()
            .map(|keys| shelf.only(keys));
        Ok((proof.scope().name(), allowed.unwrap_or(shelf)))
    }

    /// What is live in the proof's scope, switched off or not, for those who manage it.
    pub(crate) async fn scope_view(&self, proof: &Authorized<impl Right>) -> Result<View> {
        Ok(View::new(vec![self.shelf(proof).await?]))
    }

    /// The live version of `name`, or the one asked for. Only the latter needs the database.
    /// A recalled version is refused, whoever asks.
    pub(crate) async fn locate(
        &self,
        proof: &Authorized<impl Right>,
        name: &ItemName,
        version: Option<&VersionRef>,
    ) -> Result<Located> {
        self.locate_despite(proof, name, version, |_| false).await
    }

    /// As [`Self::locate`], but the scope's administrators may read what is recalled.
    pub(crate) async fn locate_to_read(
        &self,
        proof: &Authorized<impl Right>,
        name: &ItemName,
        version: Option<&VersionRef>,
    ) -> Result<Located> {
        let is_allowed = |recall: &Recall| may_investigate(&proof.actor, proof.scope(), recall);
        self.locate_despite(proof, name, version, is_allowed).await
    }

    /// As [`Self::locate`], despite a recall that `is_overlooked`.
    pub(crate) async fn locate_despite(
        &self,
        proof: &Authorized<impl Right>,
        name: &ItemName,
        version: Option<&VersionRef>,
        is_overlooked: impl Fn(&Recall) -> bool,
    ) -> Result<Located> {
        let live = self
            .scope_view(proof)
            .await?
            .first(&name.key())
            .map(Located::from);
        match (live, version) {
            (Some(live), None) => Ok(live),
            (None, None) => Err(Error::NotLive {
                name: name.clone(),
                scope: proof.scope().name(),
            }),
            (Some(live), Some(VersionRef::Id(id))) if live.content().id == *id => Ok(live),
            (Some(live), Some(VersionRef::Number(n))) if live.live.number == *n => Ok(live),
            // Boxed, so that a read of the live version does not pay for this large future.
            (live, Some(version)) => {
                let found = Box::pin(stored(proof, name, version, live)).await?;
                let recalls = Box::pin(proof.recalls()).await?;
                match recalls.get(proof.scope(), found.content().id) {
                    Some(recall) if !is_overlooked(recall) => Err(refusal(name, recall)),
                    _ => Ok(found),
                }
            }
        }
    }
}

async fn stored(
    proof: &Authorized<impl Right>,
    name: &ItemName,
    version: &VersionRef,
    live: Option<Located>,
) -> Result<Located> {
    let absent = || Error::NoVersion {
        name: name.clone(),
        version: version.clone(),
    };
    let key = name.key();
    let by_id = |id: VersionId| version::Column::VersionId.eq(id.to_string());
    let wanted = match version {
        VersionRef::Number(number) => version::Column::Number.eq(i64::from(*number)),
        VersionRef::Id(id) => by_id(*id),
        VersionRef::Tag(label) => {
            let row = tags_of(proof, &key).filter(tag::Column::Tag.eq(label.as_str()));
            by_id(
                *row.one(proof.reader())
                    .await?
                    .ok_or_else(absent)?
                    .version_id,
            )
        }
    };
    let row = visible_versions(proof, &key)
        .filter(wanted)
        .one(proof.reader())
        .await?;
    let row = row.ok_or_else(absent)?;
    let pointer = pointer_of(proof, &key)
        .one(proof.reader())
        .await?
        .ok_or_else(absent)?;
    let contents = find_contents(proof.reader(), proof.tenant(), [*row.version_id]).await?;
    Ok(Located {
        is_draft: row.last_active.is_none(),
        scope: proof.scope().name(),
        collection: live.and_then(|live| live.collection),
        live: Arc::new(Live {
            name: pointer.name.0,
            content: contents.get(*row.version_id)?,
            number: row.number as u32,
            generation: pointer.generation as u64,
            member_of: None,
            updated: Some((row.created_at, row.author.0)),
        }),
    })
}

pub(crate) fn pointer_of(proof: &Authorized<impl Right>, key: &str) -> Select<pointer::Entity> {
    pointer::Entity::of(proof.tenant())
        .filter(pointer::Column::Scope.eq(proof.scope().to_string()))
        .filter(pointer::Column::Key.eq(key))
}

pub(crate) fn tags_of(proof: &Authorized<impl Right>, key: &str) -> Select<tag::Entity> {
    tag::Entity::of(proof.tenant())
        .filter(tag::Column::Scope.eq(proof.scope().to_string()))
        .filter(tag::Column::Key.eq(key))
}

/// A draft is seen only by those who sent it and by administrators, and a name that is off the
/// token's allowlist has no versions.
pub(crate) fn visible_versions(
    proof: &Authorized<impl Right>,
    key: &str,
) -> Select<version::Entity> {
    versions_in_sight(proof).filter(version::Column::Key.eq(key))
}

/// As [`visible_versions`], of every name.
pub(crate) fn versions_in_sight(proof: &Authorized<impl Right>) -> Select<version::Entity> {
    let mut all = version::Entity::of(proof.tenant())
        .filter(version::Column::Scope.eq(proof.scope().to_string()));
    if let Some(keys) = &proof.actor.bounds.skills {
        all = all.filter(version::Column::Key.is_in(keys));
    }
    if proof.may(Action::Oversee(proof.scope())) {
        return all;
    }
    // `senders` is a JSON list of ids, and `_` is the only character of an id that LIKE reads.
    let sender = format!("%\"{}\"%", proof.user().as_str().replace('_', "!_"));
    all.filter(
        Condition::any()
            .add(version::Column::LastActive.is_not_null())
            .add(version::Column::Senders.like(LikeExpr::new(sender).escape('!'))),
    )
}
