//! Sources other than a registry.

mod choose;
mod git_credential;
mod reach;
mod search;

use anyhow::Result;
use choose::Chooser;
pub(crate) use reach::check_unmoved;
use reach::reach;
pub(crate) use search::search;
use skillyard_api::{BundleRequest, Refused};
use skillyard_client::{Address, Client};
use skillyard_domain::Upstream;
use skillyard_installer::{Download, Offer, Owner};
use skillyard_skill::Package;
use skillyard_sources::Source;

use crate::{
    context::{Context, parse_address},
    installing::blocking,
    logins::Logins,
};

/// What a source gave. Each offer has its package at the same index.
#[derive(Default)]
pub(crate) struct Obtained {
    pub offers: Vec<Offer>,
    pub packages: Vec<Package>,
    pub refused: Vec<Refused>,
}

/// What `request` selects from a source, with its dependencies from there. With `locked`, from the
/// commit or version that it records. `owner` is as for a `Download`.
pub(crate) async fn obtain(
    ctx: &Context,
    source: &Source,
    request: &BundleRequest,
    locked: Option<&Upstream>,
    owner: Option<&Owner>,
) -> Result<Obtained> {
    if let Some(client) = registry_client(ctx, source)? {
        let mut request = request.clone();
        let scope = source.registry().and_then(|(_, scope)| scope.cloned());
        request.scope = request.scope.or(scope);
        return from_registry(&client, request, owner.cloned()).await;
    }
    locked.map_or(Ok(()), |before| check_unmoved(source, before))?;
    if source.holds_secret() {
        ctx.printer.note(format_args!(
            "the credential in the URL is used this once, and the source is recorded as {source}"
        ));
    }
    reach(source, locked, async |fetcher| {
        Chooser::choose(fetcher, source, request, owner).await
    })
    .await
}

/// For another Skillyard: one spelled so, or a plain URL that is signed in to.
pub(crate) fn registry_client(ctx: &Context, source: &Source) -> Result<Option<Client>> {
    if let Some((url, _)) = source.registry() {
        return ctx.client_for(parse_address(url.as_str())?).map(Some);
    }
    let plain = source.plain_url().cloned().map(Address::try_from);
    let Some(Ok(address)) = plain else {
        return Ok(None);
    };
    let is_own = ctx.address().is_ok_and(|own| own == address);
    let is_known = is_own || Logins::load()?.get(&address).is_some();
    is_known.then(|| ctx.client_for(address)).transpose()
}

async fn from_registry(
    client: &Client,
    mut request: BundleRequest,
    owner: Option<Owner>,
) -> Result<Obtained> {
    // Every package is handed over whole.
    request.have.clear();
    let (address, stream) = (client.address().to_string(), client.bundle(&request).await?);
    blocking(move || {
        let mut download = Download::open(&address, &request, owner.as_ref(), stream)?;
        let mut obtained = Obtained {
            refused: download.refused().to_vec(),
            ..Obtained::default()
        };
        for index in 0..download.offers().len() {
            let offer = download.offers()[index].clone();
            match download.take(index, |_| None) {
                Ok(package) => {
                    obtained.offers.push(offer);
                    obtained.packages.push(package);
                }
                Err(reason) => obtained.refused.push(Refused {
                    name: offer.item.name.to_string(),
                    code: reason.code().to_owned(),
                    message: reason.to_string(),
                }),
            }
        }
        Ok(obtained)
    })
    .await
}
