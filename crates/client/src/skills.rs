//! Reading skills, and changing one at a time.

use bytes::Bytes;
use reqwest::{Method, RequestBuilder};
use skillyard_api::{
    Activation, Choice, Detail, Diff, History, Outcome, Promote, Rename, SkillList, Terms,
};
use skillyard_domain::{ItemName, Scope, Tag, VersionRef};
use skillyard_skill::{SkillName, SkillPath};

use crate::{Client, Result, http::pages};

pages!(SkillList => skills);

impl Client {
    /// The largest page of a history.
    pub const HISTORY_PAGE: u64 = 200;

    /// What is live in one scope, members of collections included.
    pub async fn skills(&self, scope: &Scope, collection: Option<&SkillName>) -> Result<SkillList> {
        let request = || self.request(Method::GET, &base(scope));
        self.fetch_all(|| request().query(&[("collection", collection)]))
            .await
    }

    /// One version; without `version`, the live one.
    pub async fn detail(
        &self,
        scope: &Scope,
        name: &ItemName,
        version: Option<&VersionRef>,
    ) -> Result<Detail> {
        let request = self.about(Method::GET, scope, name, &[]);
        self.fetch(request.query(&[("version", version)])).await
    }

    pub async fn file(
        &self,
        scope: &Scope,
        name: &ItemName,
        version: Option<&VersionRef>,
        path: &SkillPath,
    ) -> Result<Bytes> {
        let route: Vec<_> = ["files"].into_iter().chain(path.segments()).collect();
        let request = self.about(Method::GET, scope, name, &route);
        self.body(self.send(request.query(&[("version", version)])).await?)
            .await
    }

    /// One page of a history, newest first. A deleted or draft-only name has one too.
    pub async fn history(
        &self,
        scope: &Scope,
        name: &ItemName,
        offset: u64,
        limit: u64,
    ) -> Result<History> {
        let request = self.about(Method::GET, scope, name, &["versions"]);
        self.fetch(request.query(&[("offset", offset), ("limit", limit)]))
            .await
    }

    /// The newest `limit` versions and events, over as many pages as that takes.
    pub async fn recent_history(
        &self,
        scope: &Scope,
        name: &ItemName,
        limit: u64,
    ) -> Result<History> {
        let page = |offset: u64| {
            self.history(
                scope,
                name,
                offset,
                (limit - offset).min(Self::HISTORY_PAGE),
            )
        };
        let mut offset = 0;
        let mut history = page(offset).await?;
        while let Some(next) = history
            .next_offset
            .filter(|&next| offset < next && next < limit)
        {
            offset = next;
            let more = page(offset).await?;
            history.events.extend(more.events);
            history.versions.extend(more.versions);
            history.next_offset = more.next_offset;
        }
        Ok(history)
    }

    pub async fn diff(
        &self,
        scope: &Scope,
        name: &ItemName,
        from: &VersionRef,
        to: &VersionRef,
    ) -> Result<Diff> {
        let request = self.about(Method::GET, scope, name, &["diff"]);
        self.fetch(request.query(&[("from", from), ("to", to)]))
            .await
    }

    pub async fn activate(
        &self,
        scope: &Scope,
        name: &ItemName,
        choice: &Choice,
    ) -> Result<Activation> {
        self.fetch(
            self.about(Method::POST, scope, name, &["activate"])
                .json(choice),
        )
        .await
    }

    pub async fn rollback(
        &self,
        scope: &Scope,
        name: &ItemName,
        choice: &Choice,
    ) -> Result<Activation> {
        self.fetch(
            self.about(Method::POST, scope, name, &["rollback"])
                .json(choice),
        )
        .await
    }

    pub async fn rename(&self, scope: &Scope, name: &ItemName, rename: &Rename) -> Result<Outcome> {
        self.fetch(
            self.about(Method::POST, scope, name, &["rename"])
                .json(rename),
        )
        .await
    }

    /// Copies a version from `scope` to another.
    pub async fn promote(
        &self,
        scope: &Scope,
        name: &ItemName,
        promote: &Promote,
    ) -> Result<Outcome> {
        self.fetch(
            self.about(Method::POST, scope, name, &["promote"])
                .json(promote),
        )
        .await
    }

    pub async fn delete(&self, scope: &Scope, name: &ItemName, terms: Terms) -> Result<Outcome> {
        self.fetch(self.about(Method::DELETE, scope, name, &[]).query(&terms))
            .await
    }

    pub async fn set_tag(
        &self,
        scope: &Scope,
        name: &ItemName,
        tag: &Tag,
        choice: &Choice,
    ) -> Result<Outcome> {
        let request = self.about(Method::PUT, scope, name, &["tags", tag.as_str()]);
        self.fetch(request.json(choice)).await
    }

    pub async fn remove_tag(
        &self,
        scope: &Scope,
        name: &ItemName,
        tag: &Tag,
        terms: Terms,
    ) -> Result<Outcome> {
        let request = self.about(Method::DELETE, scope, name, &["tags", tag.as_str()]);
        self.fetch(request.query(&terms)).await
    }

    /// Starts a request to a route under one name.
    pub(crate) fn about(
        &self,
        method: Method,
        scope: &Scope,
        name: &ItemName,
        rest: &[&str],
    ) -> RequestBuilder {
        self.request(
            method,
            &[&base(scope), &[name.to_string().as_str()][..], rest].concat(),
        )
    }
}

fn base(scope: &Scope) -> Vec<&str> {
    match scope {
        Scope::Builtin => vec!["builtin", "skills"],
        Scope::Org => vec!["org", "skills"],
        Scope::Project(project) => vec!["projects", project.as_str(), "skills"],
        Scope::Agent(agent) => vec!["agents", agent.as_str(), "skills"],
        Scope::Mirror(mirror) => vec!["mirrors", mirror.as_str(), "skills"],
        Scope::Personal => vec!["skills"],
    }
}
