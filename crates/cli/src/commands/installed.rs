//! `skillyard installed`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use skillyard_installer::{Owner, Receipt};

use crate::{
    Exit,
    context::Context,
    installing::{Described, TargetArgs, failure},
    inventory::KnownRecalls,
    printer::BOLD,
    text::count,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    targets: TargetArgs,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    skill: Described<'a>,
    /// The reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    recalled: Option<&'a str>,
}

pub(crate) fn run(args: &Args, ctx: &Context) -> Result<Exit> {
    let (printer, targets) = (&ctx.printer, args.targets.or_in_use()?);
    let mut by_source = BTreeMap::<String, Vec<(Receipt, PathBuf)>>::new();
    for target in &targets {
        for receipt in target.receipts().map_err(failure)? {
            let path = target.path_of(&receipt.item).unwrap_or_default();
            let source = receipt.item.origin.source().to_owned();
            by_source.entry(source).or_default().push((receipt, path));
        }
    }

    let all = || by_source.values().flatten();
    let recalls = KnownRecalls::about(all().map(|(receipt, _)| &receipt.item));
    let described = all().map(|(receipt, path)| Listed {
        skill: Described::new(&receipt.item, path),
        recalled: recalls.reason(&receipt.item),
    });
    printer.json(&json!({
        "targets": Vec::from_iter(targets.iter().map(|target| target.dir())),
        "skills": Vec::from_iter(described),
    }));
    for (source, skills) in &by_source {
        printer.styled(
            BOLD,
            format_args!("{source} ({})", count(skills.len(), "skill")),
        );
        let rows = skills.iter().map(|(receipt, path)| {
            let item = &receipt.item;
            let scope = item.origin.listing().map(|it| it.scope.to_string());
            [
                item.local_name().to_string(),
                format!(
                    "{}{}",
                    item.version(),
                    remarks(receipt, path.exists(), &recalls)
                ),
                scope.unwrap_or_default(),
                path.display().to_string(),
            ]
        });
        printer.table(["NAME", "VERSION", "SCOPE", "PATH"], rows);
    }
    if by_source.is_empty() {
        printer.note("nothing is installed; add a skill with `skillyard install NAME`");
    }
    Ok(Exit::Success)
}

fn remarks(Receipt { item, owners }: &Receipt, is_present: bool, recalls: &KnownRecalls) -> String {
    let remarks = [
        recalls.reason(item).map(|_| "recalled".to_owned()),
        item.alias.as_ref().map(|_| format!("of {}", item.name)),
        item.pin.as_ref().map(|_| "pinned".to_owned()),
        owners.is_empty().then(|| "a dependency".to_owned()),
        (owners.iter().any(|owner| *owner != Owner::User)).then(|| "synced".to_owned()),
        (!is_present).then(|| "missing".to_owned()),
    ];
    match Vec::from_iter(remarks.into_iter().flatten()).join(", ") {
        none if none.is_empty() => none,
        some => format!(" ({some})"),
    }
}
