//! One name in one scope, and the terms on which it is to change.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_api::{History, Outcome, Terms, code};
use skillyard_cli::embedded::Failure;
use skillyard_client::Client;
use skillyard_domain::{ItemName, Scope};
use skillyard_skill::{SkillName, VersionId};

use crate::link::invalid;

/// Nearly always, the version that a write named is one of the newest few.
const FIRST_LOOK: u64 = 4;

#[derive(Deserialize)]
pub(super) struct Asked {
    name: String,
    scope: Scope,
    slug: Option<String>,
    expects: Option<Expects>,
    #[serde(default)]
    pub propose: bool,
    #[serde(default)]
    pub draft: bool,
    /// As a draft, which is all that it can be.
    #[serde(default)]
    pub keep_broken: bool,
}

#[derive(Deserialize)]
struct Expects {
    version_id: Option<VersionId>,
}

pub(super) struct Subject {
    pub client: Client,
    pub name: ItemName,
    pub asked: Asked,
}

impl Subject {
    pub fn new(client: Client, asked: Asked) -> Result<Self> {
        let name = SkillName::normalize(asked.name.trim()).map_err(invalid)?;
        if asked
            .slug
            .as_ref()
            .is_some_and(|slug| *slug != name.folder())
        {
            return Err(invalid(format_args!(
                "the slug of `{name}` can only be `{}`",
                name.folder()
            )));
        }
        Ok(Self {
            client,
            name: ItemName::Skill(name),
            asked,
        })
    }

    pub fn scope(&self) -> &Scope {
        &self.asked.scope
    }

    pub async fn recent(&self, limit: u64) -> Result<History> {
        Ok(self
            .client
            .recent_history(self.scope(), &self.name, limit)
            .await?)
    }

    pub async fn history_if_any(&self) -> Result<Option<History>> {
        match self.recent(1).await {
            Err(error) if Failure::of(&error).code == code::NO_HISTORY => Ok(None),
            history => history.map(Some),
        }
    }

    /// The generation that was read with `live` then guards the write.
    pub fn require_expected(&self, live: Option<VersionId>) -> Result<()> {
        let named = |id: Option<VersionId>| id.map_or("no version".to_owned(), |id| id.to_string());
        match &self.asked.expects {
            Some(Expects { version_id }) if *version_id != live => {
                let (name, expected, live) = (&self.name, named(*version_id), named(live));
                let message =
                    format!("`{name}` has changed: {live} is live, and {expected} was expected");
                Err(Failure::new(code::CONFLICT, message).into())
            }
            _ => Ok(()),
        }
    }

    pub fn terms(&self, live: Option<VersionId>, generation: u64) -> Result<Terms> {
        self.require_expected(live)?;
        Ok(Terms {
            expected_generation: Some(generation),
            propose: self.asked.propose,
        })
    }

    /// An outcome in the shape of an activation.
    pub async fn result(&self, outcome: Outcome) -> Result<Value> {
        let mut result = self.placed(json!(outcome));
        result["ok"] = true.into();
        result["slug"] = outcome.name.bare().folder().into();
        result["event_id"] = json!(outcome.event_id);
        for limit in [FIRST_LOOK, u64::MAX] {
            let mut versions = self.recent(limit).await?.versions.into_iter();
            let found = versions.find(|it| Some(it.version_id) == outcome.version_id);
            result["manifest"] = json!(found.map(|it| it.manifest));
            if !result["manifest"].is_null() || outcome.version_id.is_none() {
                break;
            }
        }
        Ok(result)
    }

    /// Adds the scope in its two parts.
    pub fn placed(&self, mut result: Value) -> Value {
        let scope = self.scope().to_string();
        let (kind, id) = scope.split_once(':').unwrap_or((&scope, ""));
        (result["scope"], result["scope_id"]) = (kind.into(), id.into());
        result
    }
}
