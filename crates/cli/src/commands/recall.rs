//! `skillyard recall`

use anyhow::Result;
use skillyard_api::{ClearName, LiftRecall, NewRecall, RecallInfo, RecallMove, RecallReport};
use skillyard_domain::Scope;

use crate::{
    Exit,
    context::Context,
    spec::{ScopeArgs, SkillSpec},
    target::{Target, required_version},
    text::{short_id, some_of, when},
};

#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("action").required(true)))]
pub(crate) struct Args {
    /// The version
    #[arg(value_name = "NAME@VERSION", required_unless_present = "list")]
    skill: Option<SkillSpec>,

    /// Why; everyone who asks for the version is told
    #[arg(long, value_name = "TEXT", group = "action")]
    reason: Option<String>,

    /// Let the version be served and pushed again; nothing goes live by itself
    #[arg(long, group = "action")]
    lift: bool,

    /// Let a NAME that a recall left empty mean the namesake that it shadows
    #[arg(long, group = "action")]
    clear: bool,

    /// List what is recalled
    #[arg(long, group = "action", conflicts_with = "skill")]
    list: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    match (&args.skill, args.reason) {
        (None, _) => list(ctx).await,
        (Some(skill), Some(reason)) => recall(skill, &args.scope, reason, ctx).await,
        (Some(skill), None) if args.lift => lift(skill, &args.scope, ctx).await,
        (Some(skill), None) => clear(skill, &args.scope, ctx).await,
    }?;
    Ok(Exit::Success)
}

async fn recall(skill: &SkillSpec, scope: &ScopeArgs, reason: String, ctx: &Context) -> Result<()> {
    let (version, target) = (required_version(skill)?, Target::new(skill, scope, ctx)?);
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let recall = NewRecall {
        name: target.name.clone(),
        version,
        reason,
    };
    let answer = client.recall(&target.scope, &recall).await;
    let report = target.explain(client, answer).await?;
    printer.json(&report);
    printer.status("Recalled", describe(&target, &report));
    show_moves(&report.moves, ctx);
    printer.hint("See who still holds it with `skillyard inventory`");
    Ok(())
}

async fn lift(skill: &SkillSpec, scope: &ScopeArgs, ctx: &Context) -> Result<()> {
    let (version, target) = (required_version(skill)?, Target::new(skill, scope, ctx)?);
    let lift = LiftRecall {
        name: target.name.clone(),
        version,
    };
    let report = ctx.client()?.lift_recall(&target.scope, &lift).await?;
    let (printer, what) = (&ctx.printer, describe(&target, &report));
    printer.json(&report);
    printer.status("Lifted", format_args!("the recall of {what}"));
    printer.hint(format_args!(
        "Make it live again with `skillyard activate {target}@{}`",
        lift.version
    ));
    Ok(())
}

async fn clear(skill: &SkillSpec, scope: &ScopeArgs, ctx: &Context) -> Result<()> {
    let target = Target::whole(skill, scope, ctx)?;
    let name = target.name.clone();
    let cleared = (ctx.client()?.clear_name(&target.scope, &ClearName { name })).await?;
    ctx.printer.json(&cleared);
    ctx.printer.status("Cleared", target);
    Ok(())
}

async fn list(ctx: &Context) -> Result<()> {
    let list = ctx.client()?.recalls().await?;
    ctx.printer.json(&list);
    if list.recalls.is_empty() {
        ctx.printer.note("Nothing is recalled");
        return Ok(());
    }
    let row = |recall: &RecallInfo| {
        [
            some_of(&recall.places),
            short_id(recall.version_id),
            if recall.purged { "purged" } else { "recalled" }.to_owned(),
            when(recall.recalled_at),
            recall.recalled_by.to_string(),
            recall.reason.clone(),
        ]
    };
    let header = ["SKILL", "VERSION", "STATE", "WHEN", "BY", "REASON"];
    ctx.printer.table(header, list.recalls.iter().map(row));
    Ok(())
}

fn describe(target: &Target, report: &RecallReport) -> String {
    let reach = if report.reach.contains(&Scope::Org) {
        "every scope".to_owned()
    } else {
        some_of(&report.reach)
    };
    let id = short_id(report.version_id);
    format!("{} ({id}) in {reach}", target.name)
}

pub(crate) fn show_moves(moves: &[RecallMove], ctx: &Context) {
    for RecallMove { place, number } in moves {
        ctx.printer.line(match number {
            Some(number) => format!("  {place} is back at version {number}"),
            None => format!("  {place} has nothing live"),
        });
    }
}
