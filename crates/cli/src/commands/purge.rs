//! `skillyard purge`

use anyhow::Result;
use skillyard_api::{NewPurge, PurgeReport, PurgeState};
use skillyard_skill::SkillPath;

use super::recall::show_moves;
use crate::{
    Exit,
    context::Context,
    error::Failure,
    spec::{ScopeArgs, SkillSpec},
    target::{Target, required_version},
    text::{count, some_of},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The version
    #[arg(value_name = "NAME@VERSION")]
    skill: SkillSpec,

    /// Why; everyone who asks for the version is told, so leave the secret out
    #[arg(long, value_name = "TEXT")]
    reason: String,

    /// A file to erase [default: those that no other version has]
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<SkillPath>,

    /// Purge the other versions that have such a file too
    #[arg(long, requires = "files")]
    with_sharers: bool,

    /// Go ahead though the files that other versions have too are kept
    #[arg(long, conflicts_with = "files")]
    keep_shared: bool,

    /// Do it, for good; without this it only says what it would erase
    #[arg(long)]
    yes: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let version = required_version(&args.skill)?;
    let target = Target::new(&args.skill, &args.scope, ctx)?;
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let mut purge = NewPurge {
        name: target.name.clone(),
        version,
        reason: args.reason,
        files: args.files,
        sharers: Vec::new(),
        confirm: false,
    };
    let plan = client.purge(&target.scope, &purge).await;
    let plan = target.explain(client, plan).await?;
    show_plan(&plan, ctx);
    if args.yes && purge.files.is_empty() && !plan.kept.is_empty() && !args.keep_shared {
        let kept = some_of(&plan.kept);
        let message = format!("nothing was erased, since other versions have these too: {kept}");
        let hint = "Name the file that has the secret with `--file`, or add `--keep-shared`";
        return Err(Failure::new("shared_file", message).hint(hint).into());
    }
    let flags = match (args.yes, plan.sharers.is_empty() || args.with_sharers) {
        (true, true) => None,
        (true, false) => Some("--with-sharers"),
        (false, true) => Some("--yes"),
        (false, false) => Some("--with-sharers --yes"),
    };
    if let Some(flags) = flags {
        let hint = format!("A purge cannot be undone; add `{flags}` to go ahead");
        if args.yes {
            let others = count(plan.sharers.len(), "other version");
            let message = format!("this would purge {others} too, so nothing was erased");
            return Err(Failure::new("shared_file", message).hint(hint).into());
        }
        printer.json(&plan);
        printer.warn("nothing was erased");
        printer.hint(hint);
        return Ok(Exit::Success);
    }

    purge.version = skillyard_domain::VersionRef::Id(plan.version_id);
    purge.sharers = plan.sharers.iter().map(|it| it.version_id).collect();
    purge.confirm = true;
    let report = client.purge(&target.scope, &purge).await?;
    printer.json(&report);
    let files = count(report.erased.len(), "file");
    printer.status("Purged", format_args!("{}, erasing {files}", args.skill));
    show_moves(&report.moves, ctx);
    if report.state == PurgeState::Erasing {
        printer.warn("some bytes are still stored; the registry goes on erasing them by itself");
    }
    printer.hint("Revoke the secret too: clones, installed copies and backups still have it");
    Ok(Exit::Success)
}

fn show_plan(plan: &PurgeReport, ctx: &Context) {
    let printer = &ctx.printer;
    for path in &plan.erased {
        printer.line(format_args!("erase  {path}"));
    }
    for path in &plan.kept {
        printer.line(format_args!("keep   {path}"));
    }
    for place in plan.sharers.iter().flat_map(|sharer| &sharer.places) {
        printer.line(format_args!("purge  {place}, which has such a file too"));
    }
    if !plan.kept.is_empty() {
        printer.hint("If the secret is in a file that is kept, name that file with `--file`");
    }
}
