//! A browser's way to the provider and back.

use std::time::Duration;

use actix_web::{
    HttpRequest, get,
    web::{Data, Path, Query},
};
use serde::{Deserialize, Serialize};
use skillyard_db::now;
use skillyard_domain::{TenantId, Timestamp};
use skillyard_page::cookie;
use skillyard_platform::{ApiError, Platform, note_failed_sign_in};
use url::Url;

use super::{
    Sealed, from_now, identities,
    page::{self, PageResult},
    provider::{self, Challenge},
    session, settings,
};

const COOKIE: &str = "skillyard_sign_in";
const LIFETIME: Duration = Duration::from_secs(10 * 60);

/// Kept in a cookie while the browser is away, so that no other browser can finish the sign-in.
#[derive(Serialize, Deserialize)]
struct Attempt {
    challenge: Challenge,
    return_to: Url,
    expires_at: Timestamp,
}

impl Sealed for Attempt {
    const PURPOSE: &str = "sign-in attempt";
}

/// Sends the browser to the provider. `return_to` must be one of our own pages.
pub(super) async fn begin(platform: &Platform, tenant: &TenantId, return_to: Url) -> PageResult {
    let row = settings::of(platform.db.reader(), tenant).await?;
    let (url, challenge) = provider::authorize(platform, &row).await?;
    let attempt = Attempt {
        challenge,
        return_to,
        expires_at: from_now(LIFETIME),
    };
    let sealed = attempt.seal(platform, tenant)?;
    Ok(page::redirect(url.as_str())
        .cookie(cookie(platform, COOKIE, &sealed, LIFETIME))
        .finish())
}

#[derive(Deserialize)]
struct Callback {
    state: Option<String>,
    code: Option<String>,
}

/// Where the identity provider sends a browser back to.
#[utoipa::path(tag = "sign-in", security(()), responses((status = 303, description = "To the page that asked for a sign-in")))]
#[get("/auth/{tenant}/callback")]
pub(super) async fn finish_sign_in(
    platform: Data<Platform>,
    tenant: Path<TenantId>,
    query: Query<Callback>,
    request: HttpRequest,
) -> PageResult {
    let row = settings::of(platform.db.reader(), &tenant).await?;
    let Callback { state, code } = query.into_inner();
    let attempt = request
        .cookie(COOKIE)
        .and_then(|cookie| Attempt::open(&platform, &tenant, cookie.value()))
        .filter(|attempt| {
            now() < attempt.expires_at && Some(attempt.challenge.state.secret()) == state.as_ref()
        })
        .ok_or_else(|| {
            ApiError::bad_request(
                "this browser did not start that sign-in, or took too long; open your link again",
            )
        })?;
    let code =
        code.ok_or_else(|| ApiError::forbidden("the identity provider did not sign you in"))?;

    let person = provider::identify(&platform, &row, attempt.challenge, code)
        .await
        .inspect_err(|_| note_failed_sign_in(&request))?;
    let (user, write) = identities::admit(&platform, &tenant, &person).await?;
    Ok(page::redirect(attempt.return_to.as_str())
        .cookie(session::start(&platform, write, session::credential(&user)).await?)
        .cookie(cookie(&platform, COOKIE, "", Duration::ZERO))
        .finish())
}
