//! Keeping an agent's change from replacing a live skill until it has been measured to be better.

use std::collections::HashMap;

use actix_web::http::StatusCode;
use skillyard_api::RATCHET_HOLD;
use skillyard_catalog::{Content, find_contents};
use skillyard_db::{
    entities::{evaluation_run, version},
    find_in,
};
use skillyard_domain::{Change, ItemName, Rules, ScopeId, Shortfall};
use skillyard_platform::{ApiError, Transaction};
use skillyard_skill::{VersionId, Warning};

use super::{Intent, Ledger, Request, records::live, rows::Rows};
use crate::{
    comparison::{is_ratcheted, shortfalls},
    error::Result,
};

/// What falls short in each version that could replace a live skill, by key and id.
#[derive(Default)]
pub(super) struct Ratchet(HashMap<(String, VersionId), Vec<Shortfall>>);

#[derive(Debug, thiserror::Error)]
#[error("the ratchet holds back this version of `{name}`: {}", explain(.shortfalls))]
pub(super) struct HeldBack {
    name: ItemName,
    shortfalls: Vec<Shortfall>,
}

fn explain(shortfalls: &[Shortfall]) -> String {
    let mut reasons: Vec<_> = shortfalls.iter().map(ToString::to_string).collect();
    if shortfalls == [Shortfall::NotEvaluated] {
        reasons.push("an administrator can run `skillyard eval --proposal ID`".to_owned());
    }
    reasons.join("; ")
}

impl From<HeldBack> for ApiError {
    fn from(held: HeldBack) -> Self {
        Self::new(StatusCode::CONFLICT, RATCHET_HOLD, held)
    }
}

impl From<HeldBack> for Warning {
    fn from(held: HeldBack) -> Self {
        Self::new(RATCHET_HOLD, held.to_string())
    }
}

/// A version that a request could put in the place of a live one.
struct Challenge<'a> {
    key: String,
    live: VersionId,
    proposed: VersionId,
    /// Of a version that may not be stored yet.
    sent: Option<&'a Content>,
}

impl<'a> Challenge<'a> {
    fn of(request: &'a Request, rows: &Rows) -> Option<Self> {
        let (proposed, sent) = match &request.intent {
            Intent::Store { checked, .. } => (checked.content().id, Some(checked.content())),
            intent => (intent.vetted()?.change().version_id()?, None),
        };
        let key = request.name.key();
        let live = live(rows.pointers.get(&key)?).filter(|&live| live != proposed)?;
        Some(Self {
            key,
            live,
            proposed,
            sent,
        })
    }
}

impl Ratchet {
    /// Under the tenant's lock, which also orders it with the start of each run.
    pub async fn load(
        transaction: &Transaction,
        scope: &ScopeId,
        rules: Rules,
        rows: &Rows,
        requests: &[Request],
    ) -> Result<Self> {
        if !rules.ratchet {
            return Ok(Self::default());
        }
        let (db, tenant) = (transaction.connection(), transaction.tenant());
        let challenges = requests.iter().filter_map(|it| Challenge::of(it, rows));
        let challenges: Vec<_> = challenges.collect();
        let ids = challenges.iter().flat_map(|it| [it.live, it.proposed]);
        let contents = find_contents(db, tenant, ids).await?;
        let select = evaluation_run::Entity::in_scope(tenant, scope);
        let ids: Vec<_> = challenges.iter().map(|it| it.proposed).collect();
        let mut runs = HashMap::<_, Vec<_>>::new();
        for run in find_in(db, select, evaluation_run::Column::ProposedVersionId, ids).await? {
            let pair = (*run.live_version_id, run.proposed_version_id.map(|id| *id));
            runs.entry(pair).or_default().push(run);
        }

        let mut judged = HashMap::new();
        for challenge in challenges {
            let live = contents.get(challenge.live)?;
            let proposed = match challenge.sent {
                Some(sent) => sent,
                None => &*contents.get(challenge.proposed)?,
            };
            let runs = runs.get(&(live.id, Some(proposed.id)));
            let runs = runs.map_or(&[][..], Vec::as_slice);
            // Counting reads blobs, which is too slow for the lock.
            let tokens = runs.last().and_then(|run| run.tokens.as_deref().copied());
            let found = shortfalls([&live, proposed], tokens, runs);
            judged.insert((challenge.key, proposed.id), found);
        }
        Ok(Self(judged))
    }
}

impl Ledger<'_> {
    pub(super) fn held_back(
        &self,
        change: &Change,
        version: Option<&version::Model>,
    ) -> Option<HeldBack> {
        let version = version.filter(|version| is_ratcheted(self.rules, version))?;
        let place = (version.key.clone(), change.version_id()?);
        let pointer = self.rows.pointers.get(&version.key)?;
        if live(pointer).is_none() || pointer.name.is_collection() {
            return None;
        }
        let judged = self.ratchet.0.get(&place).cloned();
        let shortfalls = judged.unwrap_or_else(|| vec![Shortfall::NotEvaluated]);
        (!shortfalls.is_empty()).then(|| HeldBack {
            name: pointer.name.0.clone(),
            shortfalls,
        })
    }
}
