//! Gathering from another Skillyard. Its list comes first, so that only the news is sent.

use std::{collections::BTreeSet, io::Cursor, time::Duration};

use actix_web::http::StatusCode;
use reqwest::Method;
use sea_orm::Set;
use secrecy::ExposeSecret;
use skillyard_api::{BundleRequest, Wanted};
use skillyard_background as background;
use skillyard_db::Text;
use skillyard_domain::{ItemName, Scope, Upstream};
use skillyard_installer::{Download, Item};
use skillyard_platform::{ApiError, ApiResult, Outbound, OutboundError};
use skillyard_signing::{Fingerprint, Keys};
use skillyard_skill::Limits;
use skillyard_sources::{Credential, Error, licence_of};
use url::Url;

use super::{
    harvest::{Arrival, Harvest},
    sources::failed,
    table::{ActiveModel, Model},
};
use crate::{Registry, checks::inspect, error::Result};

const MAX_SKILLS: usize = 10_000;
/// Of one answer, compressed.
const MAX_ANSWER_BYTES: usize = 256 << 20;
/// Of the news of one sync, unpacked.
const MAX_NEWS_BYTES: u64 = 1 << 30;
const REQUEST_TIME: Duration = Duration::from_secs(300);

pub struct Peer<'a> {
    pub registry: &'a Registry,
    pub mirror: &'a Model,
    pub pinned: Option<Fingerprint>,
    pub url: &'a Url,
    pub scope: Option<&'a Scope>,
    pub credential: Option<Credential>,
}

impl Peer<'_> {
    pub async fn gather(&mut self, mut harvest: Harvest) -> Result<Harvest> {
        let mut news = Vec::new();
        for item in self.list(&mut harvest).await? {
            let key = item.name.key();
            if harvest.is_known(&key, item.files.id(), item.collection.as_ref()) {
                continue;
            }
            match self.registry.limits.check(&item.files) {
                Ok(()) => news.push(item),
                Err(refusal) => {
                    let error = ApiError::too_large(refusal);
                    harvest.gathered.refused.push(error.about(&item.name));
                    harvest.gathered.present.insert(key);
                }
            }
        }
        if news.is_empty() {
            return Ok(harvest);
        }
        let names = news.iter().map(|item| (scope_of(item), item.name.clone()));
        let download = self.ask(naming(names)).await?;
        let (source, limits) = (self.mirror.source.clone(), self.registry.limits);
        let url = self.url.to_string();
        background::run(move || unpack(harvest, download, &source, &url, limits)).await?
    }

    /// The skills that the mirror wants, and their collections.
    async fn list(&mut self, harvest: &mut Harvest) -> ApiResult<Vec<Item>> {
        let everything = BundleRequest {
            scopes: Vec::from_iter(self.scope.cloned()),
            all: self.scope.is_none(),
            with_collections: self.scope.is_none(),
            list_only: true,
            ..naming([])
        };
        let listed = self.ask(everything).await?;
        harvest.gathered.recalled = listed.contact().recalled.clone();
        harvest.gathered.refused.extend_from_slice(listed.refused());
        let is_wanted = |item: &Item| {
            scope_of(item) != Some(Scope::Builtin)
                && harvest
                    .patterns
                    .admit(item.name.bare(), item.collection.as_ref())
        };
        let mut items: Vec<_> = items_of(&listed).filter(is_wanted).collect();
        if items.len() > MAX_SKILLS {
            return Err(too_large(MAX_SKILLS as u64, "skills"));
        }
        let collection = |item: &Item| Some((scope_of(item), item.collection.clone()?));
        let collections: BTreeSet<_> = items.iter().filter_map(collection).collect();
        if !collections.is_empty() {
            let names = collections
                .into_iter()
                .map(|(scope, id)| (scope, ItemName::Collection(id)));
            let listed = self
                .ask(BundleRequest {
                    list_only: true,
                    ..naming(names)
                })
                .await?;
            harvest.gathered.refused.extend_from_slice(listed.refused());
            items.extend(items_of(&listed));
        }
        Ok(items)
    }

    async fn ask(&mut self, request: BundleRequest) -> ApiResult<Download> {
        let (outbound, url) = (&self.registry.platform.outbound, self.url.to_string());
        let unreachable = |cause: OutboundError| {
            failed(Error::Unreachable {
                url: url.clone(),
                cause: cause.to_string(),
            })
        };
        let route = format!("{}/api/v1/bundles", url.trim_end_matches('/'));
        let mut post = outbound.request(Method::POST, route).timeout(REQUEST_TIME);
        if let Some(
            Credential::Bearer(token)
            | Credential::Basic {
                password: token, ..
            },
        ) = &self.credential
        {
            post = post.bearer_auth(token.expose_secret());
        }
        let post = post
            .json(&request)
            .build()
            .map_err(|cause| unreachable(cause.into()))?;
        let answer = outbound.send(post).await.map_err(unreachable)?;
        match answer.status().as_u16() {
            200 => {}
            401 | 403 => return Err(failed(Error::Unauthorized(url))),
            404 => return Err(failed(Error::NotFound(self.mirror.source.clone()))),
            status => return Err(failed(Error::Status { url, status })),
        }
        let body = Outbound::read(answer, MAX_ANSWER_BYTES)
            .await
            .map_err(unreachable)?;
        let open = move || Download::open(&url, &request, None, Cursor::new(body)).map_err(invalid);
        let download = background::run(open).await??;
        self.hold_to_pin(download.keys()).await?;
        Ok(download)
    }

    /// The first key is taken on trust, and a later one only by a signed hand-over.
    async fn hold_to_pin(&mut self, keys: &Keys) -> ApiResult<()> {
        let current = keys.current.fingerprint();
        if self.pinned.is_some_and(|pinned| !keys.continues(pinned)) {
            return Err(ApiError::new(
                StatusCode::BAD_GATEWAY,
                "source_key_changed",
                format_args!(
                    "the source signs with {current}, to which the pinned key did not hand over; \
                     if that is right, set the mirror again with `--forget-key`"
                ),
            ));
        }
        if self.pinned.replace(current) != Some(current) {
            let pin = self.mirror.update_while_held(ActiveModel {
                pinned_key: Set(Some(Text(current))),
                ..Default::default()
            });
            pin.exec(self.registry.platform.db.writer()).await?;
        }
        Ok(())
    }
}

