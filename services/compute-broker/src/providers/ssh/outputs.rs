//! Brings a job's outputs from its host: their names first, then the wanted ones in one stream.

use std::{io, pin::pin};

use futures_util::TryStreamExt;
use skillyard_skill::SkillPath;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio_util::io::{ReaderStream, StreamReader};

use super::{Site, call::nonsense};
use crate::{
    files::{JobFiles, Skipped},
    providers::ProviderError,
};

/// Of all the names in a working folder.
const MAX_LISTING: usize = 64 << 20;
const MAX_NAME: u64 = 64 << 10;
/// As many as are named in one script.
const BATCH: usize = 200;
const MAX_WANTED: usize = 100_000;
const CHUNK: usize = 256 << 10;

pub(super) async fn collect(site: &Site<'_>, files: &JobFiles) -> Result<(), ProviderError> {
    for link in wanted(site, files, "l").await?.iter().take(BATCH) {
        files.skip_output(link, Skipped::Link).await?;
    }
    for paths in wanted(site, files, "f").await?.chunks(BATCH) {
        fetch(site, files, paths).await?;
    }
    Ok(())
}

/// `kind` is a type of `find`.
async fn wanted(
    site: &Site<'_>,
    files: &JobFiles,
    kind: &str,
) -> Result<Vec<String>, ProviderError> {
    let mut listing = pin!(answer(site, &["list", kind]).await?);
    let (mut wanted, mut listed) = (Vec::new(), 0);
    while let Some(name) = field(&mut listing, 0).await? {
        listed += name.len() + 1;
        if listed > MAX_LISTING || wanted.len() >= MAX_WANTED {
            return Err(ProviderError::Failed {
                code: "too_large",
                message: "the job left too many files to look through".into(),
            });
        }
        let shown = String::from_utf8_lossy(&name);
        let path = shown.strip_prefix("./").ok_or_else(nonsense)?;
        if !files.wants(path) {
            continue;
        }
        if str::from_utf8(&name).is_ok() && path.parse::<SkillPath>().is_ok() {
            wanted.push(path.into());
        } else {
            files.skip_output(path, Skipped::Name).await?;
        }
    }
    Ok(wanted)
}

async fn fetch(site: &Site<'_>, files: &JobFiles, paths: &[String]) -> Result<(), ProviderError> {
    let mut words = vec!["fetch"];
    words.extend(paths.iter().map(String::as_str));
    let mut answer = pin!(answer(site, &words).await?);
    for path in paths {
        let line = field(&mut answer, b'\n').await?.ok_or_else(nonsense)?;
        let size = match String::from_utf8_lossy(&line).trim() {
            "-" => {
                files.skip_output(path, Skipped::Unreadable).await?;
                continue;
            }
            size => size.parse().map_err(|_| nonsense())?,
        };
        let mut content = (&mut answer).take(size);
        let chunks = ReaderStream::with_capacity(&mut content, CHUNK);
        files.put_output(path, chunks).await?;
        if content.limit() > 0 {
            return Err(nonsense());
        }
    }
    let rest = field(&mut answer, b'\n').await?;
    rest.map_or(Ok(()), |_| Err(nonsense()))
}

async fn answer(
    site: &Site<'_>,
    words: &[&str],
) -> Result<impl AsyncBufRead + Send + use<>, ProviderError> {
    let chunks = site.call(words).await?.stream();
    Ok(StreamReader::new(chunks.map_err(io::Error::other)))
}

/// The bytes up to the next `end`, or nothing once the answer is over.
async fn field(
    answer: &mut (impl AsyncBufRead + Unpin),
    end: u8,
) -> Result<Option<Vec<u8>>, ProviderError> {
    let mut field = Vec::new();
    let read = answer.take(MAX_NAME).read_until(end, &mut field).await;
    read.map_err(|error| error.downcast().unwrap_or_else(|_| nonsense()))?;
    match field.pop() {
        None => Ok(None),
        Some(last) if last == end => Ok(Some(field)),
        Some(_) => Err(nonsense()),
    }
}
