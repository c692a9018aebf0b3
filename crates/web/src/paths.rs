//! The addresses of pages. They are paths, so that they work under any name of the server.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use skillyard_domain::{AgentId, ItemName, MirrorId, ProjectId, Scope};
use skillyard_skill::SkillPath;

use crate::visit::Visit;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b':')
    .remove(b'/');

/// A name or a file's path, as part of an address.
pub(crate) fn encoded(text: impl ToString) -> String {
    utf8_percent_encode(&text.to_string(), ESCAPED).to_string()
}

/// With its `?`, or empty if no value is set.
pub(crate) fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let set = pairs
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)));
    let text = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(set)
        .finish();
    if text.is_empty() {
        text
    } else {
        format!("?{text}")
    }
}

/// The address of one skill, and perhaps of a file in it.
#[derive(Deserialize)]
pub(crate) struct Named {
    project: Option<ProjectId>,
    agent: Option<AgentId>,
    mirror: Option<MirrorId>,
    scope: Option<Scope>,
    pub name: ItemName,
    pub path: Option<SkillPath>,
}

impl Named {
    pub fn scope(&self) -> Scope {
        (self.project.clone().map(Scope::Project))
            .or_else(|| self.agent.clone().map(Scope::Agent))
            .or_else(|| self.mirror.clone().map(Scope::Mirror))
            .or_else(|| self.scope.clone())
            .unwrap_or(Scope::Personal)
    }
}

impl Visit {
    pub fn catalog_url(&self) -> String {
        match &self.project {
            Some(project) => format!("{}/projects/{project}", self.root()),
            None => format!("{}/catalog", self.root()),
        }
    }

    pub fn skill_url(&self, scope: &Scope, name: &ItemName) -> String {
        let base = match scope {
            Scope::Project(id) => format!("projects/{id}"),
            Scope::Agent(id) => format!("agents/{id}"),
            Scope::Mirror(id) => format!("mirrors/{id}"),
            single => single.to_string(),
        };
        format!("{}/{base}/skills/{}", self.root(), encoded(name))
    }

    /// This page's query, from another offset.
    pub fn at_offset(&self, offset: u64) -> String {
        let pairs: Vec<_> = url::form_urlencoded::parse(self.raw_query.as_bytes()).collect();
        let kept = pairs.iter().filter(|(name, _)| name != "offset");
        let kept = kept.map(|(name, value)| (&**name, Some(value.to_string())));
        query(kept.chain([("offset", Some(offset.to_string()))]))
    }

    pub fn pager(&self, offset: u64, size: u64, next: Option<u64>) -> Pager {
        Pager {
            previous: (offset > 0).then(|| self.at_offset(offset.saturating_sub(size))),
            next: next.map(|next| self.at_offset(next)),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Offset {
    #[serde(default)]
    pub offset: u64,
}

#[derive(Default)]
pub(crate) struct Pager {
    pub previous: Option<String>,
    pub next: Option<String>,
}
