//! ClawHub's API, so that its client works on one scope unmodified.

mod browse;
mod copy;
mod fingerprint;
mod install;
mod publish;
mod releases;
mod seen;
pub(crate) mod staged;
mod uploads;

use actix_web::{
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::header::{self, HeaderValue},
    middleware::{Next, from_fn},
};
use skillyard_domain::Scope;
use skillyard_platform::{ScopeFrom, json_limit};
use skillyard_skill::is_control;
use utoipa_actix_web::{scope, service_config::ServiceConfig};

/// Room to list some thousands of files.
const JSON_BYTES: usize = 2 << 20;

pub(crate) fn routes(config: &mut ServiceConfig) {
    let scopes = [
        ("/clawhub/projects/{project}/api/v1", None),
        ("/clawhub/agents/{agent}/api/v1", None),
        ("/clawhub/mirrors/{mirror}/api/v1", None),
        ("/clawhub/personal/api/v1", Some(Scope::Personal)),
        ("/clawhub/org/api/v1", Some(Scope::Org)),
        ("/clawhub/builtin/api/v1", Some(Scope::Builtin)),
    ];
    for (path, fixed) in scopes {
        let mut hub = scope(path).app_data(json_limit(JSON_BYTES));
        if let Some(name) = fixed {
            hub = hub.app_data(ScopeFrom::Fixed(name));
        }
        config.service(hub.configure(handlers).wrap(from_fn(plain_errors)));
    }
}

fn handlers(config: &mut ServiceConfig) {
    config
        .service(browse::clawhub_whoami)
        .service(browse::clawhub_search)
        .service(browse::clawhub_list)
        .service(browse::clawhub_skill)
        .service(browse::clawhub_versions)
        .service(install::clawhub_version)
        .service(install::clawhub_file)
        .service(install::clawhub_resolve)
        .service(install::clawhub_download)
        .service(uploads::clawhub_upload_url)
        .service(uploads::clawhub_upload)
        .service(publish::clawhub_publish);
}

/// The client prints an error's body as it is.
async fn plain_errors(
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let response = next.call(request).await?;
    let Some(message) = response.response().error().map(ToString::to_string) else {
        return Ok(response);
    };
    Ok(response.map_body(|head, _| {
        let plain = HeaderValue::from_static("text/plain; charset=utf-8");
        head.headers.insert(header::CONTENT_TYPE, plain);
        BoxBody::new(printable(&message))
    }))
}

/// The client writes users' text to a terminal unescaped.
fn printable(text: &str) -> String {
    text.replace(is_control, " ")
}
