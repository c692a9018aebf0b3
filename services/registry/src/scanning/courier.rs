//! Sends waiting versions to their tenants' scanners. Every replica looks, and whichever moves a
//! row's `due_at` on first has that version to itself until then.

use std::{collections::HashMap, time::Duration};

use actix_web::web::Data;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::try_join_all;
use reqwest::StatusCode;
use sea_orm::{ColumnTrait, EntityTrait, ModelTrait, QueryFilter, QueryOrder, QuerySelect, Set};
use serde_json::json;
use skillyard_api::{ScanState, ScanVerdict};
use skillyard_background as background;
use skillyard_blobs::BlobError;
use skillyard_catalog::find_contents;
use skillyard_db::{DbErr, Json, TenantTable, now};
use skillyard_domain::{TenantId, Timestamp};
use skillyard_platform::{ApiError, Outbound, OutboundError};
use skillyard_skill::{Manifest, VersionId};
use tokio::{task::JoinHandle, time::timeout};

use super::{
    tables::{scan, scanner},
    verdicts,
};
use crate::{
    Registry,
    error::Result,
    events::webhooks::{Endpoint, FIRST_RETRY, LONGEST_RETRY, Message, SendError, TIMEOUT},
};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// How soon a replica finds a first scanner that was set through another.
const IDLE_LOOK_EVERY: Duration = Duration::from_secs(10);
const AT_ONCE: u64 = 4;
/// Outlasts reading the files, the request and its answer.
const LEASE: Timestamp = 4 * TIMEOUT.as_millis() as Timestamp;
const MAX_ANSWER_BYTES: usize = 1 << 20;

