//! Opening a folder or a bucket.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use object_store::{
    ClientConfigKey, ObjectStore, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    azure::MicrosoftAzureBuilder,
    gcp::GoogleCloudStorageBuilder,
    local::LocalFileSystem,
    prefix::PrefixStore,
};
use url::Url;

use crate::observed::Observed;

/// Variables of which any one names credentials, for each kind of bucket.
const S3_KEYS: &[&str] = &["AWS_ACCESS_KEY_ID"];
const GCS_KEYS: &[&str] = &[
    "GOOGLE_SERVICE_ACCOUNT",
    "GOOGLE_SERVICE_ACCOUNT_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
];
const AZURE_KEYS: &[&str] = &[
    "AZURE_STORAGE_ACCOUNT_KEY",
    "AZURE_STORAGE_SAS_KEY",
    "AZURE_STORAGE_TOKEN",
];

/// SeaweedFS compresses an object of no known type if it looks like text, and then unpacks 8 MiB
/// for each range that is read.
const CONTENT_TYPE: &str = "application/vnd.skillyard.object";
const CONTENT_TYPE_SETTING: AmazonS3ConfigKey =
    AmazonS3ConfigKey::Client(ClientConfigKey::DefaultContentType);

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the blob URL must be file:///PATH, s3://BUCKET, gs://BUCKET or az://CONTAINER")]
    Url,
    #[error(
        "the bucket has no credentials: set {}, or SKILLYARD_BLOB_AMBIENT_CREDENTIALS=true to use \
         this machine's or pod's own identity",
        .0.join(" or ")
    )]
    NoCredentials(&'static [&'static str]),
    #[error(transparent)]
    Folder(#[from] std::io::Error),
    #[error(transparent)]
    Backend(#[from] object_store::Error),
}

/// Where packs are kept. A put is durable when it returns.
#[derive(Clone)]
pub struct Store(
    pub(crate) Arc<dyn ObjectStore>,
    /// Its root, if it is a folder.
    pub(crate) Option<PathBuf>,
);

impl Store {
    /// For what is too large for a pack, under keys that start `v1/TENANT/`.
    pub fn objects(&self) -> &Arc<dyn ObjectStore> {
        &self.0
    }

    pub fn folder(path: &Path) -> Result<Self, StoreError> {
        fs_err::create_dir_all(path)?;
        Ok(Self(
            Observed::around(LocalFileSystem::new_with_prefix(path)?.with_fsync(true)),
            Some(path.to_owned()),
        ))
    }

    /// Credentials and endpoints come from each cloud's usual variables. Without them the library
    /// would ask the machine's metadata service, which it may do only if `ambient_credentials`.
    pub fn at(url: &Url, ambient_credentials: bool) -> Result<Self, StoreError> {
        let require = |keys: &'static [&'static str]| {
            let named = keys.iter().any(|key| std::env::var_os(key).is_some());
            (named || ambient_credentials)
                .then_some(())
                .ok_or(StoreError::NoCredentials(keys))
        };
        // The default would keep a caller waiting for three minutes.
        let retry = RetryConfig {
            max_retries: 4,
            retry_timeout: Duration::from_secs(20),
            ..RetryConfig::default()
        };
        let bucket: Box<dyn ObjectStore> = match url.scheme() {
            "file" => return Self::folder(&url.to_file_path().map_err(|()| StoreError::Url)?),
            "s3" => {
                require(S3_KEYS)?;
                Box::new(
                    AmazonS3Builder::from_env()
                        .with_config(CONTENT_TYPE_SETTING, CONTENT_TYPE)
                        .with_url(url.as_str())
                        .with_retry(retry)
                        .build()?,
                )
            }
            "gs" => {
                require(GCS_KEYS)?;
                let builder = GoogleCloudStorageBuilder::from_env();
                Box::new(builder.with_url(url.as_str()).with_retry(retry).build()?)
            }
            "az" => {
                require(AZURE_KEYS)?;
                let builder = MicrosoftAzureBuilder::from_env();
                Box::new(builder.with_url(url.as_str()).with_retry(retry).build()?)
            }
            _ => return Err(StoreError::Url),
        };
        let prefix =
            object_store::path::Path::from_url_path(url.path()).map_err(|_| StoreError::Url)?;
        Ok(Self(
            Observed::around(PrefixStore::new(bucket, prefix)),
            None,
        ))
    }
}
