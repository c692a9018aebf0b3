//! The registry's own settings.

use skillyard_blobs::Store;
use skillyard_platform::Platform;
use skillyard_skill::Limits;
use url::Url;

use crate::quota::Quotas;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "registry")]
pub struct Settings {
    /// Where blobs are kept: file:///…, s3://…, gs://… or az://… [default: the data folder]
    #[arg(long, env = "SKILLYARD_BLOB_URL", value_name = "URL")]
    blob_url: Option<Url>,

    /// Reach the bucket with this machine's or pod's own cloud identity
    #[arg(long, env = "SKILLYARD_BLOB_AMBIENT_CREDENTIALS")]
    blob_ambient_credentials: bool,

    /// The most blob bytes to keep in memory
    #[arg(long, env = "SKILLYARD_BLOB_CACHE_BYTES", value_name = "BYTES", default_value_t = 64 << 20)]
    pub(crate) blob_cache_bytes: u64,

    #[command(flatten)]
    pub(crate) limits: Limits,

    #[command(flatten)]
    pub(crate) quotas: Quotas,

    #[command(flatten)]
    pub(crate) mirrors: crate::mirrors::Settings,
}

impl Settings {
    pub(crate) fn open_store(
        &self,
        platform: &Platform,
        shared: &skillyard_platform::Settings,
    ) -> anyhow::Result<Store> {
        if let Some(url) = &self.blob_url {
            return Ok(Store::at(url, self.blob_ambient_credentials)?);
        }
        let folder = shared.create_data_dir()?.join("blobs");
        if platform.embedded_folder().is_none() {
            tracing::warn!(
                folder = %folder.display(),
                "blobs are in the data folder, which every replica must share; see SKILLYARD_BLOB_URL"
            );
        }
        Ok(Store::folder(&folder)?)
    }
}
