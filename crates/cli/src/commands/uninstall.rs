//! `skillyard uninstall`.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use skillyard_installer::{Agent, Contact, Item, Owner, Receipt, Report, Target};

use crate::{
    Exit,
    context::Context,
    installing::{Installing, Manner, Named, TargetArgs, print},
    inventory,
    printer::Printer,
    text::some_of,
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
    let printer = &ctx.printer;
    args.named.require_some()?;
    let targets = args.targets.or_detected()?;
    TargetArgs::announce(printer, &targets);

    let mut installing = Installing::open(printer, targets.clone(), args.manner).await?;
    let named = args.named.clone();
    let (picked, kept): (Vec<Receipt>, Vec<_>) = installing
        .with(move |installer| {
            let picks = |receipt: &Receipt| named.picks(&receipt.item);
            let split = installer.receipts().cloned().partition(picks);
            installer.remove(picks)?;
            Ok(split)
        })
        .await?;
    let mut report = installing.finish(printer)?;
    let items: Vec<Item> = picked.iter().map(|it| it.item.clone()).collect();
    if !args.manner.dry_run {
        (report.contacts).extend(items.iter().filter_map(Contact::with_source_of));
        inventory::settle(ctx, &targets, &mut report).await;
    }
    args.named.refuse_absent(&items, &mut report);

    print(printer, &targets, &report, args.manner.dry_run);
    warn_of_dependents(printer, &report, &kept);
    if picked
        .iter()
        .flat_map(|it| &it.owners)
        .any(|owner| *owner != Owner::User)
    {
        printer.note("the next sync brings back what a skillyard.toml lists; `skillyard remove` takes it out there");
    }
    if args.targets.is_empty() {
        note_other_copies(printer, &args.named, &targets);
    }
    if picked.is_empty() {
        printer.note("nothing was removed; `skillyard installed` shows what is where");
    }
    Ok(Exit::success_if(report.stopped.is_empty()))
}

/// Who names no agent may believe that the skill is gone from all of them.
fn note_other_copies(printer: &Printer, named: &Named, done: &BTreeSet<Target>) {
    let mut seen = done.clone();
    for (agent, target) in Agent::present().filter(|(_, target)| seen.insert(target.clone())) {
        let receipts = target.receipts().unwrap_or_default();
        let copies = receipts.iter().filter(|it| named.picks(&it.item));
        let names: Vec<_> = copies.map(|it| it.item.local_name()).collect();
        if !names.is_empty() {
            let (names, agent) = (some_of(names), agent.name);
            printer.note(format_args!(
                "{agent} still has {names}; repeat this with `--target {agent}`"
            ));
        }
    }
}

fn warn_of_dependents(printer: &Printer, report: &Report, kept: &[Receipt]) {
    let removed = report.placed.iter().map(|it| it.item.local_name().key());
    let removed: HashSet<_> = removed.collect();
    for Receipt { item, .. } in kept {
        let lost: Vec<_> = item
            .depends
            .iter()
            .filter(|it| removed.contains(*it))
            .collect();
        if !lost.is_empty() {
            let name = item.local_name();
            printer.warn(format_args!("`{name}` depends on {}", some_of(lost)));
        }
    }
}
