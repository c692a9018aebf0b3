//! Storing rows off the request path: in memory first, and into the table in batches.

use std::{
    collections::BTreeMap,
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use actix_web::web::Data;
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_catalog::Live;
use skillyard_db::{Db, DbErr, Json, Text, now};
use skillyard_domain::{Channel, ItemName, Scope, TenantId, Timestamp, UserId};
use skillyard_platform::{Authorized, Caller, rights::Right};
use skillyard_skill::VersionId;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout_at},
};

use super::table::{self, Column, Folder, Holding, Model};
use crate::{Registry, lookup::Located};

/// Lets the rows of a burst share a commit.
const BETWEEN_FLUSHES: Duration = Duration::from_millis(100);
const AFTER_FAILURE: Duration = Duration::from_secs(2);
const EXPIRE_EVERY: Duration = Duration::from_secs(60 * 60);
/// Rows and their skills that may wait.
const MAX_WEIGHT: usize = 500_000;
const ROWS_PER_STATEMENT: usize = 100;

#[derive(Default)]
pub(crate) struct Inventory(Arc<Queue>);

#[derive(Default)]
struct Queue {
    pending: Mutex<Pending>,
    filled: Notify,
}

#[derive(Default)]
struct Pending {
    /// In the order of keys, so that two replicas lock rows alike and never deadlock.
    rows: BTreeMap<(TenantId, UserId, &'static str, String, String), Model>,
    weight: usize,
}

pub(crate) fn start(registry: &Data<Registry>) {
    let (queue, db) = (&registry.inventory.0, &registry.platform.db);
    tokio::spawn(keep_flushing(Arc::clone(queue), db.clone()));
}

fn subject_of(scope: &Scope, name: &ItemName) -> String {
    format!("{scope}/{}", name.key())
}

/// The version that the caller's token last fetched by this channel, and when. It lags a fetch by
/// a moment.
pub(crate) async fn last_fetched(
    caller: &Authorized<impl Right>,
    scope: &Scope,
    name: &ItemName,
) -> Result<Option<(VersionId, Timestamp)>, DbErr> {
    let row = table::current(caller.tenant())
        .filter(Column::Owner.eq(caller.user().as_str()))
        .filter(Column::Channel.eq(caller.origin().channel.as_str()))
        .filter(Column::Id.eq(&*caller.token.id))
        .filter(Column::Subject.eq(subject_of(scope, name)));
    let row = row.one(caller.reader()).await?;
    Ok(row.and_then(|row| Some((row.holdings().next()?.version_id, row.seen_at))))
}

impl Inventory {
    /// Notes that a client fetched one skill. Touches only memory.
    pub fn note(&self, caller: &Caller, scope: &Scope, live: &Live) {
        self.fetched(caller, scope, subject_of(scope, &live.name), [live]);
    }

    /// Notes that a client fetched a whole scope, in place of what it had of it.
    pub fn note_scope(&self, caller: &Caller, scope: &Scope, skills: &[Located]) {
        let skills = skills.iter().map(|skill| &*skill.live);
        self.fetched(caller, scope, scope.to_string(), skills);
    }

    fn fetched<'a>(
        &self,
        caller: &Caller,
        scope: &Scope,
        subject: String,
        skills: impl IntoIterator<Item = &'a Live>,
    ) {
        let channel = caller.origin().channel;
        // A person who reads a skill keeps no copy, and the command line reports its own.
        if matches!(channel, Channel::Cli | Channel::Web) {
            return;
        }
        let Some(scope) = caller.access().scope(scope, caller.user()) else {
            return;
        };
        let skills = skills.into_iter().map(|it| Holding::of(scope.clone(), it));
        self.add(Model {
            tenant: Text(caller.tenant().clone()),
            owner: Text(caller.user().clone()),
            channel: Text(channel),
            id: caller.token.id.to_string(),
            subject,
            host: None,
            folders: Json(vec![Folder {
                label: None,
                skills: skills.collect(),
            }]),
            seen_at: now(),
        });
    }

    /// False if too much is waiting.
    pub(super) fn add(&self, row: Model) -> bool {
        self.0.add(row)
    }
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, row: Model) -> bool {
        let weight = |row: &Model| 1 + row.folders.len() + row.holdings().count();
        let key = (
            row.tenant.0.clone(),
            row.owner.0.clone(),
            row.channel.as_str(),
            row.id.clone(),
            row.subject.clone(),
        );
        let mut pending = self.lock();
        let waiting = pending.rows.get(&key);
        if waiting.is_some_and(|it| it.seen_at > row.seen_at) {
            return true;
        }
        let total = pending.weight - waiting.map_or(0, weight) + weight(&row);
        if total > MAX_WEIGHT {
            return false;
        }
        pending.weight = total;
        pending.rows.insert(key, row);
        self.filled.notify_one();
        true
    }
}

async fn store(db: &Db, rows: &[Model]) -> Result<(), DbErr> {
    for batch in rows.chunks(ROWS_PER_STATEMENT) {
        table::put(db, batch).await?;
    }
    let owners = rows
        .chunk_by(|a, b| (&a.tenant, &a.owner, &a.channel) == (&b.tenant, &b.owner, &b.channel));
    for row in owners.filter_map(<[_]>::first) {
        table::trim(db, row).await?;
    }
    Ok(())
}

async fn keep_flushing(queue: Arc<Queue>, db: Db) {
    let mut next_expiry = Instant::now() + EXPIRE_EVERY;
    loop {
        _ = timeout_at(next_expiry, queue.filled.notified()).await;
        let rows: Vec<_> = mem::take(&mut *queue.lock()).rows.into_values().collect();
        if let Err(error) = store(&db, &rows).await {
            tracing::warn!(%error, "cannot store the inventory; will try again");
            rows.into_iter().for_each(|row| _ = queue.add(row));
            sleep(AFTER_FAILURE).await;
        }
        if Instant::now() >= next_expiry {
            next_expiry = Instant::now() + EXPIRE_EVERY;
            if let Err(error) = table::expire(&db).await {
                tracing::warn!(%error, "cannot delete the inventory's old rows");
            }
        }
        sleep(BETWEEN_FLUSHES).await;
    }
}
