//! Searching a source that is no registry.

use anyhow::Result;
use skillyard_api::SearchQuery;
use skillyard_sources::{Error, Fetcher, Match, Source};

use super::reach;
use crate::error::Failure;

/// How much more a word counts in a name than in a description.
const NAME_WEIGHT: f64 = 3.0;

pub(crate) async fn search(source: &Source, query: &SearchQuery) -> Result<Vec<Match>> {
    let limit = query.limit.unwrap_or(SearchQuery::DEFAULT_LIMIT);
    if query.tag.is_some() || query.collection.is_some() {
        return Err(Failure::usage("`--tag` and `--collection` work on a registry only").into());
    }
    let mut matches = reach(source, None, async |fetcher| {
        match fetcher.search(&query.q, limit).await? {
            Some(matches) => Ok(matches),
            None => by_words(fetcher, &query.q).await,
        }
    })
    .await?;
    matches.truncate(limit as usize);
    Ok(matches)
}

/// An index describes its skills. Any other source has to be downloaded.
async fn by_words(fetcher: &Fetcher<'_>, query: &str) -> Result<Vec<Match>, Error> {
    let (mut skills, mut unnamed) = (Vec::new(), Vec::new());
    for artifact in fetcher.list().await?.artifacts {
        match artifact.name {
            Some(name) => skills.push((name.to_string(), artifact.description)),
            None => unnamed.push(artifact),
        }
    }
    let items = fetcher.download(&unnamed, &[]).await?.items.into_iter();
    let items = items.filter(|item| !item.name.is_collection());
    skills.extend(items.map(|it| (it.name.to_string(), it.found.inspection.description)));

    let wanted = words(query);
    let hits = |text: &str| {
        let own = words(text);
        let is_there = |word: &&String| own.iter().any(|it| it.starts_with(*word));
        wanted.iter().filter(is_there).count() as f64
    };
    let scored = skills.into_iter().map(|(name, description)| Match {
        score: NAME_WEIGHT * hits(&name) + hits(&description),
        name,
        description,
    });
    let mut matches: Vec<_> = scored.filter(|it| it.score > 0.0).collect();
    matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.name.cmp(&b.name)));
    Ok(matches)
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
