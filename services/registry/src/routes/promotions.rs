//! Moving skills between scopes.

use std::sync::Arc;

use actix_web::{
    HttpResponse,
    http::StatusCode,
    post,
    web::{Data, Json, Path, Query},
};
use skillyard_api::{Handover, Outcome, Promote, PushReport, Terms};
use skillyard_blobs::Spool;
use skillyard_domain::ScopeId;
use skillyard_platform::{
    ApiError, Authorized,
    rights::{AdministerTenant, Contribute, Read},
};

use super::{Named, answer};
use crate::{
    Registry,
    error::{Error, Result, the_only},
    ledger::Membership,
    lookup::Located,
    publish::Publication,
};

/// Copy a version that has been live here to another scope, as if it were pushed there.
#[utoipa::path(
    tag = "skills",
    params(Named),
    responses((status = 200, body = Outcome), (status = 202, description = "Proposed", body = Outcome))
)]
#[post("/{name}/promote")]
pub(super) async fn promote(
    proof: Authorized<Read>,
    registry: Data<Registry>,
    path: Path<Named>,
    query: Query<Terms>,
    body: Json<Promote>,
) -> Result<HttpResponse> {
    let target = proof.also_in::<Contribute>(&body.to)?;
    if target.scope() == proof.scope() {
        return Err(ApiError::bad_request(format_args!(
            "`{}` is in {} already",
            path.name, body.to
        ))
        .into());
    }
    let version = registry
        .locate(&proof, &path.name, body.version_id.as_ref())
        .await?;
    if let Some(asked) = body.version_id.clone().filter(|_| version.is_draft) {
        return Err(Error::NeverActive {
            name: path.name.clone(),
            version: asked,
        });
    }
    let copies = registry
        .copies(&proof, &[version], |_| {
            (body.terms.or(*query), Membership::Keep)
        })
        .await?;
    let outcome = registry
        .publish_one(&target, Spool::default(), the_only(copies)??)
        .await?;
    Ok(answer(outcome.state, StatusCode::OK, outcome))
}

/// Copy the live personal skills of a disabled user to a successor, replacing none of theirs.
#[utoipa::path(tag = "skills", responses((status = 200, body = PushReport)))]
#[post("/api/v1/handovers")]
pub(super) async fn hand_over_skills(
    proof: Authorized<AdministerTenant>,
    registry: Data<Registry>,
    body: Json<Handover>,
) -> Result<Json<PushReport>> {
    let user = |id| {
        proof
            .access()
            .user(id)
            .ok_or_else(|| ApiError::no_such("user", id))
    };
    if !user(&body.from)?.disabled || user(&body.to)?.disabled {
        return Err(ApiError::bad_request(
            "skills are handed over from a disabled user to one who is not",
        )
        .into());
    }
    let source = proof.also::<Read>(ScopeId::Personal(body.from.clone()))?;
    let target = proof.also::<Contribute>(ScopeId::Personal(body.to.clone()))?;
    let (theirs, held) = (
        registry.scope_view(&source).await?,
        registry.scope_view(&target).await?,
    );
    let versions: Vec<_> = theirs.entries().map(Located::from).collect();
    let terms = |version: &Located| {
        let same = held
            .first(&version.live.name.key())
            .filter(|own| own.live.content.id == version.content().id);
        let expected_generation = Some(same.map_or(0, |own| own.live.generation));
        (
            Terms {
                expected_generation,
                propose: false,
            },
            Membership::Set(version.collection.clone()),
        )
    };

    let mut publication = Publication {
        keep_going: true,
        ..Publication::default()
    };
    for (version, copy) in versions
        .iter()
        .zip(registry.copies(&source, &versions, terms).await?)
    {
        publication.add(&version.live.name, copy);
    }
    Ok(Json(
        registry
            .publish(&target, Arc::default(), publication)
            .await?
            .into(),
    ))
}
