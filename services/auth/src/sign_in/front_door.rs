//! The sign-in page.

use std::time::Duration;

use actix_web::{
    HttpRequest, get, post,
    web::{Data, Form, Path, Query},
};
use askama::Template;
use secrecy::ExposeSecret;
use serde::Deserialize;
use skillyard_db::TenantTable;
use skillyard_domain::TenantId;
use skillyard_page::{cookie, root, sentence};
use skillyard_platform::{ApiError, Platform};
use url::Position;

use super::{
    by_token, code_flow, new_secret,
    page::{self, PageResult},
    tables::sign_in,
};

/// The form repeats its value, so that no other site can sign a browser in as someone else.
const COOKIE: &str = "skillyard_door";
const COOKIE_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    to: Option<String>,
    tenant: Option<String>,
}

#[derive(Deserialize)]
struct Typed {
    token: String,
    csrf: String,
    to: Option<String>,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    root: &'a str,
    to: &'a str,
    csrf: &'a str,
    /// The tenant whose provider is offered.
    provider: Option<TenantId>,
    error: Option<String>,
}

/// The path of the page that `to` names, from the root; else that of the first page.
pub(super) fn destination(platform: &Platform, to: Option<&str>) -> String {
    let (own, root) = (&platform.public_url, root(platform));
    let url = to.and_then(|to| own.join(&format!("{root}{to}")).ok());
    // A browser reads two slashes as the start of another host.
    url.filter(|url| url.origin() == own.origin() && !url.path().starts_with("//"))
        .map_or_else(
            || format!("{root}/"),
            |url| url[Position::BeforePath..].to_owned(),
        )
}

/// The page that offers the ways to sign in.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 200, description = "A page")))]
#[get("/auth/sign-in")]
pub(super) async fn sign_in_page(
    platform: Data<Platform>,
    wanted: Query<Wanted>,
    request: HttpRequest,
) -> PageResult {
    show(&platform, &request, &wanted, None).await
}

async fn show(
    platform: &Platform,
    request: &HttpRequest,
    wanted: &Wanted,
    mut error: Option<String>,
) -> PageResult {
    let named = wanted
        .tenant
        .as_deref()
        .map(|id| id.trim().to_lowercase().parse());
    let provider = match named.unwrap_or_else(|| Ok(TenantId::default())) {
        Ok(tenant) => {
            sign_in::Entity::of(&tenant)
                .one(platform.db.reader())
                .await?
        }
        Err(_) => None,
    };
    if provider.is_none() && wanted.tenant.is_some() {
        error = Some("No organization of that name has single sign-on.".to_owned());
    }
    let csrf = match request.cookie(COOKIE) {
        Some(held) => held.value().to_owned(),
        None => new_secret()?.expose_secret().to_owned(),
    };
    let content = SignInPage {
        root: root(platform),
        to: wanted.to.as_deref().unwrap_or("/"),
        csrf: &csrf,
        provider: provider.map(|row| row.tenant.0),
        error,
    };
    let mut response = page::render("Sign in", None, content)?;
    response
        .add_cookie(&cookie(platform, COOKIE, &csrf, COOKIE_LIFETIME))
        .map_err(ApiError::internal)?;
    Ok(response)
}

/// Sign a browser in with an API token of the kind `human`, from the sign-in page.
#[utoipa::path(tag = "sign-in", security(()), request_body(content = Object, content_type = "application/x-www-form-urlencoded"), responses((status = 303, description = "To the page that asked for a sign-in")))]
#[post("/auth/sign-in")]
pub(super) async fn sign_in_by_token(
    platform: Data<Platform>,
    request: HttpRequest,
    Form(typed): Form<Typed>,
) -> PageResult {
    let admitted = match request.cookie(COOKIE) {
        Some(held) if held.value() == typed.csrf => {
            by_token::admit(&platform, &typed.token.trim().into()).await
        }
        _ => Err(ApiError::forbidden("this form has expired; try again")),
    };
    match admitted {
        Ok(session) => {
            let to = destination(&platform, typed.to.as_deref());
            Ok(page::redirect(&to).cookie(session).finish())
        }
        Err(error) => {
            let wanted = Wanted {
                to: typed.to,
                tenant: None,
            };
            let mut page = show(&platform, &request, &wanted, Some(sentence(&error))).await?;
            *page.status_mut() = error.status();
            Ok(page)
        }
    }
}

/// Send a browser to the tenant's identity provider.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 303, description = "To the identity provider")))]
#[get("/auth/{tenant}/provider")]
pub(super) async fn sign_in_by_provider(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    wanted: Query<Wanted>,
) -> PageResult {
    let to = destination(&platform, wanted.to.as_deref());
    let to = platform.public_url.join(&to).map_err(ApiError::internal)?;
    code_flow::begin(&platform, &tenant, to).await
}
