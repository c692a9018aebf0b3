//! A person's session in a browser: its cookie, and the forms that act with it. Nothing is kept in
//! a process, so any replica serves any page.

use std::time::Duration;

use actix_web::{
    HttpRequest,
    cookie::{Cookie, SameSite, time},
    http::StatusCode,
};
use secrecy::SecretString;
use skillyard_domain::Scope;
use skillyard_platform::{ApiError, ApiResult, Authorized, Caller, Platform, rights::SignedIn};

pub const SESSION_COOKIE: &str = "skillyard_session";
const FORM: &str = "form";

pub struct Session {
    pub proof: Authorized<SignedIn>,
    /// Goes into each form, which no other site can then fill in.
    pub csrf: String,
    /// Where the form that ends it goes.
    pub sign_out: String,
    cookie: String,
}

impl Session {
    /// Only the cookie counts, so no bearer token opens a page.
    pub async fn of(platform: &Platform, request: &HttpRequest) -> ApiResult<Option<Self>> {
        let Some(cookie) = request.cookie(SESSION_COOKIE) else {
            return Ok(None);
        };
        let Some(caller) = in_force(platform.authenticate_browser(cookie.value()).await)? else {
            return Ok(None);
        };
        let (tenant, id) = (caller.tenant(), caller.token.id.as_bytes());
        Ok(Some(Self {
            csrf: platform.keys.shared.seal(tenant, FORM, id)?,
            sign_out: format!("{}/auth/{tenant}/sign-out", root(platform)),
            cookie: cookie.value().to_owned(),
            proof: Authorized::of(caller, &Scope::Org)?,
        }))
    }

    /// What a page calls the API with.
    pub fn pass(&self, platform: &Platform) -> ApiResult<SecretString> {
        platform.pass_for(self.proof.tenant(), &self.cookie)
    }

    /// The session of a POST, if `csrf` came from a page of that session.
    pub fn submitting(session: Option<Self>, platform: &Platform, csrf: &str) -> ApiResult<Self> {
        let made_it = |session: &Self| {
            let owner = platform
                .keys
                .shared
                .open(session.proof.tenant(), FORM, csrf);
            owner.is_some_and(|owner| owner == session.proof.token.id.as_bytes())
        };
        session.filter(made_it).ok_or_else(|| {
            ApiError::forbidden("this form is not from your present session; open its page again")
                .with_code("stale_form")
        })
    }
}

/// None for a token that has ended, as against a failure to find out.
pub fn in_force(caller: ApiResult<Caller>) -> ApiResult<Option<Caller>> {
    match caller {
        Err(error) if error.status() == StatusCode::UNAUTHORIZED => Ok(None),
        other => other.map(Some),
    }
}

/// What every page's path starts with: nothing, or the prefix of a proxy.
pub fn root(platform: &Platform) -> &str {
    platform.public_url.path().trim_end_matches('/')
}

/// One that no script reads, and that no other site's form sends.
pub fn cookie(
    platform: &Platform,
    name: &'static str,
    value: &str,
    lifetime: Duration,
) -> Cookie<'static> {
    Cookie::build(name, value.to_owned())
        .path(format!("{}/", root(platform)))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(platform.public_url.scheme() == "https")
        .max_age(time::Duration::seconds(lifetime.as_secs() as i64))
        .finish()
}
