//! `skillyard doctor`.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use skillyard_installer::{AGENTS, Diagnosis, Finding, Layout, Receipt, Target, Trouble};

use crate::{
    Exit,
    context::Context,
    installing::TargetArgs,
    inventory::KnownRecalls,
    printer::Printer,
    text::{count, shell_word},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    targets: TargetArgs,
}

#[derive(Serialize)]
struct Told {
    code: &'static str,
    /// Otherwise it is only a note.
    fault: bool,
    /// None for what skillyard did not install.
    name: Option<String>,
    path: String,
    message: String,
    remedy: String,
}

pub(crate) fn run(args: &Args, ctx: &Context) -> Result<Exit> {
    let (printer, targets) = (&ctx.printer, args.targets.or_in_use()?);
    TargetArgs::announce(printer, &targets);
    let Diagnosis { examined, findings } = Diagnosis::of(&targets);
    let recalled = targets.iter().flat_map(Told::of_recalls);
    let told: Vec<_> = recalled.chain(findings.iter().map(Told::of)).collect();
    let faults = told.iter().filter(|it| it.fault).count();

    printer.json(&json!({
        "targets": Vec::from_iter(targets.iter().map(|it| it.dir().to_string_lossy())),
        "examined": examined,
        "findings": told,
    }));
    for alike in told.chunk_by(|a, b| (a.fault, &a.remedy) == (b.fault, &b.remedy)) {
        print(printer, alike);
    }
    let (examined, notes) = (count(examined, "skill"), count(told.len() - faults, "note"));
    let summary = format_args!("{examined}: {}, {notes}", count(faults, "fault"));
    printer.status("Checked", summary);
    Ok(Exit::success_if(faults == 0))
}

/// Findings that share a remedy, and then that.
fn print(printer: &Printer, alike: &[Told]) {
    for told in alike {
        match told.fault {
            true => printer.error(format_args!("{}: {}", told.code, told.message)),
            false => printer.note(format_args!("{}: {}", told.code, told.message)),
        }
    }
    match alike.first() {
        Some(told) if told.fault => printer.remedy(&told.remedy),
        Some(told) => printer.hint(&told.remedy),
        None => {}
    }
}

impl Told {
    fn of_recalls(target: &Target) -> Vec<Self> {
        // Receipts that cannot be read are a finding of their own.
        let receipts = target.receipts().unwrap_or_default();
        let recalls = KnownRecalls::about(receipts.iter().map(|it| &it.item));
        let told = |receipt: &Receipt| {
            let (item, place) = (&receipt.item, flag_for(target));
            let (reason, name) = (recalls.reason(item)?, item.local_name());
            let path = target.path_of(item).filter(|path| path.exists())?;
            Some(Self {
                code: "recalled",
                fault: true,
                message: format!("`{}` was recalled: {reason}", path.display()),
                name: Some(name.to_string()),
                path: path.display().to_string(),
                remedy: format!("Take it away with `{}`", restore(receipt, &place)),
            })
        };
        receipts.iter().filter_map(told).collect()
    }

    fn of(finding: &Finding) -> Self {
        let receipt = finding.receipt.as_ref();
        Self {
            code: finding.trouble.code(),
            fault: finding.is_fault(),
            name: receipt.map(|it| it.item.local_name().to_string()),
            path: finding.path.display().to_string(),
            message: finding.message(),
            remedy: remedy(finding),
        }
    }
}

fn remedy(finding: &Finding) -> String {
    let place = flag_for(&finding.target);
    let advice = match (&finding.trouble, &finding.receipt) {
        (Trouble::Receipts(error), _) => error.hint().unwrap_or_default(),
        (Trouble::Denied(_), _) => "Check its owner and its permissions",
        (Trouble::Shadowed { .. }, _) => "An agent may load either; remove or rename one of them",
        (Trouble::Dependency(key), _) => {
            return format!(
                "Add it with `skillyard install {} {place}`",
                shell_word(key)
            );
        }
        (Trouble::Dropped(_) | Trouble::Malformed(_), Some(_)) => {
            "It was published so; its author can run `skillyard check --fix` and push it again"
        }
        (Trouble::Missing | Trouble::Incomplete, Some(receipt)) => {
            return format!("Restore it with `{}`", restore(receipt, &place));
        }
        (_, Some(receipt)) => {
            return format!(
                "Restore it with `{} --force`; what is there is kept as a backup",
                restore(receipt, &place)
            );
        }
        (Trouble::Dropped(_), None) => "Mend it with `skillyard check --fix FOLDER`",
        (Trouble::Linked, None) => "Replace the link by a copy of what it leads to",
        (Trouble::Dangling, None) => "Delete the link",
        (Trouble::NoDocument, None) => "Add one, or move the folder elsewhere",
        (Trouble::Special, None) => "Replace it by a plain file",
        (Trouble::NotUtf8, None) => "Save it as UTF-8",
        (_, None) => "Correct the file; `skillyard check FOLDER` tells when it is sound",
    };
    advice.to_owned()
}

fn restore(receipt: &Receipt, place: &str) -> String {
    if receipt.is_managed() {
        return "skillyard sync".to_owned();
    }
    let name = shell_word(receipt.item.local_name());
    format!("skillyard update {name} {place}")
}

/// How a command line names the target. `--dir` cannot name a flat one.
fn flag_for(target: &Target) -> String {
    let is_flat = |layout| layout == Layout::Flat;
    match AGENTS.iter().find(|agent| is_flat(agent.layout())) {
        Some(agent) if is_flat(target.layout()) => format!("--target {}", agent.name),
        _ => format!("--dir {}", shell_word(target.dir().display())),
    }
}
