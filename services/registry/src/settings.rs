//! The registry's own settings.

use skillyard_skill::Limits;

use crate::quota::Quotas;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "registry")]
pub struct Settings {
    /// The most blob bytes to keep in memory
    #[arg(long, env = "SKILLYARD_BLOB_CACHE_BYTES", value_name = "BYTES", default_value_t = 64 << 20)]
    pub(crate) blob_cache_bytes: u64,

    /// About the most memory for search indexes
    #[arg(long, env = "SKILLYARD_SEARCH_CACHE_BYTES", value_name = "BYTES", default_value_t = 1 << 30)]
    pub(crate) search_cache_bytes: u64,

    #[command(flatten)]
    pub(crate) limits: Limits,

    #[command(flatten)]
    pub(crate) quotas: Quotas,

    #[command(flatten)]
    pub(crate) mirrors: crate::mirrors::Settings,
}
