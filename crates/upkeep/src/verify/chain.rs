//! A tenant's log, from its first entry to its head.

use anyhow::Result;
use futures_util::TryStreamExt;
use sea_orm::{DatabaseTransaction, DbErr, QueryOrder};
use skillyard_db::{
    TenantTable,
    entities::{event, tenant},
    log,
};
use skillyard_skill::Digest;

use super::Findings;

/// Reports only the first break, since nothing after it can be judged.
pub(super) async fn check(
    db: &DatabaseTransaction,
    head: &tenant::Model,
    findings: &mut Findings,
) -> Result<()> {
    let entries = event::Entity::of(&head.tenant).order_by_asc(event::Column::Sequence);
    let mut entries = std::pin::pin!(entries.stream(db).await?);
    let (mut next, mut hash) = (1, log::CHAIN_START);
    let cause = loop {
        let entry = match entries.try_next().await {
            Ok(Some(entry)) => entry,
            Ok(None) if next <= head.sequence => break "it is missing, with all that followed",
            Ok(None) if hash == *head.chain => return Ok(()),
            Ok(None) => {
                next -= 1;
                break "it is the last, but is not the tenant's head";
            }
            Err(DbErr::Type(_)) => break "it cannot be read",
            Err(cause) => return Err(cause.into()),
        };
        if next > head.sequence {
            break "it is past the tenant's head";
        } else if entry.sequence != next {
            break "it is missing";
        } else if *entry.chain != log::link(hash, &entry.record) {
            break "its hash does not follow from its text and the entry before it";
        } else if !agrees_with_record(hash, &entry) {
            break "its columns disagree with its text";
        }
        (next, hash) = (next + 1, *entry.chain);
        findings.events += 1;
    };
    let tenant = &*head.tenant;
    findings.add(format_args!(
        "the log of {tenant} is broken at entry {next}: {cause}"
    ));
    Ok(())
}

fn agrees_with_record(previous: Digest, entry: &event::Model) -> bool {
    let made = log::parse(entry).and_then(|record| log::chained(previous, &record));
    // An older release may have spelt the same record differently.
    made.is_ok_and(|made| {
        let (record, chain) = (entry.record.clone(), entry.chain);
        *entry
            == event::Model {
                record,
                chain,
                ..made
            }
    })
}
