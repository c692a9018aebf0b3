//! Where jobs run.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use serde_json::{Map, Value};
use skillyard_api::{ForTenant, ProviderInfo};
use skillyard_domain::{ProjectId, ProviderId, ProviderKind, policy::Action};
use skillyard_platform::ApiError;

use super::{Row, done, page, words};
use crate::{
    error::{Result, invalid},
    notice::Notice,
    visit::{Visit, Visitor},
};

const TITLE: &str = "Providers";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/providers", get().to(show))
        .route("/providers/create", post().to(create))
        .route("/providers/grant", post().to(grant))
        .route("/providers/probe", post().to(probe))
        .route("/providers/remove", post().to(remove));
}

#[derive(Template)]
#[template(path = "settings/providers.html")]
struct Page<'a> {
    visit: &'a Visit,
    providers: Vec<ProviderInfo>,
    /// Only the operator adds and removes a `local` one.
    operates: bool,
}

const OWN_TENANT: ForTenant = ForTenant { tenant: None };

async fn show(visit: Visitor) -> Result {
    let providers = visit.api.providers().await?.providers;
    let operates = visit.may(Action::Operate);
    page(
        &visit,
        TITLE,
        Page {
            visit: &visit,
            providers,
            operates,
        },
    )
}

#[derive(Deserialize)]
struct Wanted {
    id: ProviderId,
    kind: ProviderKind,
    #[serde(default)]
    projects: String,
    /// The fields of its kind, and its limits, as JSON.
    settings: Option<String>,
}

async fn create(visit: Visitor) -> Result {
    let Wanted {
        id,
        kind,
        projects,
        settings,
    } = visit.form()?;
    // The API would replace it, credentials and all.
    if visit
        .api
        .providers()
        .await?
        .providers
        .iter()
        .any(|it| it.id == id)
    {
        return Err(ApiError::already_exists("provider", id).into());
    }
    let mut fields: Map<_, _> = serde_json::from_str(settings.as_deref().unwrap_or("{}"))
        .map_err(|cause| invalid(format_args!("the settings are not a JSON object: {cause}")))?;
    fields.insert("kind".to_owned(), kind.as_str().into());
    fields.insert("projects".to_owned(), words(&projects).collect());
    let provider = serde_json::from_value(Value::Object(fields)).map_err(invalid)?;
    visit.api.set_provider(&id, &OWN_TENANT, &provider).await?;
    done(&visit, TITLE, format!("The provider `{id}` was added."))
}

#[derive(Deserialize)]
struct InProject {
    id: ProviderId,
    project: ProjectId,
    #[serde(default)]
    granted: bool,
}

async fn grant(visit: Visitor) -> Result {
    let InProject {
        id,
        project,
        granted,
    } = visit.form()?;
    visit.api.grant_provider(&project, &id, granted).await?;
    let verb = if granted { "may" } else { "may no longer" };
    done(
        &visit,
        TITLE,
        format!("`{project}` {verb} run jobs on `{id}`."),
    )
}

async fn probe(visit: Visitor) -> Result {
    let InProject { id, project, .. } = visit.form()?;
    let probe = visit.api.probe_provider(&project, &id).await?;
    let notice = if probe.ready {
        format!("`{id}` is ready: {}", probe.message).into()
    } else {
        Notice::bad(format!("`{id}` is not ready: {}", probe.message))
    };
    done(&visit, TITLE, notice)
}

async fn remove(visit: Visitor) -> Result {
    let Row { id } = visit.form()?;
    visit.api.remove_provider(&id, &OWN_TENANT).await?;
    done(&visit, TITLE, format!("The provider `{id}` was removed."))
}
