//! Taking in a push: its stream goes to a spool, and each item is then checked from its bytes.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Read},
    sync::Arc,
    time::Duration,
};

use actix_web::web::Payload;
use futures_util::{StreamExt, stream::poll_fn};
use rayon::prelude::*;
use skillyard_api::{Amends, Push, PushItem, Terms, stream::Reader};
use skillyard_background as background;
use skillyard_blobs::{BlobError, Spool};
use skillyard_catalog::View;
use skillyard_domain::ItemName;
use skillyard_platform::{ApiError, Authorized, rights::Contribute};
use skillyard_skill::{Digest, FileEntry, Limits, Package};
use tokio::sync::mpsc;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::{
    Registry,
    checks::{self, Checked, Vetted},
    error::{Error, Result},
    ledger::{Intent, Membership, Provenance, Request},
    publish::Publication,
    scanning::Waivers,
    storage::{Fetched, in_batches},
};

const MAX_PUSH_ITEMS: usize = 100_000;
pub(crate) const MAX_PUSH_BYTES: u64 = 4 << 30;

/// A sender that stalls holds a thread, so it may not stall for long.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// The blobs that a push need not send: those of the version that is live under that name. The
/// caller can read them, so the answer tells nothing of what else the tenant holds.
pub(crate) fn present<'a>(view: &'a View, name: &ItemName) -> HashMap<Digest, &'a FileEntry> {
    let files = view
        .first(&name.key())
        .map_or(&[][..], |entry| entry.live.content.files.files());
    files.iter().map(|file| (file.sha256, file)).collect()
}

pub(crate) async fn stream(payload: Payload, limits: Limits) -> Result<(Push, Spool)> {
    read_body(payload, move |body| decode(body, limits)).await
}

/// Decodes the body as it arrives.
pub(crate) async fn read_body<T: Send + 'static>(
    mut payload: Payload,
    decode: impl FnOnce(&mut dyn Read) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, mut receiver) = mpsc::channel(8);
    let mut body = SyncIoBridge::new(StreamReader::new(poll_fn(move |cx| receiver.poll_recv(cx))));
    let decoded = background::run(move || decode(&mut body));
    while let Some(chunk) = tokio::time::timeout(STALL_TIMEOUT, payload.next())
        .await
        .transpose()
    {
        let chunk = chunk
            .map_err(io::Error::from)
            .and_then(|chunk| chunk.map_err(io::Error::other));
        let failed = chunk.is_err();
        if sender.send(chunk).await.is_err() || failed {
            break;
        }
    }
    drop(sender);
    decoded.await?
}

fn decode(body: impl Read, limits: Limits) -> Result<(Push, Spool)> {
    let mut reader = Reader::new(body)?;
    let push: Push = reader.record()?;
    validate(&push, limits)?;
    let mut spool = Spool::default();
    for blob in &push.blobs {
        spool
            .add(blob.sha256, &reader.blob(blob.sha256, blob.size)?)
            .map_err(BlobError::from)?;
    }
    Ok((push, spool))
}

/// What can be refused before any blob is read.
fn validate(push: &Push, limits: Limits) -> Result<(), ApiError> {
    let bytes = push
        .blobs
        .iter()
        .fold(0_u64, |sum, blob| sum.saturating_add(blob.size));
    if push.items.len() + push.prune.len() > MAX_PUSH_ITEMS || bytes > MAX_PUSH_BYTES {
        return Err(ApiError::too_large(format_args!(
            "one push holds at most {MAX_PUSH_ITEMS} skills and {MAX_PUSH_BYTES} bytes; split it"
        )));
    }
    if let Some(blob) = push
        .blobs
        .iter()
        .find(|blob| blob.size > limits.max_file_bytes)
    {
        return Err(ApiError::too_large(format_args!(
            "blob {} is over the limit of {} bytes a file",
            blob.sha256, limits.max_file_bytes
        )));
    }
    let mut keys = HashSet::new();
    let mut names = push
        .items
        .iter()
        .map(|item| &item.name)
        .chain(push.prune.iter().map(|item| &item.name));
    if let Some(name) = names.find(|name| !keys.insert(name.key())) {
        return Err(ApiError::bad_request(format_args!(
            "the push names `{name}` twice"
        )));
    }
    if push
        .items
        .iter()
        .filter_map(|item| item.git.as_ref())
        .any(|git| !git.is_valid())
    {
        return Err(ApiError::bad_request("a git commit is 40 or 64 hex digits"));
    }
    if push.draft && !push.prune.is_empty() {
        return Err(ApiError::bad_request(
            "a push of drafts cannot delete what is live",
        ));
    }
    Ok(())
}