fn unpack(
    mut harvest: Harvest,
    mut download: Download,
    source: &str,
    url: &str,
    limits: Limits,
) -> Result<Harvest> {
    harvest
        .gathered
        .refused
        .extend_from_slice(download.refused());
    let items: Vec<_> = items_of(&download).collect();
    if items
        .iter()
        .map(|item| item.files.total_size())
        .sum::<u64>()
        > MAX_NEWS_BYTES
    {
        return Err(too_large(MAX_NEWS_BYTES, "bytes").into());
    }
    for (index, item) in items.into_iter().enumerate() {
        let mut read = || -> Result<_> {
            limits.check(&item.files)?;
            let package = download.take(index, |_| None).map_err(invalid)?;
            Ok((inspect(&item.name, &package)?, package))
        };
        let (inspection, package) = match read() {
            Ok(read) => read,
            Err(error) => {
                harvest
                    .gathered
                    .refused
                    .push(ApiError::from(error).about(&item.name));
                harvest.gathered.present.insert(item.name.key());
                continue;
            }
        };
        harvest.take(Arrival {
            upstream: Upstream {
                source: source.to_owned(),
                url: url.to_owned(),
                reference: Some(item.version()),
                digest: item.files.id().to_string(),
            },
            licence: licence_of(&package, &inspection),
            name: item.name,
            collection: item.collection,
            package,
            inspection,
        })?;
    }
    Ok(harvest)
}

fn naming(names: impl IntoIterator<Item = (Option<Scope>, ItemName)>) -> BundleRequest {
    let wanted = |(scope, name)| Wanted {
        name,
        scope,
        version: None,
        alias: None,
    };
    BundleRequest {
        skills: names.into_iter().map(wanted).collect(),
        without_dependencies: true,
        ..BundleRequest::default()
    }
}

fn items_of(download: &Download) -> impl Iterator<Item = Item> {
    download.offers().iter().map(|offer| offer.item.clone())
}

fn scope_of(item: &Item) -> Option<Scope> {
    item.origin.listing().map(|listing| listing.scope.clone())
}

fn invalid(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::BAD_GATEWAY, "source_invalid", cause)
}

fn too_large(limit: u64, unit: &'static str) -> ApiError {
    let what = "the source".to_owned();
    failed(Error::TooLarge { what, limit, unit })
}
