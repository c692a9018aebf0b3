//! `skillyard import`

mod openai4s;
mod recalls;
mod store;

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use skillyard_api::{ImportOptions, ImportReport, ImportState};

use skillyard_domain::Scope;
use skillyard_signing::Fingerprint;

use super::export;
use crate::{
    Exit,
    context::Context,
    error::{self, Advise, Failure},
    printer::Printer,
    render,
    text::count,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An archive from `skillyard export`, or an OpenAI4S data folder
    path: PathBuf,

    /// Where one scope goes [default: each goes to its namesake]
    #[arg(long)]
    scope: Option<Scope>,

    /// Import only this scope, such as project:lab or personal:ada
    #[arg(long, value_name = "SCOPE")]
    from: Option<String>,

    /// Require that this key, or one that it handed over to, signed the archive
    #[arg(long, value_name = "FINGERPRINT")]
    key: Option<Fingerprint>,

    /// Only check the archive, with no server
    #[arg(long, conflicts_with_all = ["scope", "from", "keep_going", "dry_run"])]
    check: bool,

    /// Leave out what is refused, and import the rest
    #[arg(long)]
    keep_going: bool,

    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let printer = &ctx.printer;
    let options = ImportOptions {
        from: args.from,
        scope: args.scope,
        keep_going: args.keep_going,
        dry_run: args.dry_run,
    };
    let mut recalls = Vec::new();
    let (converted, mut unreadable) = if args.path.is_dir() {
        if args.check || args.key.is_some() {
            let message = "a data folder has no signature to check; try `--dry-run`";
            return Err(Failure::usage(message).into());
        }
        let (user, limits) = (&ctx.whoami().await?.user, ctx.client()?.limits().await?);
        let converted = openai4s::convert(&args.path, user, limits)?;
        (Some(converted.archive), converted.refused)
    } else {
        let verified = export::verify(&args.path, args.key)?;
        if args.check {
            export::describe(printer, "Verified", &args.path, &verified);
            return Ok(Exit::Success);
        }
        if let Some(signer) = verified.keys.last().filter(|_| args.key.is_none()) {
            printer.note(format_args!("signed by {signer}; `--key` requires a key"));
        }
        recalls = recalls::listed(&verified.index, &options);
        (None, Vec::new())
    };
    if let Some(first) = unreadable.first().filter(|_| !options.keep_going) {
        let message = format!("nothing was imported: {}", error::describe(first));
        return Err(Failure::new(&first.code, message).hint(KEEP_GOING).into());
    }

    let archive = converted.as_ref().map_or(&*args.path, |file| file.path());
    let answer = ctx.client()?.import(archive, &options).await;
    let mut report = answer.advise(|failure| {
        let was_refused = failure.error.starts_with("nothing was imported");
        was_refused.then(|| KEEP_GOING.to_owned())
    })?;
    report.refused.append(&mut unreadable);
    report
        .refused
        .extend(recalls::carry_out(ctx, recalls, options.dry_run).await?);
    print(printer, &report, options.dry_run);
    Ok(Exit::success_if(report.refused.is_empty()))
}

const KEEP_GOING: &str = "`--keep-going` leaves out what is refused, and imports the rest";

fn print(printer: &Printer, report: &ImportReport, dry_run: bool) {
    printer.json(report);
    let verb = |done, would| if dry_run { would } else { done };
    for scope in &report.created {
        printer.status(verb("Created", "Would create"), scope);
    }
    let among = |state| report.results.iter().filter(|it| it.state == state).count();
    let versions = report.results.iter().map(|it| it.new_versions).sum();
    printer.status(
        verb("Imported", "Would import"),
        format_args!(
            "{}; {} with their history, {} proposed, {} kept as they were",
            count(versions, "new version"),
            count(among(ImportState::Replayed), "name"),
            among(ImportState::Proposed),
            among(ImportState::Kept),
        ),
    );
    for refused in &report.refused {
        printer.error(error::describe(refused));
    }
    let pushes = report.results.iter().filter_map(|it| it.push_id.as_deref());
    for push_id in pushes.collect::<BTreeSet<_>>() {
        printer.hint(render::how_to_approve(push_id));
    }
}
