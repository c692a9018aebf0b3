//! Why a job's files could not be kept or read.

use actix_web::http::StatusCode;
use skillyard_api::code;
use skillyard_db::DbErr;
use skillyard_platform::ApiError;

use crate::providers::ProviderError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FilesError {
    #[error("{0}")]
    Invalid(String),
    #[error("there is no {0} `{1}`")]
    Absent(&'static str, String),
    #[error("{0}")]
    TooLarge(String),
    #[error("the tenant's job files may hold {0} MiB, and this would pass that")]
    NoRoom(u32),
    /// The stream that it was given failed.
    #[error("a file's transfer broke off: {0}")]
    Source(String),
    #[error("the blob store failed: {0}")]
    Store(#[from] object_store::Error),
    #[error("the blob store failed: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Database(#[from] DbErr),
}

impl FilesError {
    fn is_full_disk(&self) -> bool {
        let first: &dyn std::error::Error = self;
        std::iter::successors(Some(first), |error| error.source())
            .filter_map(|error| error.downcast_ref::<std::io::Error>())
            .any(|error| error.kind() == std::io::ErrorKind::StorageFull)
    }
}

impl From<FilesError> for ApiError {
    fn from(error: FilesError) -> Self {
        match error {
            FilesError::Invalid(_) | FilesError::Source(_) => Self::bad_request(error),
            FilesError::Absent(what, id) => Self::no_such(what, id),
            FilesError::TooLarge(_) => Self::too_large(error),
            FilesError::NoRoom(_) => Self::new(StatusCode::FORBIDDEN, code::QUOTA_EXCEEDED, error),
            FilesError::Store(_) | FilesError::Io(_) => Self::unavailable("blob store", error),
            FilesError::Database(cause) => cause.into(),
        }
    }
}

impl From<FilesError> for ProviderError {
    fn from(error: FilesError) -> Self {
        let code = match error {
            FilesError::Invalid(_) | FilesError::Absent(..) => "bad_file",
            FilesError::TooLarge(_) => code::TOO_LARGE,
            FilesError::NoRoom(_) => code::QUOTA_EXCEEDED,
            FilesError::Source(_) => return Self::Unreachable(error.to_string()),
            _ if error.is_full_disk() => {
                return Self::Failed {
                    code: "disk_full",
                    message: "the disk of the server's blob store is full".into(),
                };
            }
            // Their words may name the server's folders and hosts.
            FilesError::Store(_) | FilesError::Io(_) | FilesError::Database(_) => {
                tracing::error!(%error, "a job's files are unavailable");
                return Self::Unreachable("the server cannot use its storage".into());
            }
        };
        let message = error.to_string();
        Self::Failed { code, message }
    }
}
