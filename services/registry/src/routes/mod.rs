//! The handlers, a file for each topic.

mod bundles;
mod lifecycle;
mod promotions;
mod proposals;
mod pushes;
mod put;
mod read;
mod review_queue;
mod tenant;

use actix_web::{HttpResponse, http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use skillyard_api::{State, stream::MAX_RECORD_BYTES};
use skillyard_domain::{ItemName, Scope};
use skillyard_platform::{ScopeFrom, json_limit};
use utoipa::IntoParams;
use utoipa_actix_web::{scope, service_config::ServiceConfig};

use crate::{Registry, view};

/// Room to name about 100,000 skills or proposals.
const NAME_LIST_BYTES: usize = 16 << 20;

pub fn routes(config: &mut ServiceConfig, registry: &Data<Registry>) {
    let fixed = |path, name| {
        scope(path)
            .app_data(ScopeFrom::Fixed(name))
            .configure(skills)
    };
    config
        .app_data(Data::clone(registry))
        .service(scope("/api/v1/projects/{project}/skills").configure(skills))
        .service(scope("/api/v1/agents/{agent}/skills").configure(skills))
        .service(scope("/api/v1/mirrors/{mirror}/skills").configure(skills))
        .service(fixed("/api/v1/skills", Scope::Personal))
        .service(fixed("/api/v1/org/skills", Scope::Org))
        .service(fixed("/api/v1/builtin/skills", Scope::Builtin))
        .configure(crate::search::routes)
        .service(view::routes::list_view)
        .service(view::catalog::browse_view)
        .service(view::routes::load_skill)
        .service(view::routes::resolve_name)
        .service(view::imports::list_imports)
        .service(view::routes::read_skill_file)
        .service(view::switches::set_switch)
        .configure(crate::prompt::routes)
        .configure(crate::usage::routes)
        .configure(crate::outcomes::routes)
        .configure(crate::advice::routes)
        .configure(crate::mcp::routes)
        .service(
            scope("/api/v1/bundles")
                .app_data(json_limit(NAME_LIST_BYTES))
                .service(bundles::download_bundle),
        )
        .service(
            scope("/api/v1/pushes")
                .app_data(ScopeFrom::Query)
                .app_data(json_limit(MAX_RECORD_BYTES))
                .service(pushes::plan_push)
                .service(pushes::push),
        )
        .configure(crate::events::routes)
        .configure(crate::transfer::routes)
        .configure(crate::inventory::routes)
        .configure(crate::recall::routes)
        .configure(crate::signatures::routes)
        .configure(crate::scanning::routes)
        .configure(crate::mirrors::routes)
        .configure(crate::clawhub::routes)
        .configure(crate::links::routes)
        .configure(crate::git::routes)
        .service(pushes::limits)
        .service(proposals::list_proposals)
        .service(review_queue::list_pushes)
        .service(proposals::show_proposal)
        .service(proposals::approve_proposal)
        .service(proposals::reject_proposal)
        .service(proposals::withdraw_proposal)
        .service(proposals::comment_on_proposal)
        .service(
            scope("/api/v1/decisions")
                .app_data(json_limit(NAME_LIST_BYTES))
                .service(proposals::decide_proposals),
        )
        .service(promotions::hand_over_skills)
        .service(tenant::show_policy)
        .service(tenant::set_policy)
        .service(tenant::show_quota)
        .service(tenant::set_quota)
        // Pages are no part of the API's description.
        .map(|config| config.configure(skillyard_web::routes));
}

/// What every scope serves. Routes are tried in order, so the most used come first.
fn skills(config: &mut ServiceConfig) {
    config
        .service(read::read_file)
        .service(read::show_skill)
        .service(read::list_skills)
        .service(read::history)
        .service(read::diff)
        .service(read::show_checks)
        .service(crate::usage::daily::show_uses)
        .service(put::put_skill)
        .service(lifecycle::rollback)
        .service(lifecycle::activate)
        .service(lifecycle::rename)
        .service(promotions::promote)
        .service(lifecycle::delete_skill)
        .service(lifecycle::set_tag)
        .service(lifecycle::remove_tag);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct Named {
    /// A skill's name, or `collection:ID`.
    #[param(value_type = String)]
    pub name: ItemName,
}

/// The answer to a write: 202 if it waits for an administrator, else `done`.
fn answer(state: State, done: StatusCode, body: impl Serialize) -> HttpResponse {
    let status = if state == State::Proposed {
        StatusCode::ACCEPTED
    } else {
        done
    };
    HttpResponse::build(status).json(body)
}
