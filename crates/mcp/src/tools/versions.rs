//! Status, history and rollback.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_api::{Choice, Outcome, Terms, Viewpoint};
use skillyard_domain::{ItemName, QualifiedName, Scope};

use super::parse;
use crate::{Error, Result, Session};

/// As many as fit in one result.
const MAX_HISTORY: u64 = 50;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Named {
    name: String,
    /// `personal`, `project`, `project:ID`, `agent:ID` or `org`. By default, where the name is found.
    scope: Option<String>,
}

impl Named {
    pub(super) fn qualified(&self, session: &Session) -> Result<QualifiedName> {
        let QualifiedName { scope, name } = parse(&self.name)?;
        let given = match (self.scope.as_deref(), &session.from.project) {
            (Some("project"), Some(project)) => Some(Scope::Project(project.clone())),
            (given, _) => given.map(parse).transpose()?,
        };
        if scope.is_some() && given.is_some() && scope != given {
            return Err(Error::refused("`name` and `scope` name different scopes"));
        }
        Ok(QualifiedName {
            scope: scope.or(given),
            name,
        })
    }

    /// With a scope, or where the session's new skills go, it need not be live: a deleted or a
    /// proposed skill has a history too.
    async fn locate(&self, session: &Session) -> Result<(Scope, ItemName)> {
        let name = self.qualified(session)?;
        if let Some(scope) = name.scope {
            return Ok((scope, name.name));
        }
        let (client, home) = (&session.client, session.home());
        match client.resolve(&session.from, &name).await {
            Ok(found) => Ok((found.summary.scope, found.summary.name)),
            Err(error) if error.status() == Some(404) => {
                // One that is live there is switched off, and stays absent.
                match client.history(&home, &name.name, 0, 1).await {
                    Ok(history) if !history.status.active => Ok((home, name.name)),
                    _ => Err(error.into()),
                }
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Session {
    /// The scope that a change to `name` goes to, whether or not the skill exists yet.
    pub async fn place(&self, name: String, scope: Option<String>) -> Result<(Scope, ItemName)> {
        let named = Named { name, scope };
        let (scope, name) = match named.locate(self).await {
            Err(error) if error.is_absence() => (self.home(), named.qualified(self)?.name),
            located => located?,
        };
        proposable(&scope)?;
        Ok((scope, name))
    }

    /// Where a new skill goes.
    pub(super) fn home(&self) -> Scope {
        let from = self.from.clone();
        from.scope
            .or(from.agent.map(Scope::Agent))
            .or(from.project.map(Scope::Project))
            .unwrap_or(Scope::Personal)
    }
}

pub(super) async fn status(session: Session, named: Named) -> Result<String> {
    let (scope, name) = named.locate(&session).await?;
    let client = &session.client;
    let mut result = if scope == Scope::Builtin {
        json!({
            "name": name, "scope": scope, "scope_id": "", "installed": true, "active": true,
            "read_only": true, "rollback_available": false,
        })
    } else {
        let status = client.history(&scope, &name, 0, 1).await?.status;
        without_manifest(json!(status))
    };
    if result["active"] == true {
        let live = client.detail(&scope, &name, None).await?.summary;
        let qualified = QualifiedName {
            scope: Some(scope),
            name,
        };
        let alone = Viewpoint {
            scope: qualified.scope.clone(),
            ..session.from.clone()
        };
        result["enabled"] = match client.resolve(&alone, &qualified).await {
            Err(error) if error.status() == Some(404) => false,
            resolved => resolved.map(|_| true)?,
        }
        .into();
        result["active_version_id"] = json!(live.version_id);
        result["number"] = live.number.into();
        result["has_code"] = live.has_code.into();
        result["traits"] = json!(live.traits);
        session.add_readiness(&mut result, &live.traits);
    }
    Ok(result.to_string())
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct History {
    #[serde(flatten)]
    named: Named,
    /// From 1 to 50; 20 by default.
    limit: Option<u64>,
    /// The `next_offset` of the page before.
    #[serde(default)]
    offset: u64,
}

pub(super) async fn history(session: Session, asked: History) -> Result<String> {
    let (scope, name) = asked.named.locate(&session).await?;
    let limit = asked.limit.unwrap_or(20).clamp(1, MAX_HISTORY);
    let history = session
        .client
        .history(&scope, &name, asked.offset, limit)
        .await?;
    let versions = history
        .versions
        .iter()
        .map(|version| without_manifest(json!(version)));
    let result = json!({
        "installation": history.installation,
        "events": history.events,
        "versions": versions.collect::<Value>(),
        "next_offset": history.next_offset,
    });
    Ok(result.to_string())
}

/// One manifest can fill a result.
fn without_manifest(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.remove("manifest");
    }
    value
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Rollback {
    #[serde(flatten)]
    named: Named,
    /// An id or a number from skill_history, or a tag.
    version_id: String,
}

pub(super) async fn rollback(session: Session, asked: Rollback) -> Result<String> {
    let (scope, name) = asked.named.locate(&session).await?;
    proposable(&scope)?;
    let status = session.client.history(&scope, &name, 0, 1).await?.status;
    let choice = Choice {
        version_id: parse(&asked.version_id)?,
        terms: Terms {
            expected_generation: Some(status.generation),
            propose: true,
        },
    };
    let activation = session.client.rollback(&scope, &name, &choice).await?;
    Ok(report(&scope, &activation.outcome))
}

/// The registry would ask for a human token, which makes no difference here.
pub(super) fn proposable(scope: &Scope) -> Result<()> {
    let advice =
        "only a person changes `org`; propose a skill of that name in a project or in `personal`";
    (*scope != Scope::Org)
        .then_some(())
        .ok_or_else(|| Error::refused(advice))
}

pub(super) fn report(scope: &Scope, outcome: &Outcome) -> String {
    let note = match &outcome.proposal_id {
        Some(id) => {
            format!("Not live yet. A person can review it with `skillyard proposal show {id}`.")
        }
        None => "Nothing was proposed: that is the live version already.".to_owned(),
    };
    let result = json!({
        "name": outcome.name, "scope": scope, "state": outcome.state,
        "version_id": outcome.version_id, "proposal_id": outcome.proposal_id,
        "warnings": outcome.warnings, "note": note,
    });
    result.to_string()
}
