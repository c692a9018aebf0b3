//! From a person's API token to a session in a browser: by a link that works once, or typed in.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    cookie::Cookie,
    get,
    http::StatusCode,
    post,
    web::{Data, Json, Path, Query},
};
use sea_orm::{ColumnTrait, QueryFilter};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use skillyard_api::{BrowserLink, NewBrowserLink};
use skillyard_db::entities::token;
use skillyard_domain::{Channel, Scope, TenantId, Timestamp, TokenForm, TokenKind};
use skillyard_page::in_force;
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Caller, Platform, note_failed_sign_in, rights::SignedIn,
};

use super::{
    Sealed, from_now,
    front_door::destination,
    link,
    page::{self, PageResult},
    session,
};
use crate::accounts::{self, NewCredential};

const LIFETIME: Duration = Duration::from_secs(10 * 60);

/// Names a token that nothing else can present. Using the link revokes that, on every replica.
#[derive(Serialize, Deserialize)]
struct Ticket {
    token_id: String,
    to: String,
}

impl Sealed for Ticket {
    const PURPOSE: &str = "sign-in link";
}

/// Make a link that signs a browser in, once. It takes an API token of the kind `human`.
#[utoipa::path(tag = "sign-in", responses((status = 201, body = BrowserLink)))]
#[post("/api/v1/browser-links")]
pub(super) async fn create_browser_link(
    proof: Authorized<SignedIn>,
    platform: Data<Platform>,
    body: Json<NewBrowserLink>,
) -> ApiResult<HttpResponse> {
    let link = make_link(&platform, &proof, body.to.as_deref()).await?;
    Ok(page::private(StatusCode::CREATED).json(link))
}

/// A link for the holder of `token`, as a first start shows it.
pub async fn browser_link(platform: &Platform, token: &SecretString) -> ApiResult<BrowserLink> {
    let caller = platform.authenticate(token, Channel::Operator).await?;
    make_link(platform, &Authorized::of(caller, &Scope::Org)?, None).await
}

async fn make_link(
    platform: &Platform,
    proof: &Authorized<SignedIn>,
    to: Option<&str>,
) -> ApiResult<BrowserLink> {
    require_own_hand(proof)?;
    let mut write = proof.write().await?;
    let credential = NewCredential {
        name: "sign-in link",
        ..derived(proof, Some(from_now(LIFETIME)))
    };
    let ticket = Ticket {
        token_id: accounts::add_token(&mut write, credential).await?,
        to: destination(platform, to),
    };
    write.commit().await?;
    let mut url = link(platform, proof.tenant(), &["enter"]);
    // In the query, which is never logged.
    url.query_pairs_mut()
        .append_pair("ticket", &ticket.seal(platform, proof.tenant())?);
    Ok(BrowserLink {
        url: url.into(),
        expires_in: LIFETIME.as_secs(),
    })
}

#[derive(Deserialize)]
struct Presented {
    #[serde(default)]
    ticket: String,
}

/// Where a link that signs in leads.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 303, description = "To the page that the link was made for")))]
#[get("/auth/{tenant}/enter")]
pub(super) async fn enter_by_link(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    presented: Query<Presented>,
    request: HttpRequest,
) -> PageResult {
    let spent = || {
        note_failed_sign_in(&request);
        ApiError::forbidden(
            "this link was used already, or has expired; `skillyard open` makes another",
        )
    };
    let ticket = Ticket::open(&platform, &tenant, &presented.ticket).ok_or_else(spent)?;
    let holder = platform.holder_of(&tenant, &ticket.token_id, Channel::Web);
    let holder = in_force(holder.await)?.ok_or_else(spent)?;
    let mut write = platform.db.write(&tenant, holder.origin()).await?;
    let unused = accounts::unrevoked(&tenant)
        .filter(token::Column::Id.eq(&ticket.token_id))
        .one(write.connection())
        .await?;
    accounts::revoke(&mut write, vec![unused.ok_or_else(spent)?]).await?;
    let cookie = session::start(&platform, write, derived(&holder, None)).await?;
    Ok(page::redirect(&ticket.to).cookie(cookie).finish())
}

/// The cookie of a new session for the holder of `token`.
pub(super) async fn admit(platform: &Platform, token: &SecretString) -> ApiResult<Cookie<'static>> {
    let caller = platform.authenticate(token, Channel::Web).await?;
    require_own_hand(&caller)?;
    let proof = Authorized::<SignedIn>::of(caller, &Scope::Org)?;
    let write = proof.write().await?.into_write();
    session::start(platform, write, derived(&proof, None)).await
}

/// By the form too: a confirmation is carried out as a person, and its answer goes to a saved login.
fn require_own_hand(caller: &Caller) -> ApiResult<()> {
    match (caller.actor.kind, caller.token.form) {
        (TokenKind::Human, TokenForm::Api) => Ok(()),
        _ => Err(ApiError::forbidden(
            "only an API token of the kind `human` signs a browser in",
        )),
    }
}

/// A session with the limits of the caller's API token, which ends with that, and by `latest`.
fn derived(caller: &Caller, latest: Option<Timestamp>) -> NewCredential<'_> {
    let (session, parent) = (session::credential(caller.user()), caller.credential());
    let ends = [session.expires_at, parent.expires_at, latest];
    NewCredential {
        expires_at: ends.into_iter().flatten().min(),
        bounds: (*caller.actor.bounds).clone(),
        parent: Some(parent.id.to_string()),
        ..session
    }
}
