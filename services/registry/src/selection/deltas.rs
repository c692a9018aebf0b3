//! The files that an update need not send.

use std::collections::{HashMap, HashSet};

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{Delta, Held};
use skillyard_catalog::find_contents;
use skillyard_db::{TenantTable, entities::version};
use skillyard_platform::{
    Authorized,
    rights::{Read, SignedIn},
};

use crate::{error::Result, lookup::Located};

const IDS_IN_A_QUERY: usize = 500;

/// One for each skill. A version is a base only if it has been live under that name in that scope,
/// so that claiming to hold another tells nothing about it.
pub(crate) async fn deltas(
    proof: &Authorized<SignedIn>,
    skills: &[&Located],
    have: &[Held],
) -> Result<Vec<Option<Delta>>> {
    let held: HashMap<_, _> = (have.iter())
        .map(|held| (held.name.key(), held.version_id))
        .collect();
    let recalls = proof.recalls().await?;
    let mut claims = Vec::with_capacity(skills.len());
    for skill in skills {
        let key = skill.live.name.key();
        claims.push(match held.get(&key) {
            Some(&id) => {
                let scope = proof.also_in::<Read>(&skill.scope)?.scope().clone();
                // The client is about to remove a recalled copy, so nothing is built on one.
                (recalls.get(&scope, id).is_none()).then(|| (scope.to_string(), key, id))
            }
            None => None,
        });
    }

    let mut released = HashSet::new();
    let claimed: Vec<_> = claims.iter().flatten().collect();
    for batch in claimed.chunks(IDS_IN_A_QUERY) {
        let scopes: HashSet<_> = batch.iter().map(|(scope, ..)| scope).collect();
        let rows = version::Entity::of(proof.tenant())
            .filter(version::Column::Scope.is_in(scopes))
            .filter(version::Column::Key.is_in(batch.iter().map(|(_, key, _)| key)))
            .filter(version::Column::VersionId.is_in(batch.iter().map(|(.., id)| id.to_string())))
            .filter(version::Column::LastActive.is_not_null())
            .all(proof.reader())
            .await?;
        let rows = rows.into_iter();
        released.extend(rows.map(|row| (row.scope.to_string(), row.key, *row.version_id)));
    }
    let bases: Vec<_> = (claims.into_iter())
        .map(|claim| claim.filter(|claim| released.contains(claim)))
        .map(|claim| claim.map(|(.., id)| id))
        .collect();
    let contents = find_contents(
        proof.reader(),
        proof.tenant(),
        bases.iter().flatten().copied(),
    );
    let contents = contents.await?;
    let delta = |(skill, base): (&&Located, Option<_>)| {
        let base = base.map(|id| contents.get(id)).transpose()?;
        Ok(base.and_then(|base| Delta::between(&base.files, &skill.content().files)))
    };
    skills.iter().zip(bases).map(delta).collect()
}
