//! The page that shows a request to its person, and what their answer does.

use actix_web::{
    HttpRequest, get, post, rt,
    web::{Data, Form, Path},
};
use askama::Template;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use skillyard_db::{TenantTable, now};
use skillyard_domain::{Channel, RowId, TenantId};
use skillyard_page::{Session, Shown, in_force};
use skillyard_platform::{ApiError, ApiResult, Platform};
use skillyard_telemetry::in_current_span;
use url::Url;

use super::{
    pending,
    proposals::{self, Review},
    relay::{self, Relay},
    request::Request,
    words::{self, Words},
};
use crate::sign_in::{
    Sealed, code_flow, from_now, link,
    page::{self, PageResult},
    session::{self, Submitted},
    tables::confirmation::{Column, Entity},
};

#[derive(Template)]
#[template(path = "confirm.html")]
struct ConfirmPage<'a> {
    session: &'a Session,
    action: Url,
    words: Words,
    review: Review,
    raw: Shown,
}

#[derive(Template)]
#[template(path = "result.html")]
struct ResultPage {
    error: Option<Shown>,
    secrets: Vec<(String, String)>,
}

/// The page on which a person judges what their saved login asks for.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 200, description = "A page"), (status = 303, description = "To the identity provider")))]
#[get("/auth/{tenant}/confirm/{id}")]
pub(super) async fn confirmation_page(
    platform: Data<Platform>,
    path: Path<(TenantId, RowId)>,
    http: HttpRequest,
) -> PageResult {
    let (tenant, id) = path.into_inner();
    let action = link(&platform, &tenant, &["confirm", id.as_str()]);
    let Some(session) = session::of(&platform, &tenant, &http).await? else {
        return code_flow::begin(&platform, &tenant, action).await;
    };
    let request = waiting(&platform, &session, &id).await?;
    let relay = Relay::acting_as(&platform, &session.proof).await?;
    let content = ConfirmPage {
        session: &session,
        action,
        words: words::describe(&request),
        review: proposals::review(&relay, &request).await?,
        raw: words::exact(&request),
    };
    page::render("Confirm a change", Some(&session), content)
}

/// Confirm or decline a request, from its page.
#[utoipa::path(tag = "sign-in", security(()), request_body(content = Object, content_type = "application/x-www-form-urlencoded"), responses((status = 200, description = "A page")))]
#[post("/auth/{tenant}/confirm/{id}")]
pub(super) async fn decide_confirmation(
    platform: Data<Platform>,
    path: Path<(TenantId, RowId)>,
    http: HttpRequest,
    form: Form<Submitted>,
) -> PageResult {
    let (tenant, id) = path.into_inner();
    let session = session::submitting(&platform, &tenant, &http, &form).await?;
    let request = waiting(&platform, &session, &id).await?;
    if !form.agreed {
        claim(&platform, &tenant, &id, false).await?;
        return page::notice("Declined", Some(&session), "Nothing was changed.");
    }
    let relay = Relay::acting_as(&platform, &session.proof).await?;
    // In a task of its own, so that a browser that goes away does not lose the answer.
    let done = rt::spawn(in_current_span(carry_out(
        platform, tenant, id, relay, request,
    )));
    let result = done.await.map_err(ApiError::internal)??;
    let title = if result.error.is_none() {
        "Done"
    } else {
        "Confirmed, but not done"
    };
    page::render(title, Some(&session), result)
}

async fn carry_out(
    platform: Data<Platform>,
    tenant: TenantId,
    id: RowId,
    relay: Relay,
    request: Request,
) -> ApiResult<ResultPage> {
    claim(&platform, &tenant, &id, true).await?;
    let mut answer = relay.send(&request).await;
    let secrets = answer.take_secrets();
    let stored = Entity::update_in(&tenant)
        .col_expr(
            Column::SealedAnswer,
            answer.seal(&platform, &tenant)?.into(),
        )
        .filter(Column::Id.eq(id.as_str()))
        .exec(platform.db.writer());
    // The page is still owed to the person: it may hold the only copy of a secret.
    if let Err(cause) = stored.await {
        tracing::error!(%cause, "the answer to a confirmation was not stored");
    }
    let sentence = answer.body.as_ref().and_then(|body| body["error"].as_str());
    let error = (answer.status >= 300).then(|| Shown::line(sentence.unwrap_or("it was refused")));
    Ok(ResultPage { error, secrets })
}

/// The request, if it is this person's and still theirs to decide.
async fn waiting(platform: &Platform, session: &Session, id: &RowId) -> ApiResult<Request> {
    let (tenant, user) = (session.proof.tenant(), session.proof.user());
    let row = Entity::of(tenant)
        .filter(Column::Id.eq(id.as_str()))
        .filter(Column::User.eq(user.as_str()))
        .one(session.proof.reader())
        .await?
        .ok_or_else(|| ApiError::no_such("request at this link for the user", user))?;
    let login = in_force(
        platform
            .holder_of(tenant, &row.token_id, Channel::Api)
            .await,
    )?;
    if row.confirmed.is_some() || row.expires_at <= now() || login.is_none() {
        return Err(over());
    }
    Request::open_stored(platform, tenant, &row.sealed_request)
}

/// Succeeds for one decision only, on any replica.
async fn claim(
    platform: &Platform,
    tenant: &TenantId,
    id: &RowId,
    confirmed: bool,
) -> ApiResult<()> {
    let claimed = Entity::update_many()
        .col_expr(Column::Confirmed, confirmed.into())
        .col_expr(Column::ExpiresAt, from_now(2 * relay::TIME_LIMIT).into())
        .col_expr(Column::SealedRequest, "".into())
        .filter(pending(tenant))
        .filter(Column::Id.eq(id.as_str()))
        .exec(platform.db.writer())
        .await?;
    (claimed.rows_affected == 1).then_some(()).ok_or_else(over)
}

fn over() -> ApiError {
    ApiError::conflict("this request was decided already, or has expired")
}
