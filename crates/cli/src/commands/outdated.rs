//! `skillyard outdated`.

use anyhow::Result;
use serde_json::json;
use skillyard_installer::Placed;

use crate::{
    Exit,
    context::Context,
    installing::{
        Described, Manner, Named, Refresh, TargetArgs, other_version, print_stopped, refused,
    },
    render,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    named: Named,

    #[command(flatten)]
    targets: TargetArgs,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    // Forced, so that an edited skill is compared like any other.
    let manner = Manner {
        dry_run: true,
        force: true,
    };
    let (named, targets) = (&args.named, args.targets.or_in_use()?);
    let report = Refresh { named, manner }.run(ctx, &targets).await?;
    let behind = report.placed.iter();
    let behind: Vec<(&Placed, _)> = behind
        .filter_map(|it| Some((it, other_version(it)?)))
        .collect();

    let described = behind.iter().map(|(available, installed)| {
        json!({
            "name": installed.local_name(),
            "installed": Described::new(installed, &available.path),
            "available": Described::new(&available.item, &available.path),
        })
    });
    let document = json!({
        "skills": Vec::from_iter(described),
        "refused": Vec::from_iter(report.stopped.iter().map(refused)),
    });
    let rows = behind.iter().map(|(available, installed)| {
        [
            installed.local_name().to_string(),
            installed.version(),
            available.item.version(),
            available.item.origin.to_string(),
            available.path.display().to_string(),
        ]
    });
    let header = ["NAME", "INSTALLED", "AVAILABLE", "FROM", "PATH"];
    let if_empty = match report.stopped.is_empty() {
        true => "everything is up to date",
        false => "none of the skills that could be checked is outdated",
    };
    render::list(&ctx.printer, &document, header, rows, if_empty);
    if !behind.is_empty() {
        ctx.printer
            .hint("Run `skillyard update --all` to take them");
    }
    print_stopped(&ctx.printer, &report.stopped);
    Ok(Exit::success_if(report.stopped.is_empty()))
}
