//! Taking a version back from everyone, and erasing its bytes.
//!
//! A recall is a row that `lookup` and the `ledger` consult. The write that makes it also moves
//! every pointer off the version, so whatever serves only live versions need not know of recalls.

mod erased_tenants;
mod erasure;
mod fallback;
mod handlers;
mod lift;
mod purge;
mod reach;
mod sight;
mod withdraw;

use actix_web::http::StatusCode;
pub(crate) use erased_tenants::sweep_erased_tenants;
pub(crate) use erasure::{erase_later, start};
pub(crate) use sight::{may_investigate, require_readable, visible};
use skillyard_api::code;
use skillyard_catalog::Recall;
use skillyard_domain::ItemName;
use skillyard_platform::{ApiError, ScopeFrom};
use utoipa_actix_web::{scope, service_config::ServiceConfig};

use crate::{error::Error, reason::checked_reason};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(handlers::list_recalls)
        .service(
            scope("/api/v1/recalls")
                .app_data(ScopeFrom::Query)
                .service(handlers::recall_version)
                .service(handlers::lift_recall)
                .service(handlers::clear_name),
        )
        .service(
            scope("/api/v1/purges")
                .app_data(ScopeFrom::Query)
                .service(handlers::purge_version),
        );
}

#[derive(Debug, thiserror::Error)]
enum RecallError {
    #[error("{what} was {}: {reason}", if *purged { "recalled and purged" } else { "recalled" })]
    Recalled {
        what: String,
        purged: bool,
        reason: String,
    },
    #[error(
        "a built-in skill ships with the program and cannot be recalled; an administrator of the \
         tenant can take `builtin/{0}` out of every view with `skillyard disable`"
    )]
    Builtin(ItemName),
    #[error("this version of `{0}` was purged, so its recall cannot be lifted")]
    Purged(ItemName),
    #[error("this version of `{0}` was recalled for the whole tenant, by its administrator")]
    WiderRecall(ItemName),
    #[error("{0} other versions have one of these files; name each in `sharers` to purge it too")]
    Shared(usize),
}

impl From<RecallError> for Error {
    fn from(error: RecallError) -> Self {
        let (status, code) = match error {
            RecallError::Recalled { .. } => (StatusCode::GONE, code::RECALLED),
            RecallError::Builtin(_) => (StatusCode::FORBIDDEN, code::READ_ONLY),

            RecallError::Purged(_) | RecallError::Shared(_) => {
                (StatusCode::CONFLICT, code::CONFLICT)
            }
            RecallError::WiderRecall(_) => return ApiError::forbidden(error).into(),
        };
        ApiError::new(status, code, error).into()
    }
}

/// What anyone gets who asks for, or sends, a recalled version.
pub(crate) fn refusal(name: &ItemName, recall: &Recall) -> Error {
    refusal_of(format!("this version of `{name}`"), recall)
}

fn refusal_of(what: String, recall: &Recall) -> Error {
    RecallError::Recalled {
        what,
        purged: recall.purged,
        reason: recall.reason.clone(),
    }
    .into()
}