impl Registry {
    pub(crate) async fn check_push(
        &self,
        proof: &Authorized<Contribute>,
        push: Push,
        spool: &Arc<Spool>,
    ) -> Result<Publication> {
        let Push {
            amends,
            items,
            prune,
            draft,
            propose,
            keep_going,
            dry_run,
            ..
        } = push;
        let mut publication = Publication {
            keep_going,
            dry_run,
            ..Publication::default()
        };
        let view = self.scope_view(proof).await?;
        let waivers = Arc::new(Waivers::load(proof).await?);

        let mut complete = Vec::new();
        for item in items {
            match self.unsent_files(&view, &item, spool) {
                Ok(unsent) => complete.push((item, unsent)),
                Err(error) => publication.refused.push((item.name, error.into())),
            }
        }
        for batch in in_batches(complete, checks::BATCH_BYTES, |(item, _)| {
            item.files.total_size()
        }) {
            let stored = self
                .files(
                    proof,
                    batch.iter().flat_map(|(_, unsent)| unsent.iter().copied()),
                )
                .await?;
            let items: Vec<_> = batch.into_iter().map(|(item, _)| item).collect();
            let (spool, waivers) = (Arc::clone(spool), Arc::clone(&waivers));
            let amends = amends.clone();
            let checked = background::run(move || {
                let check = |item: PushItem| {
                    (
                        item.name.clone(),
                        check(
                            item,
                            &spool,
                            &stored,
                            &waivers,
                            draft,
                            propose,
                            amends.clone(),
                        ),
                    )
                };
                items.into_par_iter().map(check).collect::<Vec<_>>()
            });
            for (name, result) in checked.await? {
                publication.add(&name, result);
            }
        }

        publication
            .requests
            .extend(prune.into_iter().map(|item| Request {
                name: item.name,
                intent: Intent::Change(Vetted::delete()),
                terms: Terms {
                    expected_generation: Some(item.expected_generation),
                    propose,
                },
            }));
        Ok(publication)
    }

    /// The live version's entries for the files of `item` that the stream did not carry.
    fn unsent_files<'a>(
        &self,
        view: &'a View,
        item: &PushItem,
        spool: &Spool,
    ) -> Result<Vec<&'a FileEntry>> {
        self.limits.check(&item.files)?;
        let present = present(view, &item.name);
        let mut unsent = Vec::new();
        for file in item.files.files() {
            let stored = present.get(&file.sha256);
            let size = spool.size_of(file.sha256).map(|size| size as u64);
            match size.or(stored.map(|stored| stored.size)) {
                None => return Err(Error::NotSent(file.path.clone())),
                Some(size) if size != file.size => {
                    let cause = format!("`{}` has {size} bytes, not {}", file.path, file.size);
                    return Err(ApiError::bad_request(cause).into());
                }
                Some(_) => unsent.extend(stored.filter(|_| size.is_none())),
            }
        }
        Ok(unsent)
    }
}

fn check(
    item: PushItem,
    spool: &Spool,
    stored: &Fetched,
    waivers: &Waivers,
    is_draft: bool,
    propose: bool,
    amends: Option<Amends>,
) -> Result<Request> {
    let bytes = |file: &FileEntry| match spool.get(file.sha256).map_err(BlobError::from)? {
        Some(sent) => Ok(sent),
        None => stored.get(file),
    };
    let contents = item
        .files
        .files()
        .iter()
        .map(bytes)
        .collect::<Result<_>>()?;
    let package = Package::new(item.files, contents);
    let inspection = checks::inspect(&item.name, &package)?;
    let is_sent = |file: &FileEntry| spool.size_of(file.sha256).is_some();
    let checked = Checked::new(
        &item.name,
        &package,
        &inspection,
        is_draft,
        waivers,
        is_sent,
    )?;
    Ok(Request {
        name: checked.name().clone(),
        intent: Intent::Store {
            checked,
            membership: Membership::Set(item.collection),
            provenance: amends.map_or(Provenance::Sent(item.git), Provenance::Amended),
        },
        terms: Terms {
            expected_generation: Some(item.expected_generation),
            propose,
        },
    })
}
