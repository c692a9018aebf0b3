//! Signing people in: in a browser, through their tenant's OpenID Connect provider or with a token,
//! and from the provider on the command line.

mod by_token;
mod code_flow;
mod confirm;
mod device;
mod front_door;
mod grants;
mod groups;
mod identities;
mod page;
mod provider;
mod refresh;
mod session;
mod settings;
mod tables;

use std::time::Duration;

pub use by_token::browser_link;
pub(crate) use identities::{can_sign_in, user_of};
use secrecy::SecretString;
use serde::{Serialize, de::DeserializeOwned};

use skillyard_db::now;
use skillyard_domain::{TenantId, Timestamp};
use skillyard_platform::{ApiError, ApiResult, Platform, token::random_hex};
use url::Url;
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(settings::set_sign_in)
        .service(settings::show_sign_in)
        .service(settings::remove_sign_in)
        .service(identities::link_identity)
        .service(front_door::sign_in_page)
        .service(front_door::sign_in_by_token)
        .service(front_door::sign_in_by_provider)
        .service(by_token::create_browser_link)
        .service(by_token::enter_by_link)
        .service(code_flow::finish_sign_in)
        .service(session::account_page)
        .service(session::sign_out)
        .service(device::start_device_sign_in)
        .service(device::device_page)
        .service(device::decide_device)
        .service(grants::grant_tokens)
        .configure(confirm::routes);
}

/// The public address of `/auth/{tenant}/SEGMENTS…`.
fn link(platform: &Platform, tenant: &TenantId, segments: &[&str]) -> Url {
    let mut url = platform.public_url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty()
            .extend(["auth", tenant.as_str()])
            .extend(segments);
    }
    url
}

fn millis(time: Duration) -> Timestamp {
    time.as_millis() as Timestamp
}

fn from_now(time: Duration) -> Timestamp {
    now() + millis(time)
}

fn new_secret() -> ApiResult<SecretString> {
    Ok(random_hex(20).map_err(ApiError::internal)?.into())
}

fn too_many(message: &str) -> ApiError {
    ApiError::rate_limited(message, Duration::from_secs(60))
}

/// A value that is stored or handed out only as sealed JSON.
trait Sealed: Serialize + DeserializeOwned {
    const PURPOSE: &str;

    fn seal(&self, platform: &Platform, tenant: &TenantId) -> ApiResult<String> {
        let plain = serde_json::to_vec(self).map_err(ApiError::internal)?;
        platform.keys.auth.seal(tenant, Self::PURPOSE, &plain)
    }

    /// For what a browser gives back.
    fn open(platform: &Platform, tenant: &TenantId, sealed: &str) -> Option<Self> {
        serde_json::from_slice(&platform.keys.auth.open(tenant, Self::PURPOSE, sealed)?).ok()
    }

    fn open_stored(platform: &Platform, tenant: &TenantId, sealed: &str) -> ApiResult<Self> {
        let secrets = &platform.keys.auth;
        // The parser's error might quote the value.
        serde_json::from_slice(&secrets.open_stored(tenant, Self::PURPOSE, sealed)?)
            .map_err(|_| ApiError::internal(format_args!("a stored {} is damaged", Self::PURPOSE)))
    }
}
