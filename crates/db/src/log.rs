//! The event log: ordered, append-only and hash-chained, one for each tenant.

use std::fmt::Display;

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DbErr, QueryFilter, QueryOrder, QuerySelect,
};
use skillyard_domain::{Event, Origin, Record, ScopeId, TenantId, Timestamp};
use skillyard_skill::Digest;

use crate::{
    TenantTable, Text, by_size,
    entities::{event, tenant},
    find_many,
};

/// What an event is about, so that a reader fetches only the kinds that it follows.
#[derive(Debug, Clone, Copy)]
pub enum Topic {
    Access,
    Pointers,
    Switches,
    Recalls,
    /// Drafts, tags and proposals, which change nothing that is live.
    Versions,
    /// Settings and refused attempts, which no snapshot holds.
    Audit,
}

impl Topic {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Access => "access",
            Self::Pointers => "pointers",
            Self::Switches => "switches",
            Self::Recalls => "recalls",
            Self::Versions => "versions",
            Self::Audit => "audit",
        }
    }
}

/// How the log indexes the events of one name.
pub fn subject(scope: &impl Display, key: &str) -> String {
    format!("{scope}/{key}")
}

/// Picks the events that moved a pointer.
pub fn is_move() -> Condition {
    Condition::all()
        .add(event::Column::Topic.eq(Topic::Pointers.as_str()))
        .add(event::Column::Kind.eq("pointer_moved"))
}

/// What the first event of a tenant chains from.
pub const CHAIN_START: Digest = Digest::from_bytes([0; 32]);

/// Moves `head` past one more event, and gives that event's row.
pub fn advance(
    head: &mut tenant::Model,
    at: Timestamp,
    origin: Origin,
    event: Event,
) -> Result<event::Model, DbErr> {
    head.sequence += 1;
    let record = Record {
        format: Record::FORMAT,
        tenant: head.tenant.0.clone(),
        epoch: head.epoch,
        sequence: head.sequence,
        at,
        origin,
        event,
    };
    let row = chained(*head.chain, &record)?;
    head.chain = row.chain;
    Ok(row)
}

/// The row for `record`. Its hash covers the stored text, so it can be checked without parsing.
pub fn chained(previous: Digest, record: &Record) -> Result<event::Model, DbErr> {
    let text = serde_json::to_string(record).map_err(|cause| DbErr::Json(cause.to_string()))?;
    let (topic, subject) = match &record.event {
        Event::TenantCreated
        | Event::TenantSuspended
        | Event::TenantResumed
        | Event::Restored { .. }
        | Event::UserCreated { .. }
        | Event::ProjectCreated { .. }
        | Event::MemberChanged { .. }
        | Event::TokenCreated { .. }
        | Event::TokenRevoked { .. }
        | Event::UserChanged { .. }
        | Event::AgentCreated { .. }
        | Event::MirrorCreated { .. }
        | Event::MirrorRemoved { .. }
        | Event::KeyRotated { .. }
        | Event::RulesChanged { .. } => (Topic::Access, None),
        Event::SettingChanged { .. } | Event::Refused { .. } | Event::TenantErased { .. } => {
            (Topic::Audit, None)
        }
        Event::RecallChanged { .. } => (Topic::Recalls, None),
        // `audit verify` expects a subject of every event that has a scope and a name.
        Event::NameCleared { scope, name, .. } => {
            (Topic::Pointers, Some(subject(scope, &name.key())))
        }
        Event::SwitchSet { scope, name, .. } => {
            (Topic::Switches, Some(subject(scope, &name.key())))
        }
        Event::PointerMoved(moved) => (
            Topic::Pointers,
            Some(subject(&moved.scope, &moved.name.key())),
        ),
        Event::DraftStored { scope, name, .. }
        | Event::VersionRecallChanged { scope, name, .. }
        | Event::TagMoved { scope, name, .. }
        | Event::ProposalChanged { scope, name, .. }
        | Event::ProposalCommented { scope, name, .. } => {
            (Topic::Versions, Some(subject(scope, &name.key())))
        }
    };
    Ok(event::Model {
        tenant: Text(record.tenant.clone()),
        sequence: record.sequence,
        topic: topic.as_str().to_owned(),
        kind: record.event.kind().to_owned(),
        actor: record.origin.user.to_string(),
        at: record.at,
        subject,
        chain: Text(link(previous, &text)),
        record: text,
    })
}

/// The hash of the entry with that text.
pub fn link(previous: Digest, text: &str) -> Digest {
    Digest::of(&[previous.as_bytes(), text.as_bytes()].concat())
}

pub fn parse(row: &event::Model) -> Result<Record, DbErr> {
    serde_json::from_str(&row.record).map_err(|cause| DbErr::Json(cause.to_string()))
}

/// The events of one topic after `sequence`, oldest first.
pub async fn since(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    topic: Topic,
    sequence: i64,
) -> Result<Vec<Event>, DbErr> {
    let select = event::Entity::of(tenant)
        .filter(event::Column::Sequence.gt(sequence))
        .filter(event::Column::Topic.eq(topic.as_str()))
        .order_by_asc(event::Column::Sequence);
    let rows = find_many(db, select).await?;
    let event = |row| Ok(parse(&row)?.event);
    by_size(rows.len(), move || rows.into_iter().map(event).collect()).await?
}

/// The scope of an event about a skill or a collection.
pub fn scope_of(event: &Event) -> Option<&ScopeId> {
    match event {
        Event::PointerMoved(moved) => Some(&moved.scope),
        Event::DraftStored { scope, .. }
        | Event::VersionRecallChanged { scope, .. }
        | Event::NameCleared { scope, .. }
        | Event::TagMoved { scope, .. }
        | Event::ProposalChanged { scope, .. }
        | Event::ProposalCommented { scope, .. } => Some(scope),
        _ => None,
    }
}

/// A stretch of the log, from just past `after` to `through`.
pub struct Batch {
    pub after: i64,
    pub through: i64,
    /// Its events of the topics asked for, oldest first.
    pub records: Vec<Record>,
}

/// The first stretch past `after` that ends at `head` or holds `limit` records.
pub async fn about_skills(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    range: (i64, i64),
    limit: u64,
) -> Result<Batch, DbErr> {
    let topics = [Topic::Pointers, Topic::Versions];
    about(db, tenant, &topics, range, limit).await
}

/// As [`about_skills`], for any topics.
pub async fn about(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    topics: &[Topic],
    (after, head): (i64, i64),
    limit: u64,
) -> Result<Batch, DbErr> {
    let rows = event::Entity::of(tenant)
        .filter(event::Column::Sequence.gt(after))
        .filter(event::Column::Sequence.lte(head))
        .filter(event::Column::Topic.is_in(topics.iter().map(|topic| topic.as_str())))
        .order_by_asc(event::Column::Sequence)
        .limit(limit)
        .all(db)
        .await?;
    let last_of_full = rows.last().filter(|_| rows.len() as u64 == limit);
    Ok(Batch {
        after,
        through: last_of_full.map_or(head, |row| row.sequence),
        records: rows.iter().map(parse).collect::<Result<_, _>>()?,
    })
}
