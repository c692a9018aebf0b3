//! Proposals by push, so that a large one buries no other.

use actix_web::{
    get,
    web::{Json, Query},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use skillyard_api::{QueueFilter, QueuedPush, ReviewQueue};
use skillyard_db::entities::proposal::Column;
use skillyard_domain::ProposalState;
use skillyard_platform::{Authorized, Page, rights::SignedIn};

use crate::{
    error::Result,
    proposals::{describe, visible},
};

const LISTED: u64 = 5;

/// List the pushes that have proposals which the caller wrote or oversees.
#[utoipa::path(tag = "proposals", params(QueueFilter, Page), responses((status = 200, body = ReviewQueue)))]
#[get("/api/v1/review-queue")]
pub(super) async fn list_pushes(
    proof: Authorized<SignedIn>,
    filter: Query<QueueFilter>,
    page: Query<Page>,
) -> Result<Json<ReviewQueue>> {
    let (open, page) = (ProposalState::Open.as_str(), page.sized(30, 100));
    let wanted = visible(&proof).filter(if filter.closed {
        Column::State.ne(open)
    } else {
        Column::State.eq(open)
    });
    let counts = (wanted.clone().select_only())
        .column(Column::PushId)
        .column_as(Column::Id.count(), "count")
        .group_by(Column::PushId)
        .order_by_desc(Column::PushId)
        .offset(page.offset())
        .limit(page.rows_to_fetch())
        .into_tuple::<(String, i64)>();
    let (counts, next_offset) = page.of_fetched(counts.all(proof.reader()).await?);
    let mut pushes = Vec::new();
    for (id, count) in counts {
        let rows = (wanted.clone().filter(Column::PushId.eq(&id)))
            .order_by_asc(Column::Id)
            .limit(LISTED);
        let rows = rows.all(proof.reader()).await?;
        // It may have been decided since it was counted.
        if !rows.is_empty() {
            pushes.push(QueuedPush {
                id,
                count: count as u64,
                first: rows.into_iter().map(describe).collect(),
            });
        }
    }
    Ok(Json(ReviewQueue {
        pushes,
        next_offset,
    }))
}
