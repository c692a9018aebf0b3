//! The features of `skillyard` itself, and of git.

use anyhow::Result;

use super::Feature;
use super::case::{Case, NAME};
use crate::clients::{SHALLOW_CLONE, git};
use crate::process::{self, fresh_folder};

pub const FEATURES: &[Feature] = &[
    ("`serve`, until it is ready", |case| case.time_restart()),
    ("`check`", |case| {
        process::seconds(&mut case.author.check(&case.source))
    }),
    ("`push` an edit", |case| {
        case.edit()?;
        case.time_command(&mut case.push_as(&case.admin)?)
    }),
    ("`install`", |case| {
        let user = case.bench.new_user()?;
        case.time_command(&mut user.install(&case.admin, &[NAME], &user.home.join("skills")))
    }),
    ("`update` after an edit", |case| {
        let user = case.bench.new_user()?;
        let folder = user.home.join("skills");
        process::output(&mut user.install(&case.admin, &[NAME], &folder))?;
        case.publish_edit()?;
        case.time_command(&mut user.update(&case.admin, &folder))
    }),
    ("`sync` with nothing to do", |case| {
        let user = case.bench.new_user()?;
        process::output(&mut user.add(&case.admin, &[NAME], "skills"))?;
        case.time_command(&mut user.sync(&case.admin))
    }),
    ("`list`", |case| in_scope(case, "list", &[])),
    ("`search`", |case| in_scope(case, "search", &["tide"])),
    ("`prompt`", |case| in_scope(case, "prompt", &[])),
    ("`history`", |case| in_scope(case, "history", &[NAME])),
    ("`diff`", |case| {
        let before = case.live_number()? - 1;
        in_scope(case, "diff", &[NAME, &before.to_string()])
    }),
    ("`rollback`", |case| {
        case.publish_edit()?;
        in_scope(case, "rollback", &[NAME])
    }),
    ("`proposal show`", |case| review(case, "show")),
    ("`proposal approve`", |case| review(case, "approve")),
    ("`recall`", |case| {
        case.publish_edit()?;
        let version = format!("{NAME}@{}", case.live_number()?);
        let seconds = case.time_command(&mut case.author.recall(&case.admin, &version));
        // Others compare the live version with the one before it, which must be readable.
        case.publish_edit()?;
        case.publish_edit()?;
        seconds
    }),
    ("`export` the project", |case| {
        let file = fresh_folder(&case.bench.scratch)?.join("lab.tar.zst");
        in_scope(case, "export", &[&file.to_string_lossy()])
    }),
];

pub const GIT: &[Feature] = &[
    ("`ls-remote`", |case| run_git(case, &["ls-remote"])),
    ("shallow `clone`", |case| run_git(case, SHALLOW_CLONE)),
];

fn in_scope(case: &mut Case<'_>, subcommand: &str, operands: &[&str]) -> Result<f64> {
    let mut command = case.author.in_scope(&case.admin, subcommand);
    case.time_command(command.args(operands))
}

fn review(case: &mut Case<'_>, verb: &str) -> Result<f64> {
    let id = case.propose_edit()?;
    let mut command = case.author.against(&case.admin, "proposal");
    case.time_command(command.args([verb, &id]))
}

fn run_git(case: &mut Case<'_>, subcommand: &[&str]) -> Result<f64> {
    let home = fresh_folder(&case.bench.scratch)?;
    case.time_command(&mut git(&case.admin, &home, subcommand))
}
