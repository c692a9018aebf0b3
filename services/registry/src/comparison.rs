//! A proposed version beside the live one, as a reviewer sees it and as the ratchet judges it.

use std::sync::Arc;

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{Comparison, EvaluationRun};
use skillyard_catalog::Content;
use skillyard_db::{
    TenantTable,
    entities::{evaluation_run, proposal, version},
};
use skillyard_domain::{ContextTokens, Evidence, ProposalState, Rules, Shortfall, ratchet};
use skillyard_platform::{Authorized, rights::SignedIn};

use crate::{Registry, error::Result};

/// Whether the ratchet judges this version, where it would replace a live skill. Going back to one
/// that has been live is no improvement, and must always be possible.
pub(crate) fn is_ratcheted(rules: Rules, version: &version::Model) -> bool {
    rules.ratchet && version.last_active.is_none() && version.author_kind.only_proposes()
}

/// `runs` are those of these two versions, oldest first.
pub(crate) fn shortfalls(
    [live, proposed]: [&Content; 2],
    tokens: Option<ContextTokens>,
    runs: &[evaluation_run::Model],
) -> Vec<Shortfall> {
    let evals = &live.traits.evals;
    ratchet(&Evidence {
        evaluations: evals.iter().map(|eval| eval.name.as_str()).collect(),
        keeps_evaluations: *evals == proposed.traits.evals
            && proposed.files.has_graders_of(&live.files),
        keeps_dependencies: live.traits.depends == proposed.traits.depends,
        tokens,
        trials: runs.iter().flat_map(|run| run.trials.iter()).collect(),
        is_running: runs.iter().any(|run| !run.finished),
    })
}

impl Registry {
    /// None unless the proposal puts one version of a skill in the place of another.
    pub(crate) async fn compare(
        &self,
        proof: &Authorized<SignedIn>,
        row: &proposal::Model,
        versions: [Option<&Arc<Content>>; 2],
    ) -> Result<Option<Comparison>> {
        let [Some(live), Some(proposed)] = versions else {
            return Ok(None);
        };
        if live.id == proposed.id || row.change.tag().is_some() || row.name.is_collection() {
            return Ok(None);
        }
        let tokens = ContextTokens {
            live: self.context_tokens(proof, &row.name, live).await?,
            proposed: self.context_tokens(proof, &row.name, proposed).await?,
        };
        let runs = evaluation_run::Entity::between(&row.tenant, &row.scope, live.id, proposed.id)
            .all(proof.reader())
            .await?;
        let version = version::Entity::of(&row.tenant)
            .filter(version::Column::Scope.eq(row.scope.to_string()))
            .filter(version::Column::Key.eq(&row.key))
            .filter(version::Column::VersionId.eq(proposed.id.to_string()))
            .one(proof.reader())
            .await?;
        let applies = *row.state == ProposalState::Open
            && version.is_some_and(|version| is_ratcheted(proof.access().rules(), &version));
        let ratchet = applies.then(|| shortfalls([live, proposed], Some(tokens), &runs));
        Ok(Some(Comparison {
            tokens,
            evaluations: live.traits.evals.iter().map(|it| it.name.clone()).collect(),
            runs: runs.into_iter().map(EvaluationRun::from).collect(),
            ratchet: ratchet.map(|all| all.iter().map(ToString::to_string).collect()),
        }))
    }
}
