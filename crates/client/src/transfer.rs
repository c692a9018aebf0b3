//! Exporting and importing archives.

use std::{path::Path, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::TryStreamExt;
use reqwest::{Body, Method, Response, header::HeaderMap};
use skillyard_api::{ImportOptions, ImportReport};
use skillyard_domain::Scope;
use tokio::{fs::File, sync::Notify, time::timeout};
use tokio_util::io::ReaderStream;

use crate::{Client, Error, Result, retry::Effect};

const CHUNK_BYTES: usize = 256 << 10;
/// The registry checks every version of an archive before it answers.
const IMPORT_SILENCE: Duration = Duration::from_secs(15 * 60);

/// An archive on its way from the registry.
#[derive(Debug)]
pub struct Export {
    client: Client,
    response: Response,
}

impl Export {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        self.client.in_time(self.response.chunk()).await
    }
}

impl Client {
    /// Of one scope, or of the whole tenant.
    pub async fn export(&self, scope: Option<&Scope>) -> Result<Export> {
        let request = self.request(Method::GET, &["export"]);
        Ok(Export {
            response: self.send(request.query(&[("scope", scope)])).await?,
            client: self.clone(),
        })
    }

    pub async fn import(&self, archive: &Path, options: &ImportOptions) -> Result<ImportReport> {
        let attempt = |headers| self.send_archive(headers, archive, options);
        let response = self.authenticated(Effect::Change, attempt).await?;
        self.decode(self.accept(response).await?).await
    }

    async fn send_archive(
        &self,
        headers: HeaderMap,
        archive: &Path,
        options: &ImportOptions,
    ) -> Result<Response> {
        let file = File::open(archive).await.map_err(Error::setup)?;
        let progress = Arc::new(Notify::new());
        let notifier = Arc::clone(&progress);
        let chunks = ReaderStream::with_capacity(file, CHUNK_BYTES)
            .inspect_ok(move |_| notifier.notify_one());
        let request = self.request(Method::POST, &["import"]).query(options);
        let sending = request.headers(headers).body(Body::wrap_stream(chunks));
        let stalled = async { while timeout(IMPORT_SILENCE, progress.notified()).await.is_ok() {} };
        tokio::select! {
            response = sending.send() => response.map_err(|error| self.transport_error(&error)),
            () = stalled => Err(Error::Interrupted {
                address: self.address().to_string(),
                cause: format!("it was silent for {} seconds", IMPORT_SILENCE.as_secs()),
            }),
        }
    }
}
