//! What every service needs: settings, the database, the caller and their rights, errors, logs,
//! limits, and the HTTP server around them.

mod admission;
mod authorized;
mod caller;
mod error;
mod health;
pub mod jwt;
mod keys;
mod limits;
mod metrics;
mod networks;
mod openapi;
mod outbound;
mod page;
mod pass;
mod replicas;
mod request;
pub mod rights;
mod secrets;
mod server;
mod service;
mod settings;
mod storage;
mod telemetry;
pub mod token;
mod trace;
mod wakeups;
mod whole_api;

use std::{
    fs::TryLockError,
    path::{Path, PathBuf},
};

use actix_web::web::Data;
use admission::Admission;
use anyhow::{Context, bail};
pub use authorized::{Authorized, ScopeFrom, Transaction};
pub use caller::Caller;
pub use error::{ApiError, ApiResult};
pub use keys::{Keys, service_key};
use limits::Limits;
pub use limits::{LinkUse, note_failed_sign_in};
pub use outbound::{Outbound, OutboundError};
pub use page::Page;
use replicas::Redis;
pub use request::RequestId;
use secrecy::ExposeSecret;
pub use secrets::{Secrets, keep_secret};
pub use server::{Listener, json_limit, run};
pub use service::Service;
pub use settings::Settings;
use skillyard_catalog::Catalog;
use skillyard_db::{Db, Location};
use url::Url;
pub use wakeups::{Wakeup, Wakeups};

pub struct Platform {
    pub db: Db,
    pub catalog: Catalog,
    pub keys: Keys,
    pub outbound: Outbound,
    pub wakeups: Wakeups,
    /// The base of the links that it hands out.
    pub public_url: Url,
    /// Where this process reaches the whole API.
    pub internal_url: Url,
    verifier: jwt::Verifier,
    limits: Limits,
    admission: Admission,
    embedded: Option<Embedded>,
}

/// The data folder, held against other processes: the embedded default skips the check for
/// freshness because nothing else writes its database.
struct Embedded {
    folder: PathBuf,
    _lock: fs_err::File,
}

impl Platform {
    /// `own_url` is where this process listens.
    pub async fn open(settings: &Settings, own_url: &Url) -> anyhow::Result<Data<Self>> {
        let given = Keys::given(settings)?;
        let redis = settings.redis_url.as_ref();
        let redis = redis
            .map(|url| Redis::new(url, &settings.database_name()))
            .transpose()?;
        let (db, keys, embedded) = match &settings.database_url {
            Some(url) => {
                let keys = given.context("SKILLYARD_SECRET_KEY is required with Postgres; make one with `openssl rand -hex 32`")?;
                let location = Location::Postgres(url.expose_secret());
                let db = Db::open_with(location, settings.limits.database_timeout()).await;
                (
                    db.context("cannot open the database in SKILLYARD_DATABASE_URL")?,
                    keys,
                    None,
                )
            }
            None => {
                let embedded = Embedded::lock(settings.create_data_dir()?)?;
                let keys = given.map_or_else(|| Keys::kept_in(&embedded.folder), Ok)?;
                let file = embedded.folder.join(storage::DATABASE_FILE);
                let db = Db::open(Location::Sqlite(&file)).await;
                (
                    db.with_context(|| format!("cannot open {}", file.display()))?,
                    keys,
                    Some(embedded),
                )
            }
        };
        let platform = Data::new(Self {
            catalog: Catalog::new(db.clone(), settings.catalog_cache_bytes),
            outbound: Outbound::new(settings.outbound_allow.clone().unwrap_or_default())?,
            wakeups: Wakeups::start(&db, embedded.is_some()),
            db,
            keys,
            public_url: settings.public_url.as_ref().unwrap_or(own_url).clone(),
            internal_url: settings.internal_url.as_ref().unwrap_or(own_url).clone(),
            verifier: jwt::Verifier::new(),
            limits: Limits::new(&settings.limits),
            admission: Admission::new(&settings.admission),
            embedded,
        });
        tokio::spawn(replicas::keep_in_step(platform.clone(), redis));
        Ok(platform)
    }

    /// Where blobs are kept if no store is named.
    pub fn blob_folder(&self, settings: &Settings) -> anyhow::Result<PathBuf> {
        let folder = settings.create_data_dir()?.join("blobs");
        if self.embedded.is_none() {
            tracing::warn!(
                folder = %folder.display(),
                "blobs are in the data folder, which every replica must share; see SKILLYARD_BLOB_URL"
            );
        }
        Ok(folder)
    }

    /// The public URL with no final slash, for a path to follow.
    pub fn public_base(&self) -> &str {
        self.public_url.as_str().trim_end_matches('/')
    }

    /// The data folder, if the database is in it.
    pub fn embedded_folder(&self) -> Option<&Path> {
        self.embedded.as_ref().map(|embedded| &*embedded.folder)
    }
}

impl Embedded {
    fn lock(folder: PathBuf) -> anyhow::Result<Self> {
        let lock = fs_err::File::create(folder.join("server.lock"))?;
        match lock.file().try_lock() {
            Ok(()) => Ok(Self {
                folder,
                _lock: lock,
            }),
            Err(TryLockError::WouldBlock) => bail!(
                "another Skillyard server is using {}; stop it, choose another \
                 SKILLYARD_DATA_DIR, or let them share Postgres through SKILLYARD_DATABASE_URL",
                folder.display()
            ),
            Err(TryLockError::Error(cause)) => {
                Err(cause).with_context(|| format!("cannot lock {}", folder.display()))
            }
        }
    }
}
