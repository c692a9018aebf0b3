//! `skillyard inventory`

use std::collections::BTreeMap;

use anyhow::Result;
use skillyard_api::{CopyState, HeldCopy, InventoryFilter, InventoryHolder, InventoryList};
use skillyard_domain::Scope;

use crate::{Exit, context::Context, printer::Printer, render, spec::SkillSpec, text::when};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// List each copy of this skill; without it, count the copies of every version
    #[arg(value_name = "NAME[@VERSION]")]
    skill: Option<SkillSpec>,

    /// Only the skills of this scope
    #[arg(long, value_name = "SCOPE")]
    scope: Option<Scope>,

    /// List who still holds a recalled version
    #[arg(long)]
    unreached: bool,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let skill = args.skill.as_ref();
    let filter = InventoryFilter {
        name: skill.map(|it| it.name.clone()),
        scope: skill.and_then(|it| it.scope.clone()).or(args.scope),
        version: skill.and_then(|it| it.version.clone()),
        unreached: args.unreached,
    };
    let (list, printer) = (ctx.client()?.inventory(&filter).await?, &ctx.printer);
    match (args.unreached, skill) {
        (true, _) => print_copies(printer, &list, "nobody is known to hold a recalled version"),
        (false, Some(_)) => print_copies(printer, &list, "nobody is known to hold it"),
        (false, None) => print_counts(printer, &list),
    }
    Ok(Exit::Success)
}

fn copies(list: &InventoryList) -> impl Iterator<Item = (&InventoryHolder, &HeldCopy)> {
    (list.holders.iter()).flat_map(|holder| holder.skills.iter().map(move |copy| (holder, copy)))
}

fn print_copies(printer: &Printer, list: &InventoryList, if_empty: &str) {
    let mut copies: Vec<_> = copies(list).collect();
    copies.sort_by_key(|&(holder, copy)| (copy.state, &copy.name, copy.number, holder.seen_at));
    let rows = copies.into_iter().map(|(holder, copy)| {
        [
            format!("{}@{}", copy.name, copy.number),
            copy.scope.to_string(),
            word(copy.state).to_owned(),
            holder.user.to_string(),
            holder.channel.to_string(),
            when(holder.seen_at),
            match (&holder.host, &copy.folder) {
                (Some(host), Some(folder)) => format!("{host}:{folder}"),
                _ => holder.id.clone(),
            },
        ]
    });
    let header = [
        "SKILL",
        "SCOPE",
        "STATE",
        "USER",
        "CLIENT",
        "LAST SEEN",
        "WHERE",
    ];
    render::list(printer, list, header, rows, if_empty);
}

fn print_counts(printer: &Printer, list: &InventoryList) {
    let mut counts = BTreeMap::<_, usize>::new();
    for (_, it) in copies(list) {
        let version = (it.state, &it.name, &it.scope, it.number);
        *counts.entry(version).or_default() += 1;
    }
    let rows = counts.iter().map(|((state, name, scope, number), count)| {
        [
            format!("{name}@{number}"),
            scope.to_string(),
            word(*state).to_owned(),
            count.to_string(),
        ]
    });
    let header = ["SKILL", "SCOPE", "STATE", "COPIES"];
    render::list(
        printer,
        list,
        header,
        rows,
        "no machine has reported a skill",
    );
}

fn word(state: CopyState) -> &'static str {
    match state {
        CopyState::Recalled => "recalled",
        CopyState::Withdrawn => "withdrawn",
        CopyState::Behind => "behind",
        CopyState::Live => "live",
    }
}
