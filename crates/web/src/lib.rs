//! The web catalog.
//!
//! Pages keep no data and no rules of their own. They call the public API as their visitor, and ask
//! the policy which controls to offer.

mod assets;
mod error;
mod fields;
mod frame;
mod gate;
mod notice;
mod pages;
mod paths;
mod render;
mod rights;
mod visit;
mod words;

use actix_web::{
    HttpRequest,
    dev::HttpServiceFactory,
    middleware::from_fn,
    web::{self, Data, ServiceConfig, get, post},
};
use skillyard_platform::ApiError;

use crate::{
    gate::gate,
    pages::{catalog, editor, jobs, prompt, review, settings, skill, switches},
    visit::Pool,
};

pub fn routes(config: &mut ServiceConfig) {
    config
        .app_data(Data::new(Pool::default()))
        .route("/assets/{name}", get().to(assets::serve))
        .service(web::resource("/").wrap(from_fn(gate)).get(catalog::home))
        .service(gated("/projects/{project}", |config| {
            config
                .configure(view)
                .configure(skill::routes)
                .configure(jobs::routes);
        }))
        .service(gated("/catalog", view))
        .service(gated("/agents/{agent}", skill::routes))
        .service(gated("/mirrors/{mirror}", skill::routes))
        .service(gated("/{scope:personal|org|builtin}", skill::routes))
        .service(gated("/editor", editor::routes))
        .service(gated("/review", review::routes))
        .service(gated("/settings", settings::routes));
}

fn gated(prefix: &str, routes: fn(&mut ServiceConfig)) -> impl HttpServiceFactory + use<> {
    web::scope(prefix)
        .configure(routes)
        .default_service(web::to(no_page))
        .wrap(from_fn(gate))
}

fn view(config: &mut ServiceConfig) {
    config
        .route("", get().to(catalog::show))
        .route("/prompt", get().to(prompt::show))
        .route("/switch", post().to(switches::set));
}

async fn no_page(request: HttpRequest) -> error::Result {
    Err(ApiError::no_such("page", request.path()).into())
}
