//! Starting and ending a person's session in a browser.

use std::time::Duration;

use actix_web::{
    HttpRequest,
    cookie::Cookie,
    get, post,
    web::{Data, Form, Path},
};
use askama::Template;
use sea_orm::{ColumnTrait, QueryFilter};
use secrecy::ExposeSecret;
use serde::Deserialize;
use skillyard_db::{Write, entities::token};
use skillyard_domain::{TenantId, TokenForm, TokenKind, User, UserId};
use skillyard_page::{SESSION_COOKIE, Session, Shown, cookie, root};
use skillyard_platform::{ApiError, ApiResult, Caller, Platform, jwt::Audience};

use super::{
    code_flow, from_now, identities, link,
    page::{self, PageResult},
};
use crate::{
    accounts::{self, NewCredential},
    keys,
};

const LIFETIME: Duration = Duration::from_secs(8 * 60 * 60);

/// What every form sends.
#[derive(Deserialize)]
pub(super) struct Submitted {
    #[serde(default)]
    csrf: String,
    /// Which of two buttons was pressed.
    #[serde(default)]
    pub agreed: bool,
}

pub(super) async fn of(
    platform: &Platform,
    tenant: &TenantId,
    request: &HttpRequest,
) -> ApiResult<Option<Session>> {
    let session = Session::of(platform, request).await?;
    Ok(session.filter(|session| session.proof.tenant() == tenant))
}

/// The session of a POST, if its form came from a page of that session.
pub(super) async fn submitting(
    platform: &Platform,
    tenant: &TenantId,
    request: &HttpRequest,
    form: &Submitted,
) -> ApiResult<Session> {
    Session::submitting(of(platform, tenant, request).await?, platform, &form.csrf)
}

pub(super) fn credential(user: &UserId) -> NewCredential<'_> {
    NewCredential {
        expires_at: Some(from_now(LIFETIME)),
        ..NewCredential::new(user, "browser", TokenKind::Human, TokenForm::Browser)
    }
}

/// Commits `write` with a new session in it.
pub(super) async fn start(
    platform: &Platform,
    mut write: Write,
    credential: NewCredential<'_>,
) -> ApiResult<Cookie<'static>> {
    let (tenant, user) = (write.tenant().clone(), credential.user);
    let id = accounts::add_token(&mut write, credential).await?;
    write.commit().await?;
    let jwt = keys::sign(platform, &tenant, (user, &id), Audience::Browser, LIFETIME).await?;
    Ok(cookie(
        platform,
        SESSION_COOKIE,
        jwt.expose_secret(),
        LIFETIME,
    ))
}

/// Revokes one token, in its holder's name.
pub(super) async fn end(platform: &Platform, holder: &Caller) -> ApiResult<()> {
    let mut write = platform.db.write(holder.tenant(), holder.origin()).await?;
    let rows = accounts::unrevoked(holder.tenant())
        .filter(token::Column::Id.eq(&*holder.token.id))
        .all(write.connection())
        .await?;
    accounts::revoke(&mut write, rows).await?;
    Ok(write.commit().await?)
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    user: &'a User,
    subject: Option<Shown>,
}

/// A page that shows who the browser is signed in as.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 200, description = "A page"), (status = 303, description = "To the identity provider")))]
#[get("/auth/{tenant}/account")]
pub(super) async fn account_page(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    request: HttpRequest,
) -> PageResult {
    let Some(session) = of(&platform, &tenant, &request).await? else {
        return code_flow::begin(&platform, &tenant, link(&platform, &tenant, &["account"])).await;
    };
    let proof = &session.proof;
    let identity = identities::by_user(&tenant, proof.user())
        .one(proof.reader())
        .await?;
    let content = AccountPage {
        user: &proof.actor.user,
        subject: identity.map(|identity| Shown::line(identity.subject)),
    };
    page::render("Your account", Some(&session), content)
}

#[derive(Template)]
#[template(path = "signed_out.html")]
struct SignedOut<'a> {
    root: &'a str,
}

/// End the browser's session. Saved logins stay, and so does the session at the identity provider.
#[utoipa::path(tag = "sign-in", security(()), request_body(content = Object, content_type = "application/x-www-form-urlencoded"), responses((status = 200, description = "A page")))]
#[post("/auth/{tenant}/sign-out")]
pub(super) async fn sign_out(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    request: HttpRequest,
    form: Form<Submitted>,
) -> PageResult {
    let session = submitting(&platform, &tenant, &request, &form).await?;
    end(&platform, &session.proof).await?;
    let mut response = page::render(
        "Signed out",
        None,
        SignedOut {
            root: root(&platform),
        },
    )?;
    response
        .add_cookie(&cookie(&platform, SESSION_COOKIE, "", Duration::ZERO))
        .map_err(ApiError::internal)?;
    Ok(response)
}
