//! Model endpoints: HTTP servers that a project's members call without holding their credentials.

mod answer;
mod call;
mod manage;
mod path;
mod table;
mod upstream;

use std::time::Duration;

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use serde::Deserialize;
use skillyard_domain::RowId;
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::Right};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::jobs::project_of;

/// Before an answer's head, and between two pieces of its body.
const MAX_SILENCE: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
struct Named {
    endpoint: RowId,
}

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(manage::set_endpoint)
        .service(manage::list_endpoints)
        .service(manage::delete_endpoint)
        .service(call::probe_endpoint)
        .service(call::read_endpoint)
        .service(call::call_endpoint);
}

async fn find<R: Right>(
    db: &impl ConnectionTrait,
    proof: &Authorized<R>,
    id: &RowId,
) -> ApiResult<table::Model> {
    let all = table::of_project(proof.tenant(), project_of(proof)?);
    let found = all
        .filter(table::Column::Id.eq(id.as_str()))
        .one(db)
        .await?;
    found.ok_or_else(|| ApiError::no_such("endpoint", id))
}
