//! The change feed: server-sent events that follow the log.

mod position;
mod stream;
mod tail;

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header,
    web::{Data, Query},
};
use serde::Deserialize;
use skillyard_api::{Notice, feed_event};
use skillyard_domain::Scope;
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform,
    rights::{Read, SignedIn},
};
use utoipa::IntoParams;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FeedQuery {
    /// Only this scope.
    #[param(value_type = Option<String>)]
    scope: Option<Scope>,
    /// The id of the event to resume after. The header `Last-Event-ID` overrides it.
    after: Option<String>,
}

/// Follow the changes that the caller may see, as server-sent events.
#[utoipa::path(
    tag = "events",
    params(FeedQuery),
    responses((status = 200, content_type = "text/event-stream", body = Notice))
)]
#[get("/api/v1/feed")]
pub(super) async fn follow_feed(
    proof: Authorized<SignedIn>,
    platform: Data<Platform>,
    query: Query<FeedQuery>,
    request: HttpRequest,
) -> ApiResult<HttpResponse> {
    let FeedQuery { scope, after } = query.into_inner();
    let scope = match scope {
        Some(name) => Some(proof.also_in::<Read>(&name)?.scope().clone()),
        None => None,
    };
    let resumed = (request.headers().get("last-event-id"))
        .map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned())
        .filter(|id| !id.is_empty())
        .or(after)
        .map(|id| position::open(&platform.keys.registry, proof.tenant(), &id))
        .transpose()?;
    let head = proof.db().head(proof.tenant()).await?;
    let head = head.ok_or_else(|| ApiError::no_such("tenant", proof.tenant()))?;
    let (greeting, start) = match resumed {
        Some(position) if head.includes(position) => (feed_event::READY, position),
        Some(_) => (feed_event::RESET, head),
        None => (feed_event::READY, head),
    };
    let follower = stream::Follower::new(platform, &proof, scope, start)?;
    Ok(HttpResponse::Ok()
        .content_type("text/event-stream")
        .insert_header((header::CACHE_CONTROL, "no-store, no-transform"))
        .insert_header(("x-accel-buffering", "no"))
        // A connection that outlived its stream would hold up a shutdown.
        .force_close()
        .streaming(follower.into_stream(greeting)?))
}
