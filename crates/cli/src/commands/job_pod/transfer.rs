//! Inputs from the broker and outputs to it, in constant memory and across its restarts.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use futures_util::TryStreamExt;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect::Policy};
use secrecy::{ExposeSecret, SecretString};
use skillyard_api::{POD_CREDENTIAL_HEADER, PodEntry, PodEntryKind, Problem};
use tokio::time::{Instant, sleep};
use tokio_util::io::{StreamReader, SyncIoBridge};

/// How long the broker may be away.
const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const WORK: &str = "work";
/// Paths of one request.
const BATCH: usize = 250;

pub(super) struct Broker {
    http: Client,
    routes: String,
    credential: SecretString,
}

/// A failure that may pass.
#[derive(Debug, thiserror::Error)]
#[error("the broker is unreachable: {0}")]
struct Away(String);

impl Broker {
    pub fn at(routes: String) -> Result<Self> {
        let credential = std::env::var("SKILLYARD_JOB_CREDENTIAL");
        let credential = credential.context("this command is for a job's pod alone")?;
        let mut http = Client::builder()
            .redirect(Policy::none())
            .connect_timeout(Duration::from_secs(10));
        if routes.starts_with("http://") {
            // The image may have no roots.
            http = http.tls_certs_only([]);
        }
        Ok(Self {
            http: http.build()?,
            routes,
            credential: credential.into(),
        })
    }

    pub async fn fetch(&self) -> Result<()> {
        patiently(async || {
            let response = send(self.request(Method::GET, "payload")).await?;
            let broken = |cause| io::Error::new(io::ErrorKind::ConnectionAborted, cause);
            let reader = StreamReader::new(response.bytes_stream().map_err(broken));
            let mut archive = tar::Archive::new(SyncIoBridge::new(reader));
            match tokio::task::spawn_blocking(move || archive.unpack(".")).await? {
                Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => {
                    bail!(Away(cause.to_string()))
                }
                other => Ok(other?),
            }
        })
        .await
    }

    /// No process of the command is left, so nothing becomes a link between a look and a read.
    pub async fn deliver(&self) -> Result<()> {
        let (mut folders, mut batch) = (vec![PathBuf::from(WORK)], Vec::new());
        while let Some(folder) = folders.pop() {
            // A glob that needed an unreadable folder will match nothing, which the broker reports.
            for entry in fs_err::read_dir(folder).into_iter().flatten() {
                let entry = entry?;
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                    kind => batch.push(describe(&entry.path(), kind.ok())?),
                }
                if batch.len() == BATCH {
                    self.offer(&std::mem::take(&mut batch)).await?;
                }
            }
        }
        self.offer(&batch).await
    }

    async fn offer(&self, entries: &[PodEntry]) -> Result<()> {
        let wanted: Vec<String> = patiently(async || {
            let response = send(self.request(Method::POST, "entries").json(entries)).await?;
            Ok(response.json().await.map_err(away)?)
        })
        .await?;
        for PodEntry { path, .. } in entries.iter().filter(|it| wanted.contains(&it.path)) {
            patiently(async || {
                let file = tokio::fs::File::open(Path::new(WORK).join(path)).await?;
                let request = self.request(Method::PUT, "output").query(&[("path", path)]);
                send(request.body(file)).await
            })
            .await?;
        }
        Ok(())
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}/{route}", self.routes))
            .header(POD_CREDENTIAL_HEADER, self.credential.expose_secret())
    }
}

fn describe(path: &Path, kind: Option<std::fs::FileType>) -> Result<PodEntry> {
    let is_readable = || path.to_str().is_some() && std::fs::File::open(path).is_ok();
    Ok(PodEntry {
        path: path.strip_prefix(WORK)?.to_string_lossy().into_owned(),
        kind: match kind {
            Some(kind) if kind.is_symlink() => PodEntryKind::Link,
            Some(kind) if kind.is_file() && is_readable() => PodEntryKind::File,
            _ => PodEntryKind::Unreadable,
        },
    })
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(away)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let problem = response.json::<Problem>().await;
    let reason = problem.map_or_else(|_| status.to_string(), |problem| problem.error);
    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
        bail!(Away(reason));
    }
    bail!(reason)
}

fn away(cause: reqwest::Error) -> Away {
    Away(format!("{:#}", anyhow::Error::from(cause)))
}

async fn patiently<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    let (mut deadline, mut pause) = (None, Duration::from_millis(250));
    loop {
        match attempt().await {
            Err(error)
                if error.is::<Away>()
                    && Instant::now() < *deadline.get_or_insert(Instant::now() + PATIENCE) =>
            {
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            other => return other,
        }
    }
}
