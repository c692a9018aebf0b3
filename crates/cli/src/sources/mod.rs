//! Sources other than a registry.

use anyhow::Result;
use skillyard_api::{BundleRequest, Refused};
use skillyard_domain::Upstream;
use skillyard_installer::{Offer, Owner};
use skillyard_skill::Package;
use skillyard_sources::Source;

use crate::context::Context;

/// What a source gave. Each offer has its package at the same index.
#[derive(Default)]
pub(crate) struct Obtained {
    pub offers: Vec<Offer>,
    pub packages: Vec<Package>,
    pub refused: Vec<Refused>,
}

/// What `request` selects from a source that is no registry, with its dependencies from there.
/// With `locked`, from the commit or version that it records. `owner` is as for a `Download`.
pub(crate) async fn obtain(
    _ctx: &Context,
    _source: &Source,
    _request: &BundleRequest,
    _locked: Option<&Upstream>,
    _owner: Option<&Owner>,
) -> Result<Obtained> {
    Ok(Obtained::default())
}
