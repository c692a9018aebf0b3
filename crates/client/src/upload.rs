//! Sending a body of any size.

use std::{path::Path, sync::Arc, time::Duration};

use futures_util::TryStreamExt;
use reqwest::{Body, RequestBuilder, Response, header::CONTENT_LENGTH};
use serde::de::DeserializeOwned;
use tokio::{fs::File, io::AsyncReadExt, sync::Notify, time::timeout};
use tokio_util::io::ReaderStream;

use crate::{Client, Error, Result, retry::Effect};

const CHUNK_BYTES: usize = 256 << 10;

impl Client {
    /// It fails once nothing has moved for as long as `patience`.
    pub(crate) async fn send_file<T: DeserializeOwned>(
        &self,
        request: impl Fn() -> RequestBuilder,
        path: &Path,
        patience: Duration,
    ) -> Result<T> {
        let request = &request;
        let attempt = |headers| async move {
            let file = File::open(path).await.map_err(Error::setup)?;
            let size = file.metadata().await.map_err(Error::setup)?.len();
            let progress = Arc::new(Notify::new());
            let notifier = Arc::clone(&progress);
            let chunks = ReaderStream::with_capacity(file.take(size), CHUNK_BYTES)
                .inspect_ok(move |_| notifier.notify_one());
            let sending = request().headers(headers).header(CONTENT_LENGTH, size);
            let sending = sending.body(Body::wrap_stream(chunks));
            self.send_unless_stalled(sending, &progress, patience).await
        };
        let response = self.authenticated(Effect::Change, attempt).await?;
        self.decode(self.accept(response).await?).await
    }

    /// Gives up once `progress` has not been notified for as long as `patience`.
    pub(crate) async fn send_unless_stalled(
        &self,
        request: RequestBuilder,
        progress: &Notify,
        patience: Duration,
    ) -> Result<Response> {
        let stalled = async { while timeout(patience, progress.notified()).await.is_ok() {} };
        tokio::select! {
            response = request.send() => response.map_err(|error| self.transport_error(&error)),
            () = stalled => Err(self.silent_for(patience)),
        }
    }
}
