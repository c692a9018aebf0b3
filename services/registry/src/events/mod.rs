//! What reads the log: the audit route, the change feed and webhooks.

mod audit;
mod feed;
mod head;
mod notice;
pub(crate) mod webhooks;

use utoipa_actix_web::service_config::ServiceConfig;
pub(crate) use webhooks::start;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(audit::list_audit)
        .service(feed::follow_feed)
        .configure(webhooks::routes);
}
