//! Who may know of a recall, and who may still read what it covers.

use std::collections::BTreeSet;

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::Recalled;
use skillyard_catalog::Recall;
use skillyard_db::{TenantTable, entities::version};
use skillyard_domain::{
    Actor, ScopeId, TokenKind,
    policy::{Action, allows},
};
use skillyard_platform::{Authorized, rights::Right};
use skillyard_skill::VersionId;

use super::refusal_of;
use crate::error::Result;

/// The recalls that the caller may know of, for a bundle.
pub(crate) async fn visible(proof: &Authorized<impl Right>) -> Result<Vec<Recalled>> {
    let (recalls, mut visible) = (proof.recalls().await?, Vec::new());
    for recall in recalls.iter() {
        for (scope, _) in places_seen(&proof.actor, recall) {
            // To a client, `personal` is its user's own.
            if !matches!(scope, ScopeId::Personal(owner) if owner != proof.user()) {
                visible.push(Recalled {
                    scope: scope.name(),
                    version_id: *recall.version_id,
                    reason: recall.reason.clone(),
                });
            }
        }
    }
    let place = |it: &Recalled| (it.version_id, it.scope.clone());
    visible.sort_by_key(place);
    visible.dedup_by_key(|it| place(it));
    Ok(visible)
}

/// The scopes and keys under which `actor` could see the version.
pub(super) fn places_seen<'a>(
    actor: &Actor,
    recall: &'a Recall,
) -> BTreeSet<(&'a ScopeId, &'a str)> {
    let drafts = (recall.drafts.iter())
        .filter(|(scope, _, sender)| {
            *sender == actor.user.id || allows(actor, Action::Oversee(scope))
        })
        .map(|(scope, key, _)| (scope, key.as_str()));
    let released = recall
        .places
        .iter()
        .map(|(scope, key)| (scope, key.as_str()));
    (released.chain(drafts))
        .filter(|(scope, key)| allows(actor, Action::Read(scope)) && actor.bounds.admits_skill(key))
        .collect()
}

/// An administrator's agent does not, since it would follow what it reads.
pub(crate) fn may_investigate(actor: &Actor, scope: &ScopeId, recall: &Recall) -> bool {
    let is_person = matches!(actor.kind, TokenKind::Human | TokenKind::Login);
    !recall.purged && is_person && allows(actor, Action::Oversee(scope))
}

/// For content that is reached without its scope, as through a proposal: some scope that the caller
/// reads must still let them have it.
pub(crate) async fn require_readable(proof: &Authorized<impl Right>, id: VersionId) -> Result<()> {
    let recalls = proof.recalls().await?;
    if recalls.of(id).is_empty() {
        return Ok(());
    }
    let rows = version::Entity::of(proof.tenant())
        .filter(version::Column::VersionId.eq(id.to_string()))
        .all(proof.reader())
        .await?;
    let mut refusing = None;
    for row in rows
        .iter()
        .filter(|row| proof.may(Action::Read(&row.scope)))
    {
        match recalls.get(&row.scope, id) {
            Some(recall) if !may_investigate(&proof.actor, &row.scope, recall) => {
                refusing = Some(recall);
            }
            _ if !row.is_hidden_from(&proof.actor) => return Ok(()),
            _ => {}
        }
    }
    refusing.map_or(Ok(()), |it| Err(refusal_of(format!("version {id}"), it)))
}
