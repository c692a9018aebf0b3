//! The device flow of RFC 8628, up to the person's decision.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::StatusCode,
    post,
    web::{Data, Form, Path, Query},
};
use askama::Template;
use sea_orm::{ColumnTrait, Condition, EntityTrait, PaginatorTrait, QueryFilter};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use skillyard_db::{TenantTable, Text, insert_new, now};
use skillyard_domain::TenantId;
use skillyard_page::Session;
use skillyard_platform::{ApiError, ApiResult, Platform, note_failed_sign_in, token::hash};
use url::Url;
use utoipa::{IntoParams, ToSchema};

use super::{
    code_flow, from_now, link, millis, new_secret,
    page::{self, PageResult},
    session::{self, Submitted},
    settings,
    tables::device_code::{self, Column},
    too_many,
};

const LIFETIME: Duration = Duration::from_secs(10 * 60);
const POLL_SECONDS: u64 = 1;
/// For each tenant, since anyone may ask for one.
const MAX_PENDING: u64 = 10_000;
/// The RFC's: no vowels to spell words with, and nothing that looks like a digit.
const LETTERS: &[u8] = b"BCDFGHJKLMNPQRSTVWXZ";
const CODE_LENGTH: usize = 8;

#[derive(Serialize, ToSchema)]
struct DeviceAuthorization {
    device_code: String,
    user_code: String,
    verification_uri: String,
    verification_uri_complete: String,
    expires_in: u64,
    interval: u64,
}

