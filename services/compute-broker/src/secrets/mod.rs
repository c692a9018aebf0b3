//! A project's secrets, which its jobs get as environment variables.
//!
//! Submitting calls [`authorize`] and stores the [`Claim`]. Starting calls [`reveal`], and
//! [`resolve_command`] for the task's command.

mod handlers;
mod name;
mod release;
mod script;
mod table;

pub(crate) use release::{Claim, authorize, reveal};
pub(crate) use script::resolve_command;
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(handlers::set_secret)
        .service(handlers::list_secrets)
        .service(handlers::delete_secret);
}
