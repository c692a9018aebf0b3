//! OAuth's token endpoint, at which a command line gets its login and renews it.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    http::StatusCode,
    post,
    web::{Data, Form, Path},
};
use sea_orm::{ColumnTrait, ModelTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use skillyard_db::{DbErr, TenantTable, Text, now};
use skillyard_domain::{Channel, Scope, TenantId, TokenForm, TokenKind, UserId};
use skillyard_page::in_force;
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform, jwt::Audience, note_failed_sign_in,
    rights::SignedIn, token::hash,
};
use utoipa::ToSchema;

use super::{
    from_now, page, refresh,
    tables::{device_code, sign_in},
};
use crate::{
    accounts::{self, NewCredential},
    keys,
};

const DEVICE_CODE: &str = "urn:ietf:params:oauth:grant-type:device_code";
const REFRESH_TOKEN: &str = "refresh_token";
const LOGIN_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Deserialize, ToSchema)]
struct GrantRequest {
    grant_type: String,
    device_code: Option<String>,
    refresh_token: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct GrantedTokens {
    access_token: String,
    token_type: &'static str,
    expires_in: u32,
    refresh_token: String,
}

/// The errors of RFC 6749 and RFC 8628.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum GrantRefusal {
    InvalidRequest,
    InvalidGrant,
    UnsupportedGrantType,
    AuthorizationPending,
    AccessDenied,
    ExpiredToken,
}

#[derive(Serialize, ToSchema)]
struct GrantProblem {
    error: GrantRefusal,
}

pub(super) enum GrantError {
    Refused(GrantRefusal),
    Failed(ApiError),
}

/// A login that is in force, with its newest refresh token.
pub(super) struct Login {
    pub user: UserId,
    pub token_id: String,
    pub refresh_token: SecretString,
}

/// Trade an approved device code, or a refresh token, for an access token and a new refresh token.
#[utoipa::path(
    tag = "sign-in",
    security(()),
    request_body(content = GrantRequest, content_type = "application/x-www-form-urlencoded"),
    responses((status = 200, body = GrantedTokens), (status = 400, body = GrantProblem))
)]
#[post("/auth/{tenant}/token")]
pub(super) async fn grant_tokens(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    request: HttpRequest,
    form: Option<Form<GrantRequest>>,
) -> ApiResult<HttpResponse> {
    match grant(&platform, &tenant, form.map(Form::into_inner)).await {
        Ok(tokens) => Ok(page::private(StatusCode::OK).json(tokens)),
        Err(GrantError::Failed(error)) => Err(error),
        Err(GrantError::Refused(error)) => {
            if matches!(error, GrantRefusal::InvalidGrant) {
                note_failed_sign_in(&request);
            }
            Ok(page::private(StatusCode::BAD_REQUEST).json(GrantProblem { error }))
        }
    }
}

async fn grant(
    platform: &Platform,
    tenant: &TenantId,
    form: Option<GrantRequest>,
) -> Result<GrantedTokens, GrantError> {
    let form = form.ok_or(GrantRefusal::InvalidRequest)?;
    let secret = match &*form.grant_type {
        DEVICE_CODE => form.device_code,
        REFRESH_TOKEN => form.refresh_token,
        _ => return Err(GrantRefusal::UnsupportedGrantType.into()),
    };
    let secret = secret.ok_or(GrantRefusal::InvalidRequest)?.into();
    let row = sign_in::Entity::of(tenant)
        .one(platform.db.reader())
        .await?;
    let expires_in = row
        .ok_or(GrantRefusal::InvalidGrant)?
        .settings
        .access_token_seconds;
    let login = match &*form.grant_type {
        DEVICE_CODE => redeem(platform, tenant, &secret).await?,
        _ => refresh::rotate(platform, tenant, &secret).await?,
    };
    let lifetime = Duration::from_secs(expires_in.into());
    let jwt = keys::sign(
        platform,
        tenant,
        (&login.user, &login.token_id),
        Audience::Api,
        lifetime,
    )
    .await?;
    Ok(GrantedTokens {
        access_token: jwt.expose_secret().to_owned(),
        token_type: "Bearer",
        expires_in,
        refresh_token: login.refresh_token.expose_secret().to_owned(),
    })
}

async fn redeem(
    platform: &Platform,
    tenant: &TenantId,
    secret: &SecretString,
) -> Result<Login, GrantError> {
    let row = device_code::Entity::of(tenant)
        .filter(device_code::Column::SecretHash.eq(Text(hash(secret))))
        .one(platform.db.reader())
        .await?
        .ok_or(GrantRefusal::InvalidGrant)?;
    let session = match (&row.decided_by, row.approved) {
        _ if row.expires_at <= now() => return Err(GrantRefusal::ExpiredToken.into()),
        (None, _) => return Err(GrantRefusal::AuthorizationPending.into()),
        (Some(session), true) => in_force(platform.holder_of(tenant, session, Channel::Web).await)?,
        (Some(_), false) => None,
    };
    // The session that approved makes the login, so an approval ends with it or with its user.
    let proof =
        Authorized::<SignedIn>::of(session.ok_or(GrantRefusal::AccessDenied)?, &Scope::Org)?;
    let mut write = proof.write().await?;
    if row.delete(write.connection()).await?.rows_affected == 0 {
        return Err(GrantRefusal::InvalidGrant.into());
    }
    let (user, expires_at) = (proof.user().clone(), from_now(LOGIN_LIFETIME));
    let credential = NewCredential {
        expires_at: Some(expires_at),
        ..NewCredential::new(
            &user,
            "skillyard login",
            TokenKind::Login,
            TokenForm::SignIn,
        )
    };
    let token_id = accounts::add_token(&mut write, credential).await?;
    let refresh_token = refresh::first(&write, &token_id, expires_at).await?;
    write.commit().await?;
    Ok(Login {
        user,
        token_id,
        refresh_token,
    })
}

impl From<GrantRefusal> for GrantError {
    fn from(refusal: GrantRefusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<ApiError> for GrantError {
    fn from(error: ApiError) -> Self {
        Self::Failed(error)
    }
}

impl From<DbErr> for GrantError {
    fn from(cause: DbErr) -> Self {
        Self::Failed(cause.into())
    }
}
