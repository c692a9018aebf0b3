//! What can go wrong in the registry, and the status and code of each.

use actix_web::http::StatusCode;
use skillyard_api::{code, stream::StreamError};
use skillyard_background::JoinError;
use skillyard_blobs::BlobError;
use skillyard_db::DbErr;
use skillyard_domain::{ItemName, QualifiedName, Scope, VersionRef};
use skillyard_platform::ApiError;
use skillyard_skill::{Refusal, SkillName, SkillPath};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("there is no `{name}` in {scope}")]
    NotLive { name: ItemName, scope: Scope },
    #[error(
        "there is no `{name}` in your view{}",
        listed("; did you mean ", near, "?")
    )]
    NotInView {
        name: QualifiedName,
        near: Vec<QualifiedName>,
    },
    #[error("`{name}` is ambiguous{}", listed("; say which: ", candidates, ""))]
    Ambiguous {
        name: QualifiedName,
        candidates: Vec<QualifiedName>,
    },
    #[error("`{name}` has no history in {scope}")]
    NoHistory { name: ItemName, scope: Scope },
    #[error("`{name}` has no version {version}")]
    NoVersion { name: ItemName, version: VersionRef },
    #[error("version {version} of `{name}` is a draft, which has never been live")]
    NeverActive { name: ItemName, version: VersionRef },
    #[error("`{name}` has changed: it is at generation {generation}, not {expected}")]
    Conflict {
        name: ItemName,
        expected: u64,
        generation: u64,
    },
    #[error("the bytes of `{0}` were not sent, and the live version does not have them")]
    NotSent(SkillPath),
    #[error("version {number} of `{name}` was rolled back from, so a push does not bring it back")]
    RolledBack { name: ItemName, number: i64 },
    #[error("the name `{wanted}` is taken by `{holder}`")]
    NameTaken { wanted: ItemName, holder: ItemName },
    #[error("the files declare the name `{declared}`, but were sent as `{sent_as}`")]
    NameMismatch {
        declared: SkillName,
        sent_as: ItemName,
    },
    #[error(
        "the proposal for `{0}` is no longer open: it was decided or withdrawn, or the skill has changed since"
    )]
    Closed(ItemName),
    #[error("your open proposal for `{0}` changed meanwhile")]
    ProposalChanged(ItemName),
    #[error("this would make {wanted} skills live, and the tenant's quota is {max}")]
    TooManySkills { wanted: u64, max: u64 },
    #[error(transparent)]
    Invalid(#[from] Refusal),
    #[error(transparent)]
    Stream(#[from] StreamError),
    #[error(transparent)]
    Blob(#[from] BlobError),
    #[error(transparent)]
    Api(#[from] ApiError),
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let (status, code) = match error {
            Error::NotLive { .. } | Error::NotInView { .. } => {
                (StatusCode::NOT_FOUND, code::SKILL_NOT_FOUND)
            }
            Error::Ambiguous { .. } => (StatusCode::CONFLICT, code::AMBIGUOUS_NAME),
            Error::NoHistory { .. } => (StatusCode::NOT_FOUND, code::NO_HISTORY),
            Error::NoVersion { .. } => (StatusCode::NOT_FOUND, code::VERSION_NOT_FOUND),
            Error::NeverActive { .. } => (StatusCode::CONFLICT, code::NEVER_ACTIVE),
            Error::Conflict { .. } | Error::NotSent(_) | Error::Closed(_) => {
                (StatusCode::CONFLICT, code::CONFLICT)
            }
            Error::ProposalChanged(_) => (StatusCode::CONFLICT, code::PROPOSAL_CHANGED),
            Error::RolledBack { .. } => (StatusCode::CONFLICT, code::ROLLED_BACK),
            Error::NameTaken { .. } => (StatusCode::CONFLICT, code::NAME_CONFLICT),
            Error::NameMismatch { .. } => (StatusCode::UNPROCESSABLE_ENTITY, code::NAME_MISMATCH),
            Error::Invalid(refusal) if refusal.code == Refusal::TOO_LARGE => {
                return Self::too_large(message);
            }
            Error::Invalid(refusal) => {
                return Self::new(StatusCode::UNPROCESSABLE_ENTITY, refusal.code, message);
            }
            Error::Stream(StreamError::RecordTooLarge) => return Self::too_large(message),
            Error::Stream(_) => (StatusCode::BAD_REQUEST, code::BAD_REQUEST),
            Error::Blob(BlobError::Corrupt(_)) => {
                (StatusCode::INTERNAL_SERVER_ERROR, code::BLOB_CORRUPT)
            }
            Error::Blob(BlobError::NoRoom { .. }) | Error::TooManySkills { .. } => {
                (StatusCode::FORBIDDEN, code::QUOTA_EXCEEDED)
            }
            Error::Blob(BlobError::Database(cause)) => return cause.into(),
            Error::Blob(cause @ BlobError::Spool(_)) => {
                return Self::unavailable("temporary folder", cause);
            }
            Error::Blob(cause) => return Self::unavailable("blob store", cause),
            Error::Api(error) => return error,
        };
        Self::new(status, code, message)
    }
}

impl From<Error> for actix_web::Error {
    fn from(error: Error) -> Self {
        ApiError::from(error).into()
    }
}

impl From<DbErr> for Error {
    fn from(cause: DbErr) -> Self {
        Self::Api(cause.into())
    }
}

impl From<JoinError> for Error {
    fn from(cause: JoinError) -> Self {
        Self::Api(cause.into())
    }
}

/// The answer of a batch of one.
pub(crate) fn the_only<T>(mut answers: Vec<T>) -> Result<T> {
    Ok(answers
        .pop()
        .ok_or_else(|| ApiError::internal("a batch of one had no answer"))?)
}

fn listed(before: &str, names: &[QualifiedName], after: &str) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    if quoted.is_empty() {
        String::new()
    } else {
        format!("{before}{}{after}", quoted.join(" or "))
    }
}
