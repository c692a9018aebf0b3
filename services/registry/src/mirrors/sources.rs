//! Gathering from git, ClawHub, an index or an archive.

use std::collections::HashSet;

use actix_web::http::StatusCode;
use futures_util::future::BoxFuture;
use reqwest::{Request, Response};
use skillyard_api::Refused;
use skillyard_background as background;
use skillyard_platform::{ApiError, Outbound};
use skillyard_skill::Refusal;
use skillyard_sources::{Credential, Error, Fetched, Fetcher, Source, Transport};

use super::harvest::{Arrival, Harvest};
use crate::{Registry, error::Result};

/// How many of an index's downloads are in memory at once.
const BATCH: usize = 16;

pub struct Guarded<'a>(pub &'a Outbound);

impl Transport for Guarded<'_> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, String>> {
        Box::pin(async {
            self.0
                .send(request)
                .await
                .map_err(|cause| cause.to_string())
        })
    }
}

pub fn failed(error: Error) -> ApiError {
    ApiError::new(StatusCode::BAD_GATEWAY, error.code(), error)
}

pub async fn gather(
    registry: &Registry,
    source: &Source,
    credential: Option<Credential>,
    mut harvest: Harvest,
) -> Result<Harvest> {
    let transport = Guarded(&registry.platform.outbound);
    let fetcher =
        Fetcher::new(source, &registry.mirrors.sources, &transport, credential).map_err(failed)?;
    let listing = fetcher.list().await.map_err(failed)?;
    let mut artifacts = listing.all().map_err(failed)?.to_vec();
    let is_whole = artifacts.iter().any(|it| it.name.is_none());
    artifacts.retain(|it| {
        it.name
            .as_ref()
            .is_none_or(|name| harvest.patterns.admit(name, None))
    });
    refuse(&mut harvest, listing.refused);

    let known = std::mem::take(&mut harvest.memory.settled);
    for batch in artifacts.chunks(BATCH) {
        let fetched = fetcher.download(batch, &known).await.map_err(failed)?;
        if is_whole && !fetched.unchanged.is_empty() {
            harvest.gathered.refused.clone_from(&harvest.memory.faults);
        }
        harvest = background::run(move || sort(harvest, fetched, is_whole)).await??;
    }
    harvest.memory.faults = match is_whole {
        true => harvest.gathered.refused.clone(),
        false => Vec::new(),
    };
    Ok(harvest)
}

fn sort(mut harvest: Harvest, fetched: Fetched, is_whole: bool) -> Result<Harvest> {
    harvest.note_unchanged(&fetched.unchanged);
    let mut settled = fetched.unchanged;
    refuse(&mut harvest, fetched.refused);
    // Skills come before collections, and a collection comes along with its members.
    let mut collections = HashSet::new();
    for item in fetched.items {
        let (name, collection) = (item.name.bare(), item.found.collection.as_ref());
        let is_wanted = match item.name.is_collection() {
            true => collections.contains(&name.portable()),
            false => harvest.patterns.admit(name, collection),
        };
        collections.extend(collection.filter(|_| is_wanted).map(|id| id.portable()));
        let download = item.upstream.clone();
        let is_taken = is_wanted
            && harvest.take(Arrival {
                licence: item.licence(),
                name: item.name,
                collection: item.found.collection,
                package: item.found.package,
                inspection: item.found.inspection,
                upstream: item.upstream,
            })?;
        if (is_taken || is_whole) && !settled.contains(&download) {
            settled.push(download);
        }
    }
    harvest.memory.settled.extend(settled);
    Ok(harvest)
}

fn refuse(harvest: &mut Harvest, refusals: Vec<Refusal>) {
    let wanted = refusals
        .into_iter()
        .filter(|it| !harvest.patterns.exclude_path(&it.path));
    harvest.gathered.refused.extend(wanted.map(|it| Refused {
        name: it.path,
        code: it.code,
        message: it.message,
    }));
}
