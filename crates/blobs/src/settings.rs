//! Which store a service uses.

use std::path::PathBuf;

use anyhow::Context;
use url::Url;

use crate::Store;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "store")]
pub struct StoreSettings {
    /// Where blobs are kept: file:///…, s3://…, gs://… or az://… [default: the data folder]
    #[arg(long, env = "SKILLYARD_BLOB_URL", value_name = "URL")]
    blob_url: Option<Url>,

    /// Reach the bucket with this machine's or pod's own cloud identity
    #[arg(long, env = "SKILLYARD_BLOB_AMBIENT_CREDENTIALS")]
    blob_ambient_credentials: bool,
}

impl StoreSettings {
    pub fn open(
        &self,
        default_folder: impl FnOnce() -> anyhow::Result<PathBuf>,
    ) -> anyhow::Result<Store> {
        let store = match &self.blob_url {
            Some(url) => Store::at(url, self.blob_ambient_credentials),
            None => Store::folder(&default_folder()?),
        };
        store.context("cannot open the blob store")
    }
}
