//! The auth service: who exists, and how they prove it.

mod accounts;
mod directory;
mod keys;
mod sign_in;
mod workloads;

pub use directory::{FirstToken, Recovered, Settings, first_start, recover};
pub use keys::opens_signing_key;
pub use sign_in::browser_link;
use utoipa_actix_web::service_config::ServiceConfig;

pub fn routes(config: &mut ServiceConfig) {
    config
        .configure(directory::routes)
        .configure(sign_in::routes)
        .configure(workloads::routes)
        .service(keys::rotate_key)
        .service(keys::jwks);
}
