//! Where the tenant's events are sent.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{NewWebhook, WebhookFormat, WebhookInfo, WebhookState};

use super::{Row, done, page};
use crate::{
    error::Result,
    notice::Notice,
    visit::{Visit, Visitor},
    words::{Moment, Prose},
};

const TITLE: &str = "Webhooks";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/webhooks", get().to(show))
        .route("/webhooks/create", post().to(create))
        .route("/webhooks/test", post().to(test))
        .route("/webhooks/remove", post().to(remove));
}

#[derive(Template)]
#[template(path = "settings/webhooks.html")]
struct Page<'a> {
    visit: &'a Visit,
    webhooks: Vec<WebhookInfo>,
}

async fn show(visit: Visitor) -> Result {
    let webhooks = visit.api.webhooks().await?.webhooks;
    page(
        &visit,
        TITLE,
        Page {
            visit: &visit,
            webhooks,
        },
    )
}

#[derive(Deserialize)]
struct Wanted {
    url: String,
    format: WebhookFormat,
}

async fn create(visit: Visitor) -> Result {
    let Wanted { url, format } = visit.form()?;
    let webhook = NewWebhook {
        url,
        format,
        events: None,
        scopes: None,
    };
    let made = visit.api.create_webhook(&webhook).await?;
    done(
        &visit,
        TITLE,
        Notice::showing(made.secret, "This secret signs the webhook's requests."),
    )
}

async fn test(visit: Visitor) -> Result {
    let Row::<String> { id } = visit.form()?;
    let notice = match visit.api.test_webhook(&id).await?.error {
        Some(error) => Notice::bad(format!("The test was not delivered: {error}")),
        None => "The test was delivered.".into(),
    };
    done(&visit, TITLE, notice)
}

async fn remove(visit: Visitor) -> Result {
    let Row::<String> { id } = visit.form()?;
    visit.api.remove_webhook(&id).await?;
    done(&visit, TITLE, "The webhook was removed.")
}
