//! `skillyard push`: read, plan, send one stream, and report.

mod advice;
mod git;
mod objection;
mod plan;
mod precondition;
mod recollection;
mod rejections;
mod report;
mod wait;

use std::{collections::HashMap, path::PathBuf, time::Duration};

use anyhow::Result;
use skillyard_api::{Outcome, Push, PushReport, State};
use skillyard_domain::Scope;
use skillyard_skill::intake;

use self::{advice::Advice, git::Commits, plan::Plan, report::Report};
use crate::{
    Exit,
    change::confirm,
    context::Context,
    error::{Advise, Failure},
    memory::{self, Memory},
    spec::ScopeArgs,
    target::SEE_PROJECTS,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A skill, a folder of skills, an archive or a Markdown file
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    scope: ScopeArgs,

    /// Store the versions without making them live
    #[arg(long)]
    draft: bool,

    /// Publish what is accepted even if something else is refused
    #[arg(long)]
    keep_going: bool,

    /// Say what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,

    /// Delete what is live in the scope but not in this push
    #[arg(long, conflicts_with = "draft")]
    prune: bool,

    /// Replace versions that these folders have not seen, and send every file again
    #[arg(long)]
    force: bool,

    /// Store a copy of what a link points to, if that lies inside the input
    #[arg(long)]
    follow_links: bool,

    /// Publish files that git ignores too
    #[arg(long)]
    include_ignored: bool,

    /// Wait until every proposal is decided; succeed only if all went live
    #[arg(long, conflicts_with_all = ["draft", "dry_run"])]
    wait: bool,

    /// Give up waiting after this long; the proposals stay open
    #[arg(long, value_name = "SECONDS", requires = "wait")]
    timeout: Option<u64>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, scope) = (ctx.client()?, args.scope.write_scope(ctx)?);
    let paths = args.paths.clone();
    let commits = tokio::task::spawn_blocking(move || Commits::find(&paths));
    let (limits, _) = tokio::try_join!(async { Ok(client.limits().await?) }, ctx.whoami())?;

    let options = intake::Options {
        limits,
        follow_links: args.follow_links,
        allow_broken_kernel: args.draft,
        ..Default::default()
    };
    let input = intake::read_paths(&args.paths, &options);
    let mut report = Report::new(&args, &scope, &input);
    let is_empty = input.skills.is_empty() && input.collections.is_empty();
    // What could not be read would look absent, and be pruned.
    if is_empty || (!input.refused.is_empty() && (args.prune || !args.keep_going)) {
        return Ok(report.abandoned(&ctx.printer, None));
    }

    let sources = input.skills.iter().map(|found| found.source.as_path());
    let commits = commits.await?.with_nested(&args.paths, sources);
    let mut plan = Plan::make(input, &commits, &scope, &args, ctx)
        .await
        .if_missing(SEE_PROJECTS)?;
    if let Some(failure) = report.hold_back(&mut plan).filter(|_| !args.keep_going) {
        return Ok(report.abandoned(&ctx.printer, Some(failure)));
    }
    let upload = send(&plan, &scope, &args, ctx);
    let (answer, advice) = match Advice::during(upload, &plan, &scope, ctx).await {
        Ok(both) => both,
        Err(error) => {
            let mut failure = Failure::of(&error);
            if failure.refused.is_empty() {
                return Err(error);
            }
            report.refuse(std::mem::take(&mut failure.refused), &plan);
            return Ok(report.abandoned(&ctx.printer, Some(failure)));
        }
    };

    report.refuse(answer.refused, &plan);
    let mut outcomes = with_unchanged(answer.results, &plan);
    advice.add_to(&mut outcomes);
    let note = async |outcomes: &[Outcome]| {
        memory::update(ctx, &scope, |memory| remember(memory, &plan, outcomes)).await;
    };
    if !args.dry_run {
        // Noted first, since the person may never come back to confirm.
        note(&outcomes).await;
        if outcomes
            .iter()
            .any(|outcome| outcome.state == State::Proposed)
        {
            confirm(ctx, &mut outcomes).await?;
            note(&outcomes).await;
        }
    }
    report.print(&ctx.printer, &outcomes);
    let mut endings = None;
    if args.wait {
        let timeout = args.timeout.map(Duration::from_secs);
        endings = Some(wait::for_decisions(&mut outcomes, timeout, ctx).await?);
        note(&outcomes).await;
    }
    Ok(report.finished(&ctx.printer, &outcomes, endings.as_deref()))
}

async fn send(plan: &Plan, scope: &Scope, args: &Args, ctx: &Context) -> Result<PushReport> {
    let (blob_refs, blobs): (Vec<_>, Vec<_>) = plan.blobs().into_iter().unzip();
    let push = Push {
        amends: None,
        items: plan.sent().map(|step| step.to_wire()).collect(),
        prune: plan.prune.clone(),
        blobs: blob_refs,
        draft: args.draft,
        propose: false,
        keep_going: args.keep_going,
        dry_run: args.dry_run,
    };
    if push.items.is_empty() && push.prune.is_empty() {
        return Ok(PushReport {
            results: Vec::new(),
            refused: Vec::new(),
        });
    }
    let bar = ctx
        .printer
        .progress("Uploading", push.blobs.iter().map(|blob| blob.size).sum());
    let handle = bar.clone();
    let answer = ctx
        .client()?
        .push(scope, &push, blobs, move |size| handle.inc(size))
        .await;
    bar.finish_and_clear();
    Ok(answer?)
}

/// The registry's outcomes and those of what was not sent, in the order of their names.
fn with_unchanged(mut outcomes: Vec<Outcome>, plan: &Plan) -> Vec<Outcome> {
    outcomes.extend(plan.unsent());
    outcomes.sort_by(|a, b| a.name.cmp(&b.name));
    // Only this side knows what was left out of a folder.
    let steps = plan.by_key();
    for outcome in &mut outcomes {
        if let Some(step) = steps.get(&outcome.name.key()) {
            let own = step.found.inspection.warnings.iter().cloned();
            let codes: Vec<_> = step
                .found
                .inspection
                .warnings
                .iter()
                .map(|warning| &warning.code)
                .collect();
            let others = outcome
                .warnings
                .drain(..)
                .filter(|warning| !codes.contains(&&warning.code));
            outcome.warnings = own.chain(others).collect();
        }
    }
    outcomes
}

fn remember(memory: &mut Memory, plan: &Plan, outcomes: &[Outcome]) {
    let steps = plan.by_key();
    let pruned: HashMap<_, _> = plan
        .prune
        .iter()
        .map(|prune| (&prune.name, prune.expected_generation))
        .collect();
    for outcome in outcomes {
        if let Some(step) = steps.get(&outcome.name.key()) {
            let seen = precondition::after(&step.basis, step.is_behind, outcome);
            memory.set(&step.name, &step.folder, seen);
        } else if let (State::Deleted, Some(&left)) = (outcome.state, pruned.get(&outcome.name)) {
            memory.follow(&outcome.name, left, outcome);
        }
    }
}
