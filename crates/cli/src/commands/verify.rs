//! `skillyard verify`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use skillyard_domain::ItemName;
use skillyard_installer::{Approval, Condition, Item, Report, Target, Trust};
use skillyard_skill::VersionId;

use crate::{
    Exit,
    context::Context,
    installing::{Named, TargetArgs, failure, print_stopped, refused, trust_in},
    inventory::KnownRecalls,
    text::when,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    named: Named,

    #[command(flatten)]
    targets: TargetArgs,
}

#[derive(Serialize)]
struct Checked<'a> {
    name: ItemName,
    version_id: VersionId,
    source: &'a str,
    path: Option<PathBuf>,
    status: Status,
    detail: String,
    approval: Option<Approval>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Verified,
    /// Intact, and from a source that signs nothing.
    Unsigned,
    Failed,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (printer, targets) = (&ctx.printer, args.targets.or_in_use()?);
    let (mut places, mut items, mut trusts) = (Vec::new(), Vec::new(), BTreeMap::new());
    for target in &targets {
        let receipts = target.receipts().map_err(failure)?.into_iter();
        for item in receipts.map(|it| it.item).filter(|it| args.named.picks(it)) {
            if let Some(from) = item.origin.listing()
                && !trusts.contains_key(&from.address)
            {
                trusts.insert(from.address.clone(), trust_in(&from.address)?);
            }
            places.push(target);
            items.push(item);
        }
    }
    let recalls = KnownRecalls::about(&items);
    let mut absent = Report::default();
    args.named.refuse_absent(&items, &mut absent);
    let checked: Vec<_> = (places.par_iter().zip(&items))
        .map(|(target, item)| check(target, item, trusts.get(item.origin.source()), &recalls))
        .collect();

    let refused: Vec<_> = absent.stopped.iter().map(refused).collect();
    printer.json(&json!({ "skills": checked, "refused": refused }));
    let rows = checked.iter().map(|it| {
        let status = match it.status {
            Status::Verified => "verified",
            Status::Unsigned => "unsigned",
            Status::Failed => "FAILED",
        };
        let path = it.path.as_ref().map(|path| path.display().to_string());
        [
            it.name.to_string(),
            status.to_owned(),
            it.detail.clone(),
            path.unwrap_or_default(),
        ]
    });
    if !checked.is_empty() {
        printer.table(["NAME", "STATUS", "DETAIL", "PATH"], rows);
    } else if refused.is_empty() {
        printer.note("nothing is installed");
    }
    print_stopped(printer, &absent.stopped);
    let holds = checked.iter().all(|it| it.status != Status::Failed);
    if !holds {
        printer.remedy("Install it again; `--force` replaces an edited folder and keeps a backup");
    }
    Ok(Exit::success_if(holds && refused.is_empty()))
}

fn check<'a>(
    target: &Target,
    item: &'a Item,
    trust: Option<&Trust>,
    recalls: &KnownRecalls,
) -> Checked<'a> {
    let recalled = recalls
        .reason(item)
        .map(|it| format!("it was recalled: {it}"));
    let proof = (trust.zip(item.origin.listing())).map(|(trust, from)| trust.prove(item, from));
    let (status, detail) = match (
        recalled.or_else(|| damage(target.condition_of(item))),
        &proof,
    ) {
        (Some(damage), _) => (Status::Failed, damage),
        (None, Some(Err(cause))) => (Status::Failed, cause.to_string()),
        (None, Some(Ok(approval))) => (Status::Verified, describe(approval)),
        (None, None) => (Status::Unsigned, format!("as fetched from {}", item.origin)),
    };
    Checked {
        name: item.local_name(),
        version_id: item.files.id(),
        source: item.origin.source(),
        path: target.path_of(item),
        status,
        detail,
        approval: proof.and_then(Result::ok),
    }
}

fn damage(condition: Condition) -> Option<String> {
    Some(match condition {
        Condition::Intact => return None,
        Condition::Missing => "it is missing".to_owned(),
        Condition::Incomplete => "files were deleted".to_owned(),
        Condition::Edited { path, edit } => format!("`{}` {edit}", path.display()),
        Condition::Replaced(kind) => format!("a {kind} is in its place"),
        Condition::Unreadable(error) => error.to_string(),
    })
}

fn describe(Approval { statement, .. }: &Approval) -> String {
    let (scope, name) = (&statement.scope, &statement.name);
    match statement.approver.as_ref().zip(statement.at) {
        Some((user, at)) => format!("{scope}/{name}, approved by {user}, {}", when(at)),
        None => "built into the registry".to_owned(),
    }
}
