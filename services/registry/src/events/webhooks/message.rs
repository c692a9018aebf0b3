//! From the log to the bodies that a webhook is sent.

use serde_json::{Value, json};
use skillyard_api::WebhookFormat;
use skillyard_db::{
    Db, DbErr,
    log::{self, Batch},
    new_id, now,
};
use skillyard_domain::{Record, Timestamp};
use skillyard_skill::Digest;
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use super::{chat, webhook};

const BATCH_EVENTS: u64 = 500;

pub(crate) struct Message {
    /// The same at every attempt.
    pub id: String,
    pub body: String,
}

impl Message {
    /// One that comes from no event. `unique` gives its id.
    pub fn of_type(kind: &str, unique: &str, data: Value) -> Self {
        message(unique, &envelope(kind, now(), data))
    }
}

/// What a stretch of the log has for one webhook.
pub(super) struct Due {
    /// Each with the last sequence that it covers.
    pub messages: Vec<(i64, Message)>,
    pub through: i64,
}

/// The first messages past `after`.
pub(super) async fn due(
    db: &Db,
    hook: &webhook::Model,
    after: i64,
    head: i64,
) -> Result<Due, DbErr> {
    let read = |after| log::about_skills(db.reader(), &hook.tenant, (after, head), BATCH_EVENTS);
    let mut batch = read(after).await?;
    let messages = match *hook.format {
        WebhookFormat::Standard => batch
            .records
            .iter()
            .filter_map(|record| standard(hook, record))
            .collect(),
        WebhookFormat::Chat => {
            while batch.through < head && finish_last_write(read(batch.through).await?, &mut batch)
            {
            }
            let writes = batch.records.chunk_by(is_same_write);
            writes.filter_map(|write| summary(hook, write)).collect()
        }
    };
    Ok(Due {
        messages,
        through: batch.through,
    })
}

pub(super) fn ping(hook: &webhook::Model) -> Message {
    let body = match *hook.format {
        WebhookFormat::Standard => {
            envelope("webhook.test", now(), json!({ "webhook_id": hook.id }))
        }
        WebhookFormat::Chat => json!({ "text": "This is a test of a Skillyard webhook." }),
    };
    message(&new_id(), &body)
}

/// Moves what belongs to the last write of `batch` from `next`, and says if more of it may follow.
fn finish_last_write(next: Batch, batch: &mut Batch) -> bool {
    for record in next.records {
        if !batch
            .records
            .last()
            .is_some_and(|last| is_same_write(last, &record))
        {
            return false;
        }
        batch.through = record.sequence;
        batch.records.push(record);
    }
    batch.through = next.through;
    true
}

fn is_same_write(one: &Record, other: &Record) -> bool {
    one.at == other.at && one.origin == other.origin
}

fn standard(hook: &webhook::Model, record: &Record) -> Option<(i64, Message)> {
    let notice = hook.notice(record)?;
    let body = envelope(&notice.kind.to_string(), notice.at, json!(notice));
    Some(ending_at(record, hook, &body))
}

fn summary(hook: &webhook::Model, write: &[Record]) -> Option<(i64, Message)> {
    let notices = write.iter().filter_map(|record| hook.notice(record));
    let body = json!({ "text": chat::text(notices.collect())? });
    Some(ending_at(write.last()?, hook, &body))
}

fn envelope(kind: &str, at: Timestamp, data: Value) -> Value {
    let at = OffsetDateTime::UNIX_EPOCH.saturating_add(time::Duration::milliseconds(at));
    json!({ "type": kind, "timestamp": at.format(&Rfc3339).ok(), "data": data })
}

fn ending_at(last: &Record, hook: &webhook::Model, body: &Value) -> (i64, Message) {
    let unique = format!("{}/{}/{}", hook.id, last.epoch, last.sequence);
    (last.sequence, message(&unique, body))
}

fn message(unique: &str, body: &Value) -> Message {
    Message {
        id: format!("msg_{:.32}", Digest::of(unique.as_bytes()).to_string()),
        body: body.to_string(),
    }
}
