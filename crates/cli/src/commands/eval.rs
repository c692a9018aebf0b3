//! `skillyard eval`

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use skillyard_api::{Comparison, Evaluate, EvaluationRun};
use skillyard_domain::{
    ContextTokens, Measure, ProjectId, ProviderId, QualifiedName, RowId, Scope, Trial,
};

use crate::{
    Exit,
    context::Context,
    printer::Printer,
    render::{author, field},
    text::when,
};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The skill whose live version is scored
    #[arg(required_unless_present = "proposal", conflicts_with = "proposal")]
    name: Option<QualifiedName>,

    /// Score the live and the proposed version, both by the live one's evaluations
    #[arg(long, value_name = "ID")]
    proposal: Option<RowId>,

    /// The project whose providers run the jobs [default: the skill's, else the default scope's]
    #[arg(long, value_name = "ID")]
    project: Option<ProjectId>,

    /// The provider to run them on
    #[arg(long, value_name = "ID")]
    provider: Option<ProviderId>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let project = project(&args, ctx).await?;
    let asked = Evaluate {
        skill: args.name,
        proposal: args.proposal,
        provider: args.provider,
    };
    let mut run = client.evaluate(&project, &asked).await?;
    let jobs = run.trials.iter().flat_map(Trial::measures);
    let jobs: Vec<_> = jobs.map(|measure| measure.job.as_str()).collect();
    printer.note(format_args!(
        "waiting for these jobs of {project}: {}",
        jobs.join(", ")
    ));
    let mut pause = FIRST_PAUSE;
    while !run.finished {
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 3 / 2);
        run = client.evaluation_run(&project, &run.id).await?;
    }

    let comparison = match &asked.proposal {
        Some(id) => client.proposal(id.as_str()).await?.comparison,
        None => None,
    };
    printer.json(&json!({ "run": run, "comparison": comparison }));
    match &comparison {
        Some(comparison) => print_comparison(printer, comparison),
        None => print_run(printer, &run),
    }
    let mut measures = run.trials.iter().flat_map(Trial::measures);
    let shortfalls = comparison.and_then(|it| it.ratchet).unwrap_or_default();
    if measures.all(|measure| measure.score.is_some()) && shortfalls.is_empty() {
        Ok(Exit::Success)
    } else {
        Ok(Exit::Failure)
    }
}

async fn project(args: &Args, ctx: &Context) -> Result<ProjectId> {
    let scope = match (&args.project, &args.proposal) {
        (Some(project), _) => return Ok(project.clone()),
        (None, Some(id)) => Some(ctx.client()?.proposal(id.as_str()).await?.proposal.scope),
        (None, None) => args.name.as_ref().and_then(|name| name.scope.clone()),
    };
    match scope {
        Some(Scope::Project(project)) => Ok(project),
        _ => super::job::project(None, ctx).await,
    }
}

/// Context cost, every run so far, and what the ratchet makes of them.
pub(super) fn print_comparison(printer: &Printer, comparison: &Comparison) {
    let ContextTokens { live, proposed } = comparison.tokens;
    let change = i128::from(proposed) - i128::from(live);
    let tokens = format!("{live} tokens live, {proposed} proposed ({change:+})");
    field(printer, "Context", tokens);
    if comparison.runs.is_empty() && !comparison.evaluations.is_empty() {
        let names = comparison.evaluations.join(", ");
        field(printer, "Evaluations", format_args!("{names}; not run yet"));
    }
    for run in &comparison.runs {
        print_run(printer, run);
    }
    match comparison.ratchet.as_deref() {
        Some([]) => field(printer, "Ratchet", "passed"),
        shortfalls => {
            for shortfall in shortfalls.unwrap_or_default() {
                field(printer, "Ratchet", format_args!("held: {shortfall}"));
            }
        }
    }
}

fn print_run(printer: &Printer, run: &EvaluationRun) {
    let (at, by) = (when(run.created_at), author(&run.asked_by, run.asker_kind));
    if !run.finished {
        return field(printer, "Evaluating", format_args!("since {at} for {by}"));
    }
    field(printer, "Evaluated", format_args!("{at} for {by}"));
    let rows = run.trials.iter().map(|trial| {
        let [name, live] = [trial.evaluation.clone(), cell(&trial.live)];
        [
            name,
            live,
            trial.proposed.as_ref().map(cell).unwrap_or_default(),
        ]
    });
    let proposed = run.proposed_version_id.map_or("", |_| "PROPOSED");
    printer.table(["EVALUATION", "LIVE", proposed], rows);
    for Measure { job, fault, .. } in run.trials.iter().flat_map(Trial::measures) {
        if let Some(fault) = fault {
            field(printer, "No score", format_args!("job {job}: {fault}"));
        }
    }
}

fn cell(measure: &Measure) -> String {
    let score = measure.score.map(|score| score.to_string());
    let score = score.unwrap_or_else(|| "no score".to_owned());
    match measure.milliseconds {
        Some(time) => format!("{score} in {:.2} s", time as f64 / 1000.0),
        None => score,
    }
}
