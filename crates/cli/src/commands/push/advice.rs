//! Warnings about the skills that a push changes, worked out while they are uploaded.

use std::{collections::HashMap, pin::pin, time::Duration};

use anyhow::Result;
use futures_util::future::maybe_done;
use skillyard_advice::{opening, review, rival_warning};
use skillyard_api::{MAX_NEWCOMERS, Newcomer, Outcome, Rival, RivalsRequest, Viewpoint};
use skillyard_domain::Scope;
use skillyard_skill::Warning;
use tokio::{task::spawn_blocking, time::timeout};

use super::plan::Plan;
use crate::{commands::check::can_compete, context::Context};

/// How long a push that is stored waits to hear of rivals.
const PATIENCE: Duration = Duration::from_secs(2);

/// By the portable names of the skills.
pub(super) struct Advice(HashMap<String, Vec<Warning>>);

impl Advice {
    /// Runs `upload`, whose failure is the only one that counts.
    pub(super) async fn during<T>(
        upload: impl Future<Output = Result<T>>,
        plan: &Plan,
        scope: &Scope,
        ctx: &Context,
    ) -> Result<(T, Self)> {
        let skills: Vec<_> = plan
            .changed_skills()
            .map(|step| step.found.clone())
            .collect();
        let reviews = spawn_blocking(move || review(&skills));
        let mut rivals = pin!(maybe_done(ask_for_rivals(plan, scope, ctx)));
        let mut upload = pin!(upload);
        let answer = tokio::select! {
            biased;
            answer = &mut upload => answer?,
            () = &mut rivals => upload.await?,
        };

        let in_time = timeout(PATIENCE, &mut rivals).await.ok();
        let rivals = in_time.and_then(|()| rivals.take_output()?.ok());
        if rivals.is_none() {
            ctx.printer
                .note("the registry did not say whether these descriptions compete with others");
        }
        let keys = plan.changed_skills().map(|step| step.name.key());
        let mut warnings: HashMap<_, _> = keys.zip(reviews.await.unwrap_or_default()).collect();
        for Rival {
            name,
            rival,
            similarity,
        } in rivals.into_iter().flatten()
        {
            let own = warnings.entry(name.portable()).or_default();
            own.push(rival_warning(rival, similarity));
        }
        Ok((answer, Self(warnings)))
    }

    pub(super) fn add_to(mut self, outcomes: &mut [Outcome]) {
        for outcome in outcomes {
            let own = self.0.remove(&outcome.name.key());
            outcome.warnings.extend(own.into_iter().flatten());
        }
    }
}

async fn ask_for_rivals(plan: &Plan, scope: &Scope, ctx: &Context) -> Result<Vec<Rival>> {
    let skills: Vec<_> = plan
        .changed_skills()
        .filter(|step| can_compete(&step.found.inspection) && step.is_described_anew())
        .take(MAX_NEWCOMERS)
        .map(|step| Newcomer {
            name: step.name.bare().clone(),
            description: opening(&step.found.inspection.description).to_owned(),
            collection: step.collection.clone(),
        })
        .collect();
    if skills.is_empty() {
        return Ok(Vec::new());
    }
    let pruned = plan.prune.iter().filter(|it| !it.name.is_collection());
    let without = pruned
        .map(|it| it.name.bare().clone())
        .take(MAX_NEWCOMERS)
        .collect();
    let mut from = Viewpoint::default();
    match scope {
        Scope::Project(project) => from.project = Some(project.clone()),
        Scope::Agent(agent) => from.agent = Some(agent.clone()),
        _ => {}
    }
    let request = RivalsRequest { skills, without };
    Ok(ctx.client()?.rivals(&from, &request).await?.rivals)
}