/// Authors read these, so none holds anything of the answer.
#[derive(Debug, thiserror::Error)]
enum Unanswered {
    #[error(transparent)]
    Send(#[from] SendError),
    #[error(transparent)]
    Read(#[from] OutboundError),
    #[error("its answer was not a verdict")]
    NoVerdict,
    #[error("the version's files could not be read")]
    Files,
}

/// A task for each tenant, so that a slow scanner holds up no other.
pub(super) async fn supervise(registry: Data<Registry>) {
    let mut couriers: HashMap<TenantId, JoinHandle<()>> = HashMap::new();
    loop {
        couriers.retain(|_, task| !task.is_finished());
        let scanners = scanner::Entity::find()
            .all(registry.platform.db.reader())
            .await;
        let scanners = scanners
            .inspect_err(|cause| tracing::warn!(%cause, "cannot list the scanners"))
            .unwrap_or_default();
        let pause = if scanners.is_empty() {
            IDLE_LOOK_EVERY
        } else {
            LOOK_EVERY
        };
        for scanner in scanners {
            let (tenant, registry) = (scanner.tenant.0.clone(), registry.clone());
            couriers.entry(tenant).or_insert_with(|| {
                tokio::spawn(async move {
                    if let Err(cause) = drain(&registry, &scanner).await {
                        tracing::warn!(%cause, tenant = %*scanner.tenant, "scanning is held up");
                    }
                })
            });
        }
        let _ = timeout(pause, registry.scanners.set.notified()).await;
    }
}

async fn drain(registry: &Registry, scanner: &scanner::Model) -> Result<(), DbErr> {
    let db = registry.platform.db.reader();
    loop {
        let due = scan::Entity::of(&scanner.tenant)
            .filter(scan::Column::DueAt.lte(now()))
            .order_by_asc(scan::Column::DueAt)
            .limit(AT_ONCE)
            .all(db)
            .await?;
        // Read second, so that a scanner is sent nothing that was stored after it was replaced.
        if due.is_empty()
            || scanner::Entity::of(&scanner.tenant).one(db).await?.as_ref() != Some(scanner)
        {
            return Ok(());
        }
        try_join_all(due.into_iter().map(|row| attempt(registry, scanner, row))).await?;
    }
}

async fn attempt(
    registry: &Registry,
    scanner: &scanner::Model,
    mut row: scan::Model,
) -> Result<(), DbErr> {
    let (db, id) = (&registry.platform.db, *row.version_id);
    if !postpone(registry, &mut row, LEASE).await? {
        return Ok(());
    }
    let Ok(content) = find_contents(db.reader(), &row.tenant, [id]).await?.get(id) else {
        return forget(registry, scanner, row).await;
    };
    let (wait, last_error) = match ask(registry, scanner, id, &content.files).await {
        Ok(Some(verdict)) => return verdicts::record(db, scanner, id, verdict).await.map(drop),
        Ok(None) => (LONGEST_RETRY, None),
        Err(error) => {
            tracing::warn!(%error, tenant = %*row.tenant, "a scanner did not answer");
            // About as long as it has waited already, so that waits double.
            let wait = (now() - row.created_at).clamp(FIRST_RETRY, LONGEST_RETRY);
            (wait, Some(error.to_string()))
        }
    };
    row.state = Json(ScanState::Pending { last_error });
    postpone(registry, &mut row, wait).await.map(drop)
}

/// Saves the row's state too. False if it was settled, or taken by another replica, since it was read.
async fn postpone(
    registry: &Registry,
    row: &mut scan::Model,
    wait: Timestamp,
) -> Result<bool, DbErr> {
    let seen = row.due_at.replace(now() + wait);
    let update = scan::Entity::update_in(&row.tenant)
        .set(scan::ActiveModel {
            due_at: Set(row.due_at),
            state: Set(row.state.clone()),
            ..Default::default()
        })
        .filter(scan::Column::VersionId.eq(row.version_id.to_string()))
        .filter(scan::Column::DueAt.eq(seen));
    Ok(update
        .exec(registry.platform.db.writer())
        .await?
        .rows_affected
        == 1)
}

/// A push that keeps going queues what it then refuses. Under the lock, no other is storing it.
async fn forget(
    registry: &Registry,
    scanner: &scanner::Model,
    row: scan::Model,
) -> Result<(), DbErr> {
    let id = *row.version_id;
    if let Some(write) = verdicts::write_as(&registry.platform.db, scanner).await? {
        let contents = find_contents(write.connection(), write.tenant(), [id]).await?;
        if contents.get(id).is_err() {
            row.delete(write.connection()).await?;
            write.commit().await?;
        }
    }
    Ok(())
}

/// None if the scanner will call back.
async fn ask(
    registry: &Registry,
    scanner: &scanner::Model,
    id: VersionId,
    files: &Manifest,
) -> Result<Option<ScanVerdict>, Unanswered> {
    let message = message(registry, scanner, id, files)
        .await
        .map_err(|cause| {
            tracing::warn!(%cause, tenant = %*scanner.tenant, "cannot read a version to scan");
            Unanswered::Files
        })?;
    let endpoint = Endpoint {
        tenant: &scanner.tenant,
        sealed_url: &scanner.sealed_url,
        sealed_key: &scanner.sealed_key,
    };
    let response = endpoint.post(&registry.platform, &message).await?;
    if response.status() == StatusCode::ACCEPTED {
        return Ok(None);
    }
    let body = timeout(TIMEOUT, Outbound::read(response, MAX_ANSWER_BYTES)).await;
    let body = body.map_err(|_| OutboundError::TimedOut)??;
    serde_json::from_slice(&body)
        .map(Some)
        .map_err(|_| Unanswered::NoVerdict)
}

async fn message(
    registry: &Registry,
    scanner: &scanner::Model,
    id: VersionId,
    files: &Manifest,
) -> Result<Message> {
    let digests: Vec<_> = files.files().iter().map(|file| file.sha256).collect();
    let stored = registry.blobs.get_many(&scanner.tenant, digests).await?;
    let mut contents = Vec::new();
    for file in files.files() {
        let builtin = registry.builtin.blobs.get(&file.sha256);
        let bytes = stored.get(&file.sha256).or(builtin);
        contents.push((
            file.clone(),
            bytes.ok_or(BlobError::Corrupt(file.sha256))?.clone(),
        ));
    }
    let mut data = json!({
        "tenant": *scanner.tenant,
        "version_id": id,
        "ticket": verdicts::ticket(&registry.platform, scanner, id)?,
    });
    let unique = format!("{}/{id}", scanner.id);
    let encoded = background::run(move || {
        let files = contents.into_iter().map(|(file, bytes)| {
            let mut entry = json!(file);
            entry["base64"] = BASE64_STANDARD.encode(bytes).into();
            entry
        });
        data["files"] = files.collect();
        Message::of_type("version.scan", &unique, data)
    });
    Ok(encoded.await.map_err(ApiError::from)?)
}
