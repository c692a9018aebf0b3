//! Read-only links, for clients that can carry a secret only in a path.
//!
//! A link is a row of `tokens` with no secret of its own, so it expires and is revoked as any token
//! is, and can never be a bearer's. Only these routes know which secret stands for it.

mod files;
mod manage;
mod table;
mod visit;
mod well_known;

use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(manage::create_link)
        .service(manage::list_links)
        .service(manage::revoke_link)
        .service(well_known::link_index)
        .service(well_known::link_archive)
        .service(well_known::legacy_link_index)
        .service(files::legacy_link_file)
        // Last, since it matches all that those do.
        .service(files::link_skill_file);
}
