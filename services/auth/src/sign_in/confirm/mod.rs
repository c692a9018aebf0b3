//! Confirmations: a saved login asks, its person decides in a browser, and the server makes the
//! request in their name.

mod pages;
mod proposals;
mod relay;
mod request;
mod words;

use std::time::Duration;

use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use sea_orm::{ColumnTrait, Condition, EntityTrait, PaginatorTrait, QueryFilter};
use skillyard_api::{Confirmation, ConfirmationState, ConfirmationStatus, NewConfirmation};
use skillyard_db::{TenantTable, Text, insert_new, new_id, now};
use skillyard_domain::{RowId, TenantId, TokenKind};
use skillyard_platform::{ApiError, ApiResult, Authorized, Platform, rights::SignedIn};
use utoipa_actix_web::service_config::ServiceConfig;

use self::{
    relay::{Answer, Relay},
    request::Request,
};
use super::{
    Sealed, from_now, link, millis,
    tables::confirmation::{self, Column},
    too_many,
};

const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// How long after its end a login can still learn what became of one.
const KEPT: Duration = Duration::from_secs(60 * 60);
const MAX_PENDING: u64 = 20;

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .service(create_confirmation)
        .service(show_confirmation)
        .service(pages::confirmation_page)
        .service(pages::decide_confirmation);
}

/// Ask the person behind a saved login to confirm a request in their browser.
#[utoipa::path(tag = "sign-in", responses((status = 201, body = Confirmation)))]
#[post("/api/v1/confirmations")]
async fn create_confirmation(
    proof: Authorized<SignedIn>,
    platform: Data<Platform>,
    body: Json<NewConfirmation>,
) -> ApiResult<HttpResponse> {
    if proof.actor.kind != TokenKind::Login {
        return Err(ApiError::forbidden(
            "only a saved login asks for confirmations",
        ));
    }
    let (tenant, mut request) = (proof.tenant(), Request::checked(body.into_inner())?);
    proposals::pin(&Relay::acting_as(&platform, &proof).await?, &mut request).await?;

    let write = proof.write().await?;
    confirmation::Entity::delete_in(tenant)
        .filter(Column::ExpiresAt.lt(now() - millis(KEPT)))
        .exec(write.connection())
        .await?;
    let waiting = confirmation::Entity::find()
        .filter(pending(tenant))
        .filter(Column::TokenId.eq(&*proof.token.id));
    if waiting.count(write.connection()).await? >= MAX_PENDING {
        return Err(too_many(
            "too many confirmations are waiting; decide them, or let them expire",
        ));
    }
    let id = new_id();
    let row = confirmation::Model {
        tenant: Text(tenant.clone()),
        id: id.clone(),
        token_id: proof.token.id.to_string(),
        user: Text(proof.user().clone()),
        sealed_request: request.seal(&platform, tenant)?,
        confirmed: None,
        sealed_answer: None,
        expires_at: from_now(LIFETIME),
    };
    insert_new(write.connection(), [row]).await?;
    write.commit().await?;
    Ok(HttpResponse::Created().json(Confirmation {
        url: link(&platform, tenant, &["confirm", &id]).into(),
        id,
        expires_in: LIFETIME.as_secs(),
    }))
}

/// What became of a confirmation that this token asked for.
#[utoipa::path(tag = "sign-in", responses((status = 200, body = ConfirmationStatus)))]
#[get("/api/v1/confirmations/{id}")]
async fn show_confirmation(
    proof: Authorized<SignedIn>,
    platform: Data<Platform>,
    id: Path<RowId>,
) -> ApiResult<Json<ConfirmationStatus>> {
    let row = confirmation::Entity::of(proof.tenant())
        .filter(Column::Id.eq(id.as_str()))
        .filter(Column::TokenId.eq(&*proof.token.id))
        .one(proof.reader())
        .await?
        .ok_or_else(|| ApiError::no_such("confirmation", &*id))?;
    let (state, answer) = match (row.confirmed, &row.sealed_answer) {
        (_, Some(sealed)) => (
            ConfirmationState::Done,
            Some(Answer::open_stored(&platform, &row.tenant, sealed)?),
        ),
        (Some(false), _) => (ConfirmationState::Declined, None),
        _ if now() < row.expires_at => (ConfirmationState::Pending, None),
        // The process that sent it stopped before it had the answer.
        (Some(true), _) => (ConfirmationState::Done, Some(Answer::lost())),
        (None, _) => (ConfirmationState::Expired, None),
    };
    Ok(Json(ConfirmationStatus {
        state,
        status: answer.as_ref().map(|answer| answer.status),
        body: answer.and_then(|answer| answer.body),
    }))
}

fn pending(tenant: &TenantId) -> Condition {
    Condition::all()
        .add(Column::Tenant.eq(tenant.as_str()))
        .add(Column::Confirmed.is_null())
        .add(Column::ExpiresAt.gt(now()))
}
