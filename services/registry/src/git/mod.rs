//! Git smart HTTP, read-only: each scope as a repository that is also a plugin marketplace.
//!
//! A repository is the caller's view of the scope, as one commit with no parent. Nothing of it is
//! stored: `objects` derives each skill's part, `layout` the rest, and `cache` keeps both.

mod cache;
mod layout;
mod objects;
mod pack;
mod wire;

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder, get,
    http::{StatusCode, header},
    post,
    web::{Data, Path, Payload, Query},
};
pub(crate) use cache::Repositories;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use skillyard_api::{GitRepository, Viewpoint, code};
use skillyard_background as background;
use skillyard_domain::ItemName;
use skillyard_platform::{ApiError, Authorized, rights::SignedIn};
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Registry, error::Result, lookup::Located};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config.service(advertise_refs).service(upload_pack);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Asked {
    /// `git-upload-pack`.
    service: Option<String>,
}

/// Name the repository's one commit. The token may also come as the password of Basic.
#[utoipa::path(
    tag = "git",
    params(Asked),
    responses((
        status = 200,
        description = "Git's advertisement, in protocol 0",
        content_type = "application/x-git-upload-pack-advertisement",
    ))
)]
#[get("/git/{repository}/info/refs")]
async fn advertise_refs(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    repository: Path<String>,
    asked: Query<Asked>,
) -> Result<HttpResponse> {
    let (repository, skills) = open(&registry, &proof, &repository).await?;
    match asked.service.as_deref() {
        Some("git-upload-pack") => {}
        Some("git-receive-pack") => {
            let message = format_args!(
                "this repository is read-only; publish with `skillyard push PATH --scope {}`",
                repository.0
            );
            return Err(ApiError::new(StatusCode::FORBIDDEN, code::READ_ONLY, message).into());
        }
        _ => {
            let message = "only git's smart protocol is served, as `service=git-upload-pack`";
            return Err(ApiError::bad_request(message).into());
        }
    }
    let state = registry.git_state(&proof, repository, &skills).await?;
    let body = wire::advertisement(state.commit).map_err(ApiError::internal)?;
    Ok(uncached("application/x-git-upload-pack-advertisement").body(body))
}

/// Send the repository's commit as a pack, if it is still the one that git asks for.
#[utoipa::path(
    tag = "git",
    request_body(content = String, content_type = "application/x-git-upload-pack-request"),
    responses((
        status = 200,
        description = "Git's result, in protocol 0",
        content_type = "application/x-git-upload-pack-result",
    ))
)]
#[post("/git/{repository}/git-upload-pack")]
async fn upload_pack(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    repository: Path<String>,
    request: HttpRequest,
    body: Payload,
) -> Result<HttpResponse> {
    let (repository, skills) = open(&registry, &proof, &repository).await?;
    let encoding = request.headers().get(header::CONTENT_ENCODING);
    let is_gzip = encoding.is_some_and(|it| it == "gzip" || it == "x-gzip");
    let body = body.to_bytes_limited(wire::MAX_REQUEST_BYTES).await;
    let body = body.map_err(|_| ApiError::from(wire::RequestError::TooLarge))?;
    let body = body.map_err(ApiError::bad_request)?;
    let fetch = background::run(move || wire::Fetch::read(&body, is_gzip)).await?;
    let fetch = fetch.map_err(ApiError::from)?;

    let scope = repository.0.clone();
    let state = registry.git_state(&proof, repository, &skills).await?;
    let (lines, framing) = fetch.answer(state.commit).map_err(ApiError::internal)?;
    let mut response = uncached("application/x-git-upload-pack-result");
    Ok(match framing {
        None => response.body(lines),
        Some(framing) => {
            registry.inventory.note_scope(&proof, &scope, &skills);
            let pack = pack::Pack::new(&state, framing).stream(registry, proof, skills);
            response.streaming(stream::iter([Ok(lines.into())]).chain(pack))
        }
    })
}

/// The repository of that name, and its skills in the order of their names.
async fn open(
    registry: &Registry,
    proof: &Authorized<SignedIn>,
    name: &str,
) -> Result<(GitRepository, Vec<Located>)> {
    let repository: GitRepository = name
        .parse()
        .map_err(|_| ApiError::no_such("repository", name))?;
    let from = Viewpoint {
        scope: Some(repository.0.clone()),
        ..Viewpoint::default()
    };
    let view = registry.view(proof, &from).await?;
    let entries = view.entries();
    let skills = entries.filter(|entry| matches!(entry.live.name, ItemName::Skill(_)));
    Ok((repository, skills.map(Located::from).collect()))
}

fn uncached(content_type: &'static str) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response
        .content_type(content_type)
        .insert_header((header::CACHE_CONTROL, "no-store"));
    response
}

impl From<wire::RequestError> for ApiError {
    fn from(error: wire::RequestError) -> Self {
        match error {
            wire::RequestError::TooLarge => Self::too_large(error),
            wire::RequestError::Malformed => Self::bad_request(error),
        }
    }
}
