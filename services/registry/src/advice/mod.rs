//! Which visible skills a description competes with.

mod rosters;

use std::collections::HashSet;

use actix_web::{
    post,
    web::{Data, Json, Query},
};
use rayon::prelude::*;
use rosters::Kept;
pub(crate) use rosters::Rosters;
use skillyard_advice::{Contender, Opponent, Profile, rivals};
use skillyard_api::{MAX_NEWCOMERS, Rival, Rivals, RivalsRequest, Viewpoint};
use skillyard_background as background;
use skillyard_catalog::View;
use skillyard_domain::{ItemName, QualifiedName};
use skillyard_platform::{
    ApiError, Authorized, json_limit,
    rights::{Read, SignedIn},
};
use skillyard_skill::SkillName;
use utoipa_actix_web::{scope, service_config::ServiceConfig};

use crate::{Registry, error::Result};

/// Room for the most skills, each with the longest description that is compared.
const REQUEST_BYTES: usize = 10 << 20;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config.service(
        scope("/api/v1/view/rivals")
            .app_data(json_limit(REQUEST_BYTES))
            .service(find_rivals),
    );
}

/// Find the skills, of those that the caller is offered, that these descriptions compete with.
#[utoipa::path(tag = "view", params(Viewpoint), responses((status = 200, body = Rivals)))]
#[post("")]
async fn find_rivals(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    request: Json<RivalsRequest>,
) -> Result<Json<Rivals>> {
    if request.skills.len().max(request.without.len()) > MAX_NEWCOMERS {
        let cause = format!("ask about at most {MAX_NEWCOMERS} skills at once");
        return Err(ApiError::too_large(cause).into());
    }
    let view = registry.view(&proof, &from).await?;
    let mut scopes = Vec::new();
    for (scope, _) in view.shelves() {
        scopes.push(proof.also_in::<Read>(scope)?.scope().clone());
    }
    let (tenant, is_whole) = (proof.tenant().clone(), proof.actor.bounds.skills.is_none());
    let find = move || {
        let compare = |kept: &mut [Kept]| compare(request.0, &view, kept);
        match is_whole {
            true => registry.rosters.with(tenant, scopes, compare),
            // What an allowlist leaves of a shelf is not the shelf that others share.
            false => compare(&mut Vec::from_iter(scopes.iter().map(|_| Kept::default()))),
        }
    };
    let rivals = background::run(find).await?;
    Ok(Json(Rivals { rivals }))
}

/// `kept` has one for each of the view's shelves.
fn compare(request: RivalsRequest, view: &View, kept: &mut [Kept]) -> Vec<Rival> {
    let RivalsRequest {
        mut skills,
        without,
    } = request;
    // With their namesakes gone, the answer is the same whether or not their push has landed.
    let mut replaced = HashSet::new();
    skills.retain(|skill| replaced.insert(skill.name.portable()));
    replaced.extend(without.iter().map(SkillName::portable));
    let withheld = view.withheld();
    for ((scope, shelf), kept) in view.shelves().iter().zip(&mut *kept) {
        let withheld = withheld.iter().filter(|entry| entry.scope == scope);
        let keys = (withheld.map(|entry| entry.key)).chain(replaced.iter().map(String::as_str));
        let shelved = keys.filter(|key| shelf.get(key).is_some());
        kept.follow(shelf, shelved.map(str::to_owned).collect());
    }

    let newcomers = skills.par_iter().map(|skill| Contender {
        profile: Profile::of(&skill.description),
        collection: skill.collection.as_ref().map(SkillName::portable),
    });
    let entry = |shelf: usize, key: &str| view.shelved(&view.shelves()[shelf].0, key);
    let collection_of = |shelf, key: &str| Some(entry(shelf, key)?.collection()?.portable());
    let rosters: Vec<_> = kept.iter().map(|it| &it.roster).collect();
    let found = rivals(newcomers.collect(), &rosters, collection_of);
    let named = found.into_iter().filter_map(|found| {
        let rival = match found.rival {
            Opponent::Listed { roster, key } => entry(roster, key)?.qualified_name(),
            Opponent::Subject(place) => QualifiedName {
                scope: None,
                name: ItemName::Skill(skills[place].name.clone()),
            },
        };
        Some(Rival {
            name: skills[found.subject].name.clone(),
            rival,
            similarity: found.similarity,
        })
    });
    named.collect()
}
