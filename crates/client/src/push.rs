//! Uploading many skills as one stream.

use std::{
    collections::BTreeMap,
    io, iter,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::{
    Body, Method, Response,
    header::{CONTENT_TYPE, HeaderMap},
};
use skillyard_api::{
    BlobRef, Outcome, Plan, PlanRequest, Push, PushItem, PushReport,
    stream::{Frame, MEDIA_TYPE},
};
use skillyard_domain::Scope;
use skillyard_skill::{Digest, Limits};
use tokio::{sync::Notify, task::spawn_blocking};

use crate::{Client, Result, http::IDLE_TIMEOUT, retry::Effect};

/// Small enough that the registry unpacks one frame while the next is compressed.
const FRAME_BYTES: usize = 2 << 20;
const FRAMES_AHEAD: usize = 3;

impl Client {
    /// How large a skill may be on this registry.
    pub async fn limits(&self) -> Result<Limits> {
        self.fetch(self.request(Method::GET, &["limits"])).await
    }

    /// Asks what is live under each name, and which blobs the registry lacks.
    pub async fn plan(&self, scope: &Scope, request: &PlanRequest) -> Result<Plan> {
        let route = self.request(Method::POST, &["pushes", "plan"]);
        let asking = self.ask(route.query(&[("scope", scope)]).json(request));
        let plan: Plan = self.decode(asking.await?).await?;
        if plan.items.len() != request.items.len() {
            return Err(self.not_skillyard("its plan does not match the request"));
        }
        Ok(plan)
    }

    /// Sends `push` and then `blobs`, the bytes of `push.blobs` in that order.
    ///
    /// `on_progress` gets the uncompressed size of each batch of blobs as it first leaves.
    pub async fn push(
        &self,
        scope: &Scope,
        push: &Push,
        blobs: Vec<Bytes>,
        on_progress: impl Fn(u64) + Send + Sync + 'static,
    ) -> Result<PushReport> {
        let reported = AtomicU64::new(0);
        let on_total = Arc::new(move |sent: u64| {
            on_progress(sent.saturating_sub(reported.fetch_max(sent, Ordering::Relaxed)));
        });
        let attempt = |headers| self.upload(headers, scope, push, blobs.clone(), on_total.clone());
        let response = self.authenticated(Effect::Change, attempt).await?;
        self.decode(self.accept(response).await?).await
    }

    /// Pushes one item with the blobs that the registry lacks, on the terms of `terms`.
    pub async fn push_one(
        &self,
        scope: &Scope,
        item: PushItem,
        blobs: BTreeMap<Digest, Bytes>,
        terms: Push,
    ) -> Result<Outcome> {
        let sent = blobs.iter().map(|(&sha256, bytes)| BlobRef {
            sha256,
            size: bytes.len() as u64,
        });
        let push = Push {
            items: vec![item],
            blobs: sent.collect(),
            ..terms
        };
        let report = self
            .push(scope, &push, blobs.into_values().collect(), |_| ())
            .await?;
        let outcome = report.results.into_iter().next();
        outcome.ok_or_else(|| self.not_skillyard("it reported no result"))
    }

    /// One attempt. `on_total` gets how many bytes of blobs have left so far.
    async fn upload(
        &self,
        headers: HeaderMap,
        scope: &Scope,
        push: &Push,
        blobs: Vec<Bytes>,
        on_total: Arc<impl Fn(u64) + Send + Sync + 'static>,
    ) -> Result<Response> {
        let mut opening = Frame::default();
        opening.record(push)?;
        let rest = batches(blobs)
            .into_iter()
            .map(|batch| (Frame::default(), batch));

        let progress = Arc::new(Notify::new());
        let notifier = Arc::clone(&progress);
        let mut sent = 0;
        let frames = stream::iter(iter::once((opening, Vec::new())).chain(rest))
            .map(|(frame, batch)| compress(frame, batch))
            .buffered(FRAMES_AHEAD)
            .map_ok(move |(frame, size)| {
                notifier.notify_one();
                sent += size;
                on_total(sent);
                frame
            });
        let sending = self
            .request(Method::POST, &["pushes"])
            .query(&[("scope", scope)])
            .headers(headers)
            .header(CONTENT_TYPE, MEDIA_TYPE)
            .body(Body::wrap_stream(frames));
        self.send_unless_stalled(sending, &progress, IDLE_TIMEOUT)
            .await
    }
}

/// Cuts the blobs into runs of [`FRAME_BYTES`]. A frame may end inside a blob.
fn batches(blobs: Vec<Bytes>) -> Vec<Vec<Bytes>> {
    let mut batches: Vec<Vec<Bytes>> = Vec::new();
    let mut room = 0;
    for mut blob in blobs {
        while !blob.is_empty() {
            if room == 0 {
                batches.push(Vec::new());
                room = FRAME_BYTES;
            }
            let piece = blob.split_to(room.min(blob.len()));
            room -= piece.len();
            if let Some(batch) = batches.last_mut() {
                batch.push(piece);
            }
        }
    }
    batches
}

/// The frame with `batch` added, compressed off the async thread, and the size of the batch.
async fn compress(mut frame: Frame, batch: Vec<Bytes>) -> io::Result<(Bytes, u64)> {
    spawn_blocking(move || {
        batch.iter().for_each(|blob| frame.blob(blob));
        let size = batch.iter().map(|blob| blob.len() as u64).sum();
        Ok((frame.compress().map_err(io::Error::other)?, size))
    })
    .await?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_bounded_and_keep_every_byte_in_order() {
        let blobs = [(1, 5), (2, 0), (3, 2 * FRAME_BYTES), (4, 7)]
            .map(|(byte, size)| Bytes::from(vec![byte; size]));
        let frames: Vec<_> = batches(blobs.to_vec())
            .iter()
            .map(|batch| batch.concat())
            .collect();
        assert_eq!(
            frames.iter().map(Vec::len).collect::<Vec<_>>(),
            [FRAME_BYTES, FRAME_BYTES, 12]
        );
        assert!(frames.concat() == blobs.concat());
    }
}
