//! `skillyard update`.

use anyhow::Result;

use crate::{
    Exit,
    context::Context,
    installing::{Manner, Named, Refresh, TargetArgs, print},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    named: Named,

    #[command(flatten)]
    targets: TargetArgs,

    #[command(flatten)]
    manner: Manner,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (named, manner) = (&args.named, args.manner);
    named.require_some()?;
    let targets = args.targets.or_in_use()?;
    TargetArgs::announce(&ctx.printer, &targets);
    let report = Refresh { named, manner }.run(ctx, &targets).await?;
    print(&ctx.printer, &targets, &report, manner.dry_run);
    if report.placed.is_empty() && report.stopped.is_empty() {
        ctx.printer.note("there is nothing here to update");
    }
    Ok(Exit::success_if(report.stopped.is_empty()))
}
