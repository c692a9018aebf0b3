//! The rows of a scope or a tenant, as the sections of an archive.

use std::collections::{BTreeMap, HashMap};

use sea_orm::{QueryFilter, QueryOrder};
use skillyard_archive::{Item, Recall, Section, Version};
use skillyard_catalog::{Recalls, find_contents};
use skillyard_db::{
    DbTransaction, TenantTable,
    entities::{event, pointer, recall, tag, version},
    find_all, find_in, log,
};
use skillyard_domain::{Event, Imported, Move, ScopeId, policy::Action};
use skillyard_platform::{Authorized, rights::SignedIn};

use crate::error::Result;

/// `db` is one state of the database. The caller may oversee all that is asked for.
pub(super) async fn sections(
    proof: &Authorized<SignedIn>,
    db: &DbTransaction,
    only: Option<&ScopeId>,
) -> Result<Vec<Section>> {
    let (tenant, only) = (proof.tenant(), only.map(std::slice::from_ref));
    let recalls = Recalls::from_iter(recall::Entity::of(tenant).all(db).await?);
    let select = pointer::Entity::of(tenant).order_by_asc(pointer::Column::Key);
    let pointers = find_all(db, select, pointer::Column::Scope, only).await?;
    let select = version::Entity::of(tenant).order_by_asc(version::Column::Number);
    let rows = find_all(db, select, version::Column::Scope, only).await?;
    let contents = find_contents(db, tenant, rows.iter().map(|row| *row.version_id)).await?;

    let mut versions = HashMap::<_, Vec<_>>::new();
    for row in rows {
        let id = *row.version_id;
        let recall = recalls.get(&row.scope, id).map(|recall| Recall {
            reason: recall.reason.clone(),
            purged: recall.purged,
            by: recall.recalled_by.0.clone(),
            at: recall.recalled_at,
        });
        let content = recall.is_none().then(|| contents.get(id)).transpose()?;
        let place = (row.scope.0, row.key);
        versions.entry(place).or_default().push(Version {
            id,
            number: row.number as u32,
            created_at: row.created_at,
            author: row.author.0,
            author_kind: *row.author_kind,
            draft: row.last_active.is_none(),
            rolled_back: row.rolled_back,
            git: row.git.map(|git| git.0),
            mirrored: row.mirrored.map(|mirrored| mirrored.0),
            recall,
            files: content.map(|content| content.files.clone()),
        });
    }
    let mut tags = HashMap::<_, BTreeMap<_, _>>::new();
    for row in find_all(db, tag::Entity::of(tenant), tag::Column::Scope, only).await? {
        let own = tags.entry((row.scope.0, row.key)).or_default();
        own.insert(row.tag.0, row.version_id.0);
    }

    let mut items = BTreeMap::<_, Vec<_>>::new();
    for row in pointers {
        let place = (row.scope.0, row.key);
        let item = Item {
            name: row.name.0,
            live: row.version_id.map(|id| id.0),
            generation: row.generation as u64,
            collection: row.collection.map(|collection| collection.0),
            versions: versions.remove(&place).unwrap_or_default(),
            tags: tags.remove(&place).unwrap_or_default(),
        };
        items.entry(place.0).or_default().push(item);
    }
    let mut sections = Vec::with_capacity(items.len());
    for (scope, items) in items {
        sections.push(Section {
            moves: moves(proof, db, &scope, &items).await?,
            signatures: crate::signatures::envelopes_of(db, tenant, &scope).await?,
            scope,
            items,
        });
    }
    Ok(sections)
}

async fn moves(
    proof: &Authorized<SignedIn>,
    db: &DbTransaction,
    scope: &ScopeId,
    items: &[Item],
) -> Result<Vec<Move>> {
    let select = event::Entity::of(proof.tenant()).filter(log::is_move());
    let subjects = items
        .iter()
        .map(|item| log::subject(scope, &item.name.key()));
    let mut rows = find_in(db, select, event::Column::Subject, subjects).await?;
    rows.sort_unstable_by_key(|row| row.sequence);
    let mut moves = Vec::with_capacity(rows.len());
    for row in rows {
        let record = log::parse(&row)?;
        let Event::PointerMoved(mut moved) = record.event else {
            continue;
        };
        moved.imported.get_or_insert(Imported {
            at: record.at,
            user: record.origin.user,
            kind: record.origin.kind,
            channel: record.origin.channel,
        });
        moved.proposal_id = None;
        (moved.promoted_from).take_if(|from| !proof.may(Action::Read(from)));
        moves.push(*moved);
    }
    Ok(moves)
}
