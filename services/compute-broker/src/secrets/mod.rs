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
use skillyard_domain::ProjectId;
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::Right};
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(handlers::set_secret)
        .service(handlers::list_secrets)
        .service(handlers::delete_secret);
}

/// The `{project}` of the route.
pub(crate) fn project_of<R: Right>(proof: &Authorized<R>) -> ApiResult<&ProjectId> {
    let project = proof.scope().project();
    project.ok_or_else(|| ApiError::internal("this route names no project"))
}
