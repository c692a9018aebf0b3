//! The prompt block of a caller's view.

pub(crate) mod tokens;

use actix_web::{
    get,
    web::{Data, Json, Query},
};
use skillyard_api::{Prompt, PromptOptions, Viewpoint};
use skillyard_background as background;
use skillyard_platform::{Authorized, rights::SignedIn};
use skillyard_prompt::Block;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Registry, error::Result, view::summary};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config.service(render_prompt);
}

/// Render the block that tells an agent which skills it has.
#[utoipa::path(tag = "view", params(Viewpoint, PromptOptions), responses((status = 200, body = Prompt)))]
#[get("/api/v1/view/prompt")]
async fn render_prompt(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    options: Query<PromptOptions>,
) -> Result<Json<Prompt>> {
    let (view, tenant) = (registry.view(&proof, &from).await?, proof.tenant().clone());
    let prompt = background::run(move || {
        let listing: Vec<_> = view.entries().map(summary).collect();
        Block::new(&listing, &options).render(|text| tokens::of_text(&tenant, text))
    });
    Ok(Json(prompt.await?))
}
