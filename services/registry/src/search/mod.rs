//! Searching the view.

mod indexes;

use std::sync::Arc;

use actix_web::{
    get,
    web::{Data, Json, Query},
};
pub(crate) use indexes::Indexes;
use skillyard_api::{Hit, SearchQuery, SearchResults, Viewpoint};
use skillyard_catalog::{Entry, View};
use skillyard_platform::{
    ApiError, Authorized,
    rights::{Right, SignedIn},
};
use skillyard_search::{Index, Match};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Registry,
    error::Result,
    view::{collection_key, summary, through},
};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config.service(search_skills);
}

/// Find the skills that fit a task, some keywords or a name.
#[utoipa::path(tag = "view", params(Viewpoint, SearchQuery), responses((status = 200, body = SearchResults)))]
#[get("/api/v1/view/search")]
async fn search_skills(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
    query: Query<SearchQuery>,
) -> Result<Json<SearchResults>> {
    let view = registry.view(&proof, &from).await?;
    let results = registry
        .search(&proof, view.into(), query.into_inner())
        .await?;
    Ok(Json(SearchResults { results }))
}

impl Registry {
    /// The best first.
    pub(crate) async fn search(
        &self,
        proof: &Authorized<impl Right>,
        view: Arc<View>,
        query: SearchQuery,
    ) -> Result<Vec<Hit>> {
        let search = Search::checked(query, &view)?;
        let mut indexes = Vec::with_capacity(view.shelves().len());
        for (scope, _) in view.shelves() {
            indexes.push(self.index(&proof.also_in(scope)?).await?);
        }
        through(view, move |view| search.run(view, &indexes)).await
    }
}

struct Search {
    text: String,
    limit: usize,
    /// In lower case.
    tag: Option<String>,
    /// Its portable id.
    collection: Option<String>,
}

impl Search {
    fn checked(query: SearchQuery, view: &View) -> Result<Self> {
        let limit = query.limit.unwrap_or(SearchQuery::DEFAULT_LIMIT);
        let (max_limit, max_chars) = (SearchQuery::MAX_LIMIT, SearchQuery::MAX_CHARS);
        let fault = if query.q.trim().is_empty() {
            Some("the query is empty".to_owned())
        } else if query.q.chars().count() > max_chars {
            Some(format!("the query is over {max_chars} characters long"))
        } else if !(1..=max_limit).contains(&limit) {
            Some(format!("`limit` must be from 1 to {max_limit}"))
        } else {
            None
        };
        if let Some(fault) = fault {
            return Err(ApiError::bad_request(fault).into());
        }
        let collection = query.collection.map(|id| collection_key(view, &id));
        Ok(Self {
            text: query.q,
            limit: limit as usize,
            tag: query.tag.map(|tag| tag.to_lowercase()),
            collection: collection.transpose()?,
        })
    }

    /// `indexes` are those of the view's shelves, in their order.
    fn run(&self, view: &View, indexes: &[Index]) -> Vec<Hit> {
        let entry = |found: &Match<'_>| view.in_scope(&view.shelves()[found.index].0, found.key);
        let best = skillyard_search::search(indexes, &self.text, self.limit, |found| {
            entry(found).is_some_and(|entry| self.admits(entry))
        });
        let hits = best.iter().filter_map(|found| {
            Some(Hit {
                summary: summary(entry(found)?),
                score: found.score,
            })
        });
        hits.collect()
    }

    fn admits(&self, entry: Entry<'_>) -> bool {
        let tags = &entry.live.content.traits.tags;
        let has_tag = |wanted: &String| tags.iter().any(|tag| tag.to_lowercase() == *wanted);
        let is_in = |id: &String| entry.collection().is_some_and(|own| own.portable() == *id);
        self.tag.as_ref().is_none_or(has_tag)
            && self.collection.as_ref().is_none_or(is_in)
            && entry.is_offered()
    }
}
