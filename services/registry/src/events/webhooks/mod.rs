//! Webhooks: each follows the log with a cursor of its own, so there is no queue to keep in step.

mod chat;
mod courier;
mod endpoint;
mod handlers;
mod message;
mod send;
mod supervisor;
mod webhook;

pub(crate) use courier::{FIRST_RETRY, LONGEST_RETRY};
pub(crate) use endpoint::NewEndpoint;
pub(crate) use message::Message;
pub(crate) use send::{Endpoint, SendError, TIMEOUT};
pub(crate) use supervisor::start;
use utoipa_actix_web::service_config::ServiceConfig;

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .service(handlers::create_webhook)
        .service(handlers::list_webhooks)
        .service(handlers::delete_webhook)
        .service(handlers::test_webhook);
}
