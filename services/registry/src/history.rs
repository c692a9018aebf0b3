//! The history of one name, read from one state of the database.

use sea_orm::{ColumnTrait, Condition, QueryFilter, QueryOrder, QuerySelect};
use skillyard_api::{EventMetadata, History, HistoryEvent, Import, Installation, Status, Version};
use skillyard_catalog::find_contents;
use skillyard_db::{
    DbTransaction, TenantTable,
    entities::{event, pointer, version},
    log,
};
use skillyard_domain::{Event, Imported, ItemName, Record, policy::Action};
use skillyard_platform::{Authorized, Page, rights::Read};
use skillyard_skill::VersionId;

use crate::{
    error::{Error, Result},
    lookup::{pointer_of, tags_of, visible_versions},
    review,
};

pub(crate) async fn read(proof: &Authorized<Read>, name: &ItemName, page: Page) -> Result<History> {
    let (scope, key) = (proof.scope().name(), name.key());
    let absent = || Error::NoHistory {
        name: name.clone(),
        scope: scope.clone(),
    };
    let db = proof.db().snapshot().await?;
    let visible = || visible_versions(proof, &key);
    let first = visible()
        .order_by_asc(version::Column::Number)
        .one(&db)
        .await?
        .ok_or_else(absent)?;
    let pointer = pointer_of(proof, &key).one(&db).await?.ok_or_else(absent)?;
    let active = pointer.version_id.as_deref().copied();

    let rows = visible().order_by_desc(version::Column::Number);
    let rows = rows
        .offset(page.offset())
        .limit(page.rows_to_fetch())
        .all(&db)
        .await?;
    let (rows, more_versions) = page.of_fetched(rows);
    let (events, more_events) = page.of_fetched(moves(proof, &db, &pointer, page).await?);
    let ids = rows.iter().map(|row| *row.version_id).chain(active);
    let contents = find_contents(&db, proof.tenant(), ids).await?;
    let manifest =
        |id| Ok::<_, Error>(review::manifest(&pointer.name, &scope, &*contents.get(id)?));
    let recalls = proof.recalls().await?;
    let tags = tags_of(proof, &key).all(&db).await?;
    let rollback_version_id = rollback_target(proof, &db, &key, active).await?;

    let versions = rows.into_iter().map(|row| {
        let own_tags = tags.iter().filter(|tag| tag.version_id == row.version_id);
        Ok(Version {
            version_id: *row.version_id,
            number: row.number as u32,
            created_at: row.created_at,
            active: active == Some(*row.version_id),
            draft: row.last_active.is_none(),
            rolled_back: row.rolled_back,
            has_code: row.has_code,
            author: row.author.0,
            author_kind: *row.author_kind,
            tags: own_tags.map(|row| row.tag.0.clone()).collect(),
            git: row.git.map(|git| git.0),
            mirrored: row.mirrored.map(|mirrored| mirrored.0),
            recalled: (recalls.get(proof.scope(), *row.version_id)).map(|it| it.reason.clone()),
            manifest: manifest(*row.version_id)?,
        })
    });
    Ok(History {
        installation: Installation {
            installation_id: log::subject(proof.scope(), &key),
            place: review::place(&scope),
            name: pointer.name.0.clone(),
            normalized_name: key,
            slug: pointer.name.bare().folder(),
            active_version_id: active,
            created_at: first.created_at,
            updated_at: pointer.updated_at.max(first.created_at),
        },
        status: Status {
            name: pointer.name.0.clone(),
            place: review::place(&scope),
            installed: true,
            active: active.is_some(),
            active_version_id: active,
            manifest: active.map(manifest).transpose()?,
            created_at: first.created_at,
            read_only: !proof.may(Action::Contribute(proof.scope())),
            rollback_available: rollback_version_id.is_some(),
            rollback_version_id,
            generation: pointer.generation as u64,
        },
        events,
        versions: versions.collect::<Result<_>>()?,
        next_offset: more_versions.or(more_events),
    })
}

/// The version that was live last, leaving out any that was rolled back from, so that rolling back
/// twice goes back twice.
async fn rollback_target(
    proof: &Authorized<Read>,
    db: &DbTransaction,
    key: &str,
    active: Option<VersionId>,
) -> Result<Option<VersionId>> {
    let recalls = proof.recalls().await?;
    let latest = visible_versions(proof, key)
        .filter(version::Column::LastActive.is_not_null())
        .filter(version::Column::RolledBack.eq(false))
        .order_by_desc(version::Column::LastActive)
        .limit(2 + recalls.iter().count() as u64);
    let mut ids = latest.all(db).await?.into_iter().map(|row| *row.version_id);
    Ok(ids.find(|id| Some(*id) != active && recalls.get(proof.scope(), *id).is_none()))
}

/// The moves of this name, and those of its former names up to each rename.
async fn moves(
    proof: &Authorized<Read>,
    db: &DbTransaction,
    pointer: &pointer::Model,
    page: Page,
) -> Result<Vec<HistoryEvent>> {
    let about = |key| event::Column::Subject.eq(log::subject(proof.scope(), key));
    let mut names = Condition::any().add(about(&pointer.key));
    for (key, until) in pointer.former_names.iter() {
        names = names.add(
            Condition::all()
                .add(about(key))
                .add(event::Column::Sequence.lte(*until)),
        );
    }
    let rows = event::Entity::of(proof.tenant())
        .filter(names)
        .filter(log::is_move())
        .order_by_desc(event::Column::Sequence)
        .offset(page.offset())
        .limit(page.rows_to_fetch())
        .all(db)
        .await?;
    let records = rows.iter().map(log::parse).collect::<Result<Vec<_>, _>>()?;
    Ok(records
        .into_iter()
        .filter_map(|record| history_event(proof, &pointer.name, record))
        .collect())
}

/// A former name may be off the token's allowlist, and a proposal is seen only by some.
fn history_event(
    proof: &Authorized<Read>,
    name: &ItemName,
    record: Record,
) -> Option<HistoryEvent> {
    let Event::PointerMoved(moved) = record.event else {
        return None;
    };
    let is_allowed = |name: &ItemName| proof.actor.bounds.admits_skill(&name.key());
    let here = Imported {
        at: record.at,
        user: record.origin.user,
        kind: record.origin.kind,
        channel: record.origin.channel,
    };
    let import = moved.imported.as_ref().map(|_| Import {
        by: here.user.clone(),
        at: here.at,
    });
    let made = moved.imported.clone().unwrap_or(here);
    Some(HistoryEvent {
        event_id: moved.id(record.at),
        event: moved.cause,
        from_version_id: moved.from,
        to_version_id: moved.to,
        created_at: made.at,
        metadata: EventMetadata {
            actor: made.user,
            actor_kind: made.kind,
            channel: made.channel,
            imported: import,
            name: Some(moved.name)
                .filter(is_allowed)
                .unwrap_or_else(|| name.clone()),
            generation: moved.generation,
            other_name: moved.other_name.filter(is_allowed),
            proposal_id: moved
                .proposal_id
                .filter(|_| proof.may(Action::Oversee(proof.scope()))),
            git: moved.source,
            promoted_from: moved
                .promoted_from
                .map(|scope| review::place(&scope.name()).scope),
        },
    })
}
