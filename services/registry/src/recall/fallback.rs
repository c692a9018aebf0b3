//! What a name goes back to when its live version is recalled.

use std::{collections::HashMap, time::Duration};

use sea_orm::{ColumnTrait, Condition, QueryFilter, QueryOrder, QuerySelect};
use skillyard_api::ScanState;
use skillyard_catalog::{Recalls, find_contents};
use skillyard_db::{
    TenantTable, Write,
    entities::{event, pointer, recall, version},
    find_in, log,
};
use skillyard_domain::{Event, ItemName};
use skillyard_platform::Caller;
use skillyard_skill::VersionId;
use tokio::time::{Instant, timeout_at};

use crate::{Registry, error::Result, mirrors, scanning::tables::scan};

const CANDIDATES: u64 = 50;
/// A recall must not wait for a blob store that is down. What is not checked by then stays off.
const CHECK_TIME: Duration = Duration::from_secs(10);

pub(super) struct Fallbacks<'a> {
    registry: &'a Registry,
    caller: &'a Caller,
    deadline: Instant,
    /// Whether each has code by today's reading; none if it fails the checks.
    checked: HashMap<VersionId, Option<bool>>,
}

impl<'a> Fallbacks<'a> {
    pub fn new(registry: &'a Registry, caller: &'a Caller) -> Self {
        Self {
            registry,
            caller,
            deadline: Instant::now() + CHECK_TIME,
            checked: HashMap::new(),
        }
    }

    /// The last version that was live and was only replaced: never one that was deleted, rolled
    /// back from, recalled or otherwise known to be bad, nor code that no administrator here has
    /// let through.
    pub async fn of(
        &mut self,
        write: &Write,
        pointer: &pointer::Model,
    ) -> Result<Option<VersionId>> {
        let (db, tenant) = (write.connection(), write.tenant());
        let earlier = version::Entity::of(tenant)
            .filter(version::Column::Scope.eq(pointer.scope.to_string()))
            .filter(version::Column::Key.eq(&pointer.key))
            .filter(version::Column::LastActive.gt(last_emptied(write, pointer).await?))
            .filter(version::Column::RolledBack.eq(false))
            .order_by_desc(version::Column::LastActive)
            .limit(CANDIDATES)
            .all(db)
            .await?;
        let ids = earlier.iter().map(|row| *row.version_id);
        let recalls = find_in(
            db,
            recall::Entity::of(tenant),
            recall::Column::VersionId,
            ids,
        );
        let recalls = Recalls::from_iter(recalls.await?);
        let upstream = mirrors::recalled_upstream(write, &pointer.scope).await?;
        for row in earlier {
            let id = *row.version_id;
            let needed_review = row.has_code || row.author_kind.only_proposes();
            if recalls.get(&row.scope, id).is_some()
                || upstream.contains(&id)
                || has_failed_scan(write, id).await?
                || (row.has_code && has_same_code(write, pointer, id).await?)
                || (needed_review && was_live_elsewhere(write, &row).await?)
            {
                continue;
            }
            let has_code = self.check(write, &pointer.name, id).await?;
            if has_code.is_some_and(|has_code| needed_review || !has_code) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    async fn check(
        &mut self,
        write: &Write,
        name: &ItemName,
        id: VersionId,
    ) -> Result<Option<bool>> {
        if let Some(&known) = self.checked.get(&id) {
            return Ok(known);
        }
        let contents = find_contents(write.connection(), write.tenant(), [id]).await?;
        let version = vec![(name.clone(), contents.get(id)?)];
        let inspecting = self.registry.inspect_all(self.caller, version);
        let inspected = timeout_at(self.deadline, inspecting).await.ok();
        let inspection = inspected.and_then(|all| all.ok()?.pop()?.ok());
        let has_code = (inspection.filter(|it| it.gate.is_ok())).map(|it| it.has_code());
        self.checked.insert(id, has_code);
        Ok(has_code)
    }
}

/// The sequence at which the name, or one that it was renamed from, last had nothing live.
async fn last_emptied(write: &Write, pointer: &pointer::Model) -> Result<i64> {
    let about = |key| event::Column::Subject.eq(log::subject(&*pointer.scope, key));
    let mut names = Condition::any().add(about(&pointer.key));
    for (key, until) in pointer.former_names.iter() {
        let in_time = event::Column::Sequence.lte(*until);
        names = names.add(Condition::all().add(about(key)).add(in_time));
    }
    let last = event::Entity::of(write.tenant())
        .filter(names)
        .filter(log::is_move())
        .filter(event::Column::Record.contains("\"to\":null"))
        .order_by_desc(event::Column::Sequence)
        .one(write.connection())
        .await?;
    Ok(last.map_or(0, |row| row.sequence))
}

async fn has_failed_scan(write: &Write, id: VersionId) -> Result<bool> {
    let row = scan::of_version(write.tenant(), id)
        .one(write.connection())
        .await?;
    Ok(row.is_some_and(|row| matches!(row.state.0, ScanState::Failed)))
}

/// Whether it differs from the live version only in Markdown, so that going back would recall no code.
async fn has_same_code(write: &Write, pointer: &pointer::Model, id: VersionId) -> Result<bool> {
    let ids: Vec<_> = pointer
        .version_id
        .as_deref()
        .copied()
        .into_iter()
        .chain([id])
        .collect();
    let contents = find_contents(write.connection(), write.tenant(), ids.clone()).await?;
    let mut rests = Vec::new();
    for id in ids {
        let mut files = contents.get(id)?.files.files().to_vec();
        files.retain(|file| !file.path.as_str().ends_with(".md"));
        rests.push(files);
    }
    Ok(matches!(&rests[..], [live, earlier] if live == earlier && !live.is_empty()))
}

/// Whether its last time live is one that an import only replayed.
async fn was_live_elsewhere(write: &Write, version: &version::Model) -> Result<bool> {
    let row = event::Entity::of(write.tenant())
        .filter(event::Column::Sequence.eq(version.last_active))
        .one(write.connection())
        .await?;
    let event = row.as_ref().map(log::parse).transpose()?.map(|it| it.event);
    Ok(!matches!(event, Some(Event::PointerMoved(moved)) if moved.imported.is_none()))
}
