//! Reading objects from the store, each checked against what the database expects of it.

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use sea_orm::DatabaseConnection;
use sha2::{Digest as _, Sha256};
use skillyard_blobs::Store;
use skillyard_skill::Digest;

use crate::objects::{Expected, Kind, Object, Part};

const PARALLEL_PACKS: usize = 4;
/// One request each, since a bucket's client limits how long a request may take.
const READ_BYTES: u64 = 4 << 20;

pub(crate) enum Step<'a> {
    Begin,
    Bytes(&'a [u8]),
    Whole,
    /// A server removed it since the snapshot, and with good reason.
    Gone,
    Damaged(String),
}

/// Tells `each` of every object: `Begin`, its bytes, and then how it stands.
pub(crate) async fn read_all(
    db: &DatabaseConnection,
    store: &Store,
    list: impl Iterator<Item = serde_json::Result<Expected>>,
    mut each: impl FnMut(&Object, Step<'_>) -> Result<()>,
) -> Result<()> {
    let with_pack = |expected: serde_json::Result<Expected>| async move {
        let (expected, mut pack) = (expected?, None);
        if expected.object.kind == Kind::Pack {
            let key = expected.object.key();
            let read = async { store.objects().get(&key).await?.bytes().await };
            pack = if_present(read.await)?;
        }
        anyhow::Ok((expected, pack))
    };
    let mut all = std::pin::pin!(stream::iter(list).map(with_pack).buffered(PARALLEL_PACKS));
    while let Some((Expected { object, parts }, pack)) = all.try_next().await? {
        each(&object, Step::Begin)?;
        let mut send = |bytes: &[u8]| each(&object, Step::Bytes(bytes));
        let (is_there, wrong) = match object.kind {
            Kind::Pack => (
                pack.is_some(),
                check_pack(pack.unwrap_or_default(), &parts, send)?,
            ),
            Kind::JobFile => {
                let found = read_job_file(store, &object, &mut send).await?;
                let wrong = parts
                    .iter()
                    .filter(|it| found != Some((it.digest, it.size)));
                (found.is_some(), wrong.map(|it| it.digest).collect())
            }
        };
        let key = object.key();
        let verdict = match wrong.first() {
            None => Step::Whole,
            Some(_) if !object.should_have(db, &wrong).await? => Step::Gone,
            Some(_) if !is_there => Step::Damaged(format!("{key} is missing from the store")),
            Some(first) => Step::Damaged(format!(
                "{key} does not match its hashes in {} of {} files, such as {first}",
                wrong.len(),
                parts.len()
            )),
        };
        each(&object, verdict)?;
    }
    Ok(())
}

/// Gives the blobs that are not whole. All outside the index is sent as zeros, since it may be
/// what a purge has yet to erase.
fn check_pack(
    pack: Bytes,
    parts: &[Part],
    mut send: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Vec<Digest>> {
    let (mut clean, mut wrong) = (vec![0; pack.len()], Vec::new());
    for part in parts {
        let range = part.start as usize..part.start.saturating_add(part.size) as usize;
        match pack.get(range.clone()) {
            Some(blob) if Digest::of(blob) == part.digest => clean[range].copy_from_slice(blob),
            _ => wrong.push(part.digest),
        }
    }
    send(&clean)?;
    Ok(wrong)
}

/// Its hash and size; none if it is missing.
async fn read_job_file(
    store: &Store,
    object: &Object,
    mut send: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Option<(Digest, u64)>> {
    let (store, key, mut hash) = (store.objects(), object.key(), Sha256::new());
    let Some(size) = if_present(store.head(&key).await)?.map(|meta| meta.size) else {
        return Ok(None);
    };
    for start in (0..size).step_by(READ_BYTES as usize) {
        let range = start..size.min(start + READ_BYTES);
        let Some(bytes) = if_present(store.get_range(&key, range).await)? else {
            return Ok(None);
        };
        hash.update(&bytes);
        send(&bytes)?;
    }
    Ok(Some((Digest::from_bytes(hash.finalize().into()), size)))
}

pub(crate) fn if_present<T>(read: object_store::Result<T>) -> Result<Option<T>> {
    match read {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        read => read.map(Some).context("cannot read the blob store"),
    }
}
