//! Tenants, users, projects, members, agents and API tokens.

mod agents;
mod first_start;
mod lineage;
mod lockout;
mod members;
mod minting;
mod offboarding;
mod projects;
mod recovery;
mod scim;

mod standing;
mod suspension;
mod tenants;
mod tokens;
mod users;

pub use first_start::{FirstToken, Settings, first_start};
pub(crate) use members::set_role;
pub use recovery::{Recovered, recover};
pub(crate) use scim::scim_user;
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(users::whoami)
        .service(users::create_user)
        .service(users::list_users)
        .service(users::update_user)
        .service(users::reset_token)
        .service(offboarding::offboard_user)
        .service(tenants::create_tenant)
        .service(suspension::list_tenants)
        .service(suspension::update_tenant)
        .service(suspension::erase_tenant)
        .service(projects::create_project)
        .service(projects::list_projects)
        .service(agents::create_agent)
        .service(agents::list_agents)
        .service(members::list_members)
        .service(members::set_member)
        .service(members::remove_member)
        .service(minting::create_token)
        .service(tokens::list_tokens)
        .service(tokens::revoke_token)
        .configure(scim::routes);
}
