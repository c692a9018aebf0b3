//! Saying what an install did.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Serialize;
use skillyard_api::{Refused, code};
use skillyard_installer::{Layout, Outcome, Placed, Report, Stopped, Target};

use super::described::{Described, other_scope, other_version};
use crate::{
    error::describe,
    printer::{FOLD_AT, Printer},
    text::{count, some_of},
};

#[derive(Serialize)]
struct Document<'a> {
    dry_run: bool,
    targets: Vec<&'a Path>,
    skills: Vec<Described<'a>>,
    refused: Vec<Refusal<'a>>,
}

#[derive(Serialize)]
struct Refusal<'a> {
    #[serde(flatten)]
    refused: Refused,
    path: Option<&'a Path>,
}

pub(crate) fn refused(stopped: &Stopped) -> Refused {
    Refused {
        name: stopped.name.clone(),
        code: stopped.reason.code().to_owned(),
        message: stopped.reason.to_string(),
    }
}

pub(crate) fn print(printer: &Printer, targets: &BTreeSet<Target>, report: &Report, dry_run: bool) {
    let refusals = report.stopped.iter().map(|stopped| Refusal {
        refused: refused(stopped),
        path: stopped.path.as_deref(),
    });
    printer.json(&Document {
        dry_run,
        targets: targets.iter().map(Target::dir).collect(),
        skills: report.placed.iter().map(Described::of).collect(),
        refused: refusals.collect(),
    });
    for target in targets {
        let placed = report.placed.iter();
        let here = placed.filter(|placed| placed.target == *target);
        let place = match targets.len() {
            1 => String::new(),
            _ => format!(" in {}", target.dir().display()),
        };
        print_placed(printer, here, &place, dry_run);
    }
    warn_of_flattened(printer, &report.placed);
    print_stopped(printer, &report.stopped);
}

fn warn_of_flattened(printer: &Printer, placed: &[Placed]) {
    let cut = placed.iter().filter(|it| {
        it.target.layout() == Layout::Flat
            && !matches!(it.outcome, Outcome::Unchanged | Outcome::Removed)
            && !it.item.name.is_collection()
            && it.item.files.files().len() > 1
    });
    let names: Vec<_> = cut.map(|it| it.item.local_name()).collect();
    if !names.is_empty() {
        printer.warn(format_args!(
            "this agent reads only a skill's recipe, so other files are left out: {}",
            some_of(names)
        ));
    }
}

fn print_placed<'a>(
    printer: &Printer,
    placed: impl Iterator<Item = &'a Placed>,
    place: &str,
    dry_run: bool,
) {
    let mut by_outcome = BTreeMap::<_, Vec<_>>::new();
    for skill in placed {
        by_outcome.entry(skill.outcome).or_default().push(skill);
    }
    for (outcome, skills) in by_outcome {
        let verb = verb(outcome, dry_run);
        // A change of hands is never folded into a count.
        let (single, folded): (Vec<&Placed>, _) = skills.iter().partition(|skill| {
            skills.len() <= FOLD_AT
                || outcome == Outcome::Replaced
                || skill.backup.is_some()
                || other_scope(skill).is_some()
        });
        for skill in single {
            let (item, name) = (&skill.item, &skill.item.name);
            let was = match (other_scope(skill), other_version(skill)) {
                (Some(other), _) => format!(", in place of the one from {other}"),
                (None, Some(previous)) => format!(", was {name}@{}", previous.version()),
                (None, None) => String::new(),
            };
            let alias = item.alias.as_ref().map(|alias| format!(" as {alias}"));
            let (version, alias) = (item.version(), alias.unwrap_or_default());
            printer.status(
                verb,
                format_args!("{name}@{version} from {}{alias}{place}{was}", item.origin),
            );
            if let Some(backup) = &skill.backup {
                // Data, so that `--quiet` still says where the user's files went.
                printer.line(format_args!("  backup: {}", backup.display()));
            }
        }
        if !folded.is_empty() {
            let names = some_of(folded.iter().map(|skill| skill.item.local_name()));
            printer.status(
                verb,
                format_args!("{}{place}: {names}", count(folded.len(), "skill")),
            );
        }
    }
}

fn verb(outcome: Outcome, dry_run: bool) -> &'static str {
    let (done, planned) = match outcome {
        Outcome::Installed => ("Installed", "Would install"),
        Outcome::Updated => ("Updated", "Would update"),
        Outcome::Restored => ("Restored", "Would restore"),
        Outcome::Replaced => ("Replaced", "Would back up and replace"),
        Outcome::Removed => ("Removed", "Would remove"),
        Outcome::Unchanged => ("Unchanged", "Unchanged"),
    };
    if dry_run { planned } else { done }
}

pub(crate) fn print_stopped(printer: &Printer, stopped: &[Stopped]) {
    // A broken stream stops every later skill for one reason.
    for alike in stopped.chunk_by(|a, b| a.reason.to_string() == b.reason.to_string()) {
        match alike {
            [one] => printer.error(describe(&refused(one))),
            [first, ..] => {
                let names: BTreeSet<_> = alike.iter().map(|it| format!("`{}`", it.name)).collect();
                printer.error(format_args!("{}: {}", some_of(names), first.reason));
            }
            [] => {}
        }
    }
    let hints: BTreeSet<_> = stopped.iter().filter_map(advice).collect();
    hints.iter().for_each(|hint| printer.remedy(hint));
}

fn advice(stopped: &Stopped) -> Option<&'static str> {
    Some(match stopped.reason.code() {
        "other_source" => {
            "Use `--as NAME` to install it beside the other, or `--force` to replace that, which is kept as a backup"
        }
        "dependency_missing" | "dependency_cycle" => {
            "Use `--no-deps` to install a skill without what it depends on"
        }
        _ if stopped.reason.yields_to_force() => {
            "Use `--force` to go ahead; what is there is kept as a backup"
        }
        code::SKILL_NOT_FOUND => {
            "See the live skills with `skillyard list`; a project's need `--project ID`"
        }
        code::VERSION_NOT_FOUND => "See the versions with `skillyard history NAME`",
        code::NEVER_ACTIVE => "Its author or a reviewer can try it with `--allow-draft`",
        _ if stopped.reason.is_transient() => "Run the command again to get the rest",
        _ => return None,
    })
}
