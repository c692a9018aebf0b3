//! ClawHub's API, version 1.

use serde::{Deserialize, Serialize};
use skillyard_domain::Upstream;
use skillyard_skill::{Digest, SkillName};
use url::Url;

use crate::{
    Error, Fetched, Fetcher,
    download::written,
    error::excerpt,
    http::below,
    secret::shown,
    source::{Kind, Slug},
};

/// A skill that a search found.
#[derive(Debug, Clone, Serialize)]
pub struct Match {
    pub name: String,
    pub description: String,
    pub score: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Skill {
    latest_version: Option<Version>,
    moderation: Option<Moderation>,
}

#[derive(Deserialize)]
struct Version {
    version: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Moderation {
    #[serde(default)]
    is_malware_blocked: bool,
    #[serde(default)]
    is_suspicious: bool,
}

#[derive(Deserialize)]
struct Results {
    #[serde(alias = "items")]
    results: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    slug: Option<String>,
    summary: Option<String>,
    score: Option<f64>,
}

impl Fetcher<'_> {
    /// None for a source that has no search of its own.
    pub async fn search(&self, query: &str, limit: u32) -> Result<Option<Vec<Match>>, Error> {
        if self.source.0 != Kind::ClawHub(None) {
            return Ok(None);
        }
        let limit = limit.to_string();
        let url = self.route(&["search"], &[("q", Some(query)), ("limit", Some(&limit))]);
        let Results { results } = self.http.json(&url).await?;
        let matches = results.into_iter().filter_map(|hit| {
            Some(Match {
                name: excerpt(&hit.slug?),
                description: excerpt(&hit.summary.unwrap_or_default()),
                score: hit.score.unwrap_or_default(),
            })
        });
        Ok(Some(matches.collect()))
    }

    pub(crate) async fn clawhub(&self, slug: &Slug, known: &[&Upstream]) -> Result<Fetched, Error> {
        let what = format!("`{}`", slug.name);
        let name = SkillName::normalize(&slug.name).map_err(|it| Error::invalid(&what, it))?;
        let owner = ("ownerHandle", slug.owner.as_deref());
        let download = |version: &str| {
            let slug = ("slug", Some(&*slug.name));
            self.route(&["download"], &[slug, owner, ("version", Some(version))])
        };
        let locked = self.locked.and_then(|locked| {
            let version = locked.reference.clone()?;
            (shown(&download(&version)) == locked.url).then_some(version)
        });

        let about = self.route(&["skills", &slug.name], &[owner]);
        let skill: Skill = self.http.json(&about).await?;
        let is_flagged = |it: Moderation| it.is_malware_blocked || it.is_suspicious;
        if skill.moderation.is_some_and(is_flagged) {
            return Err(Error::invalid(
                what,
                "the hub flags it as malware, or as suspicious",
            ));
        }
        let version = (slug.version.clone())
            .or(locked)
            .or_else(|| skill.latest_version.map(|it| excerpt(&it.version)))
            .ok_or_else(|| Error::invalid(&what, "it has no version"))?;
        let url = download(&version);
        let location = shown(&url);
        if let Some(before) = known.iter().find(|it| it.url == location) {
            return Ok(Fetched::unchanged(before));
        }
        let options = self.options(true);
        let zip = self.http.get(&url, options.max_archive_bytes).await?.body;
        if !zip.starts_with(b"PK") {
            return Err(Error::invalid_at(&url, "it is not a zip"));
        }
        let upstream = self.upstream(location, Some(version), written(Digest::of(&zip)));
        let report = self.unpack(zip, slug.name.clone(), options).await?;
        Ok(Fetched::of(report, |_| upstream.clone()).listed_as(&name))
    }

    fn route(&self, path: &[&str], query: &[(&str, Option<&str>)]) -> Url {
        let segments = ["api", "v1"].iter().chain(path).copied();
        let mut url = below(&self.settings.clawhub, segments);
        for (key, value) in query {
            if let Some(value) = value {
                url.query_pairs_mut().append_pair(key, value);
            }
        }
        url
    }
}