/// Start signing a command line in (RFC 8628).
#[utoipa::path(tag = "sign-in", security(()), responses((status = 200, body = DeviceAuthorization)))]
#[post("/auth/{tenant}/device")]
pub(super) async fn start_device_sign_in(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
) -> ApiResult<HttpResponse> {
    let (reader, writer) = (platform.db.reader(), platform.db.writer());
    settings::of(reader, &tenant).await?;
    let pending = device_code::Entity::of(&tenant).filter(Column::ExpiresAt.gt(now()));
    if pending.count(reader).await? >= MAX_PENDING {
        return Err(too_many(
            "too many sign-ins are waiting; try again in a few minutes",
        ));
    }
    // An expired one stays for a while, so that its client is told what became of it.
    device_code::Entity::delete_in(&tenant)
        .filter(Column::ExpiresAt.lt(now() - millis(LIFETIME)))
        .exec(writer)
        .await?;

    let secret = new_secret()?;
    let user_code = loop {
        let user_code = new_user_code()?;
        let row = device_code::Model {
            tenant: Text(tenant.clone()),
            user_code: user_code.clone(),
            secret_hash: Text(hash(&secret)),
            decided_by: None,
            approved: false,
            expires_at: from_now(LIFETIME),
        };
        if insert_new(writer, [row]).await? == 1 {
            break user_code;
        }
    };
    Ok(page::private(StatusCode::OK).json(DeviceAuthorization {
        device_code: secret.expose_secret().to_owned(),
        verification_uri: link_with(&platform, &tenant, &["device"], None).into(),
        verification_uri_complete: link_with(&platform, &tenant, &["device"], Some(&user_code))
            .into(),
        user_code,
        expires_in: LIFETIME.as_secs(),
        interval: POLL_SECONDS,
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Typed {
    user_code: Option<String>,
}

#[derive(Template)]
#[template(path = "device.html")]
struct DevicePage<'a> {
    session: &'a Session,
    user_code: Option<&'a str>,
    action: Url,
}

/// The page on which a person lets a command line sign in as them.
#[utoipa::path(tag = "sign-in", security(()), params(Typed), responses((status = 200, description = "A page"), (status = 303, description = "To the identity provider")))]
#[get("/auth/{tenant}/device")]
pub(super) async fn device_page(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    typed: Query<Typed>,
    request: HttpRequest,
) -> PageResult {
    let user_code = typed.user_code.as_deref().map(normalized);
    let user_code = user_code.as_deref();
    let mut action = link_with(&platform, &tenant, &["device"], user_code);
    let session = session::of(&platform, &tenant, &request).await?;
    let Some(session) = session.filter(is_from_provider) else {
        return code_flow::begin(&platform, &tenant, action).await;
    };
    if let Some(user_code) = user_code {
        platform.sign_in_allowed(&request)?;
        let row = device_code::Entity::find()
            .filter(undecided(&tenant, user_code))
            .one(platform.db.reader());
        row.await?.ok_or_else(|| wrong_code(&request))?;
        action = link_with(&platform, &tenant, &["device", "decision"], Some(user_code));
    }
    let content = DevicePage {
        session: &session,
        user_code,
        action,
    };
    page::render("Sign in on the command line", Some(&session), content)
}

/// Approve or deny a command line's sign-in, from its page.
#[utoipa::path(tag = "sign-in", security(()), params(Typed), request_body(content = Object, content_type = "application/x-www-form-urlencoded"), responses((status = 200, description = "A page")))]
#[post("/auth/{tenant}/device/decision")]
pub(super) async fn decide_device(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    typed: Query<Typed>,
    request: HttpRequest,
    form: Form<Submitted>,
) -> PageResult {
    let session = session::submitting(&platform, &tenant, &request, &form).await?;
    if !is_from_provider(&session) {
        return Err(ApiError::forbidden("sign in through your identity provider first").into());
    }
    platform.sign_in_allowed(&request)?;
    let user_code = normalized(typed.user_code.as_deref().unwrap_or_default());
    let decided = device_code::Entity::update_many()
        .col_expr(Column::DecidedBy, session.proof.token.id.to_string().into())
        .col_expr(Column::Approved, form.agreed.into())
        .filter(undecided(&tenant, &user_code))
        .exec(platform.db.writer())
        .await?;
    let (title, text) = match (decided.rows_affected, form.agreed) {
        (0, _) => return Err(wrong_code(&request).into()),
        (_, true) => ("Signed in", "Go back to your terminal."),
        (_, false) => ("Denied", "Nothing was signed in."),
    };
    page::notice(title, Some(&session), text)
}

/// A login has none of an API token's limits, and outlasts it.
fn is_from_provider(session: &Session) -> bool {
    session.proof.token.parent.is_none()
}

fn undecided(tenant: &TenantId, user_code: &str) -> Condition {
    Condition::all()
        .add(Column::Tenant.eq(tenant.as_str()))
        .add(Column::UserCode.eq(user_code))
        .add(Column::DecidedBy.is_null())
        .add(Column::ExpiresAt.gt(now()))
}

fn wrong_code(request: &HttpRequest) -> ApiError {
    note_failed_sign_in(request);
    let message = "that code is wrong, used or expired; check it, or run `skillyard login` again";
    ApiError::not_found(message)
}

fn link_with(
    platform: &Platform,
    tenant: &TenantId,
    segments: &[&str],
    user_code: Option<&str>,
) -> Url {
    let mut url = link(platform, tenant, segments);
    if let Some(user_code) = user_code {
        url.query_pairs_mut().append_pair("user_code", user_code);
    }
    url
}

fn new_user_code() -> ApiResult<String> {
    let mut random = [0; 16];
    aws_lc_rs::rand::fill(&mut random).map_err(ApiError::internal)?;
    let (number, base) = (u128::from_le_bytes(random), LETTERS.len() as u128);
    let letters = (0..CODE_LENGTH as u32)
        .map(|place| char::from(LETTERS[(number / base.pow(place) % base) as usize]));
    Ok(normalized(&letters.collect::<String>()))
}

/// `BCDF-GHJK`, in whatever case and with whatever spacing it was typed.
fn normalized(typed: &str) -> String {
    let letters = typed.chars().filter(char::is_ascii_alphanumeric);
    // One too many, so that a longer code stays wrong.
    let mut code: String = letters.take(CODE_LENGTH + 1).collect();
    code.insert(code.len() / 2, '-');
    code.to_ascii_uppercase()
}
