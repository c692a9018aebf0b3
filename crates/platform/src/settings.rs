//! The settings that all services share. Each is a flag and an environment variable.

use std::{fs::DirBuilder, path::PathBuf};

use anyhow::{Context, ensure};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{
    admission::AdmissionSettings, limits::LimitSettings, networks::Networks, telemetry::LogSettings,
};

#[derive(Debug, Clone, clap::Args)]
pub struct Settings {
    /// The address to listen on; port 0 picks a free one
    #[arg(
        long,
        env = "SKILLYARD_LISTEN",
        default_value = "127.0.0.1:7433",
        value_name = "HOST:PORT"
    )]
    pub listen: String,

    /// An address for /metrics alone, which then is not served at the other [default: none]
    #[arg(long, env = "SKILLYARD_METRICS_LISTEN", value_name = "HOST:PORT")]
    pub(crate) metrics_listen: Option<String>,

    /// The base of the links that it hands out [default: from the address]
    #[arg(long, env = "SKILLYARD_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,

    /// Where this service reaches the whole API, if the services run apart [default: its own address]
    #[arg(long, env = "SKILLYARD_INTERNAL_URL", value_name = "URL")]
    pub(crate) internal_url: Option<Url>,

    /// Holds the embedded database, blobs and generated secrets [default: the platform's data folder]
    #[arg(long, env = "SKILLYARD_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,

    /// A postgres:// URL [default: SQLite in the data folder]
    #[arg(
        long,
        env = "SKILLYARD_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    pub(crate) database_url: Option<SecretString>,

    /// Encrypts stored keys and secrets: 64 hex digits, the same on every replica [default: generated; required with Postgres]
    #[arg(
        long,
        env = "SKILLYARD_SECRET_KEY",
        value_name = "HEX",
        hide_env_values = true
    )]
    pub(crate) secret_key: Option<SecretString>,

    /// In place of the secret key, for a service that runs apart: its line of `skillyard admin service-keys`
    #[arg(
        long,
        env = "SKILLYARD_SERVICE_KEY",
        value_name = "KEY",
        hide_env_values = true
    )]
    pub(crate) service_key: Option<SecretString>,

    /// A redis:// or rediss:// URL, through which replicas share rate limits and wake-ups [default: none]
    #[arg(
        long,
        env = "SKILLYARD_REDIS_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    pub(crate) redis_url: Option<SecretString>,

    /// Addresses or networks, with commas between, that webhooks and sign-in may reach, over plain HTTP too [default: only public ones, over HTTPS]
    #[arg(long, env = "SKILLYARD_OUTBOUND_ALLOW", value_name = "NETWORKS")]
    pub(crate) outbound_allow: Option<Networks>,

    /// About the most memory for what active tenants have live, and their tokens
    #[arg(long, env = "SKILLYARD_CATALOG_CACHE_BYTES", value_name = "BYTES", default_value_t = 256 << 20)]
    pub(crate) catalog_cache_bytes: u64,

    #[command(flatten)]
    pub(crate) limits: LimitSettings,

    #[command(flatten)]
    pub(crate) admission: AdmissionSettings,

    #[command(flatten)]
    pub(crate) log: LogSettings,
}

impl Settings {
    /// Checked here and not by the flag parser, which would print a wrong secret back.
    pub(crate) fn validate(&self) -> anyhow::Result<()> {
        if let Some(url) = &self.database_url {
            let url = Url::parse(url.expose_secret());
            ensure!(
                url.is_ok_and(|url| matches!(url.scheme(), "postgres" | "postgresql")),
                "SKILLYARD_DATABASE_URL must be a postgres:// URL; leave it unset for SQLite"
            );
        }
        Ok(())
    }

    /// Empty for SQLite.
    pub(crate) fn database_name(&self) -> String {
        let url = self.database_url.as_ref();
        let url = url.and_then(|url| Url::parse(url.expose_secret()).ok());
        url.map(|url| url.path().trim_start_matches('/').to_owned())
            .unwrap_or_default()
    }

    /// The data folder, made if need be so that only this user can enter it.
    pub fn create_data_dir(&self) -> anyhow::Result<PathBuf> {
        let default = || Some(dirs::data_local_dir()?.join("skillyard").join("server"));
        let folder = self.data_dir.clone().or_else(default);
        let folder = folder.context("there is no home folder; set SKILLYARD_DATA_DIR")?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let made = builder.recursive(true).create(&folder);
        made.with_context(|| format!("cannot create the data folder {}", folder.display()))?;
        Ok(std::path::absolute(folder)?)
    }
}
