//! `skillyard history`

use std::collections::HashMap;

use anyhow::Result;
use skillyard_api::{HistoryEvent, Version};
use skillyard_domain::Cause;
use skillyard_skill::VersionId;

use crate::{
    Exit,
    context::Context,
    render::author,
    spec::{ScopeArgs, SkillSpec},
    target::Target,
    text::{short_id, when},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The skill; a deleted one has a history too
    #[arg(value_name = "NAME")]
    skill: SkillSpec,

    /// Show only the newest versions and events
    #[arg(long, short = 'n', value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,

    #[command(flatten)]
    scope: ScopeArgs,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let target = Target::whole(&args.skill, &args.scope, ctx)?;
    let history = target
        .history(ctx.client()?, args.limit.unwrap_or(u64::MAX))
        .await?;

    let printer = &ctx.printer;
    printer.json(&history);
    let header = ["VERSION", "STATE", "STORED", "BY", "COMMIT", "TAGS"];
    printer.table(header, history.versions.iter().map(version_row));
    for version in &history.versions {
        if let Some(reason) = &version.recalled {
            let number = version.number;
            printer.line(format_args!("Version {number} is recalled: {reason}"));
        }
    }
    if !history.events.is_empty() {
        printer.line("");
        let versions = history.versions.iter();
        let numbers = versions.map(|it| (it.version_id, it.number)).collect();
        let rows = history.events.iter().map(|event| {
            let by = author(&event.metadata.actor, event.metadata.actor_kind);
            [when(event.created_at), by, describe(event, &numbers)]
        });
        printer.table(["WHEN", "BY", "CHANGE"], rows);
    }
    if !history.status.active {
        printer.hint(format_args!(
            "No version is live; make one so with `skillyard activate {target}@VERSION`"
        ));
    }
    Ok(Exit::Success)
}

fn version_row(version: &Version) -> [String; 6] {
    let state = match version {
        Version { active: true, .. } => "live",
        Version {
            recalled: Some(_), ..
        } => "recalled",
        Version {
            rolled_back: true, ..
        } => "rolled back",
        Version { draft: true, .. } => "draft",
        _ => "earlier",
    };
    let commit = version.git.as_ref().map(|git| {
        format!(
            "{:.10}{}",
            git.commit,
            if git.dirty { "+changes" } else { "" }
        )
    });
    let tags: Vec<_> = version.tags.iter().map(|tag| tag.as_str()).collect();
    [
        version.number.to_string(),
        format!("{state}{}", if version.has_code { ", code" } else { "" }),
        when(version.created_at),
        author(&version.author, version.author_kind),
        commit.unwrap_or_else(|| "-".to_owned()),
        tags.join(", "),
    ]
}

fn describe(event: &HistoryEvent, numbers: &HashMap<VersionId, u32>) -> String {
    let label = |id| (numbers.get(&id)).map_or_else(|| short_id(id), u32::to_string);
    let from = event.from_version_id.map(label).unwrap_or_default();
    let to = event.to_version_id.map(label).unwrap_or_default();
    let other = event
        .metadata
        .other_name
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let change = match event.event {
        Cause::Installed | Cause::Upgraded => format!("pushed {to}"),
        Cause::Published => format!("activated {to}"),
        Cause::RolledBack => format!("rolled back to {to}"),
        Cause::Recalled if to.is_empty() => format!("recalled {from}"),
        Cause::Recalled => format!("recalled {from}, back to {to}"),
        Cause::Deleted => "deleted".to_owned(),
        Cause::Renamed if event.to_version_id.is_some() => format!("renamed from {other}"),
        Cause::Renamed => format!("renamed to {other}"),
    };
    let change = match &event.metadata.promoted_from {
        Some(kind) => format!("promoted {to} from {kind}"),
        None => change,
    };
    if let Some(import) = &event.metadata.imported {
        return format!("{change} elsewhere, imported by {}", import.by);
    }
    match &event.metadata.proposal_id {
        Some(id) => format!("{change}, by approving {id}"),
        None => change,
    }
}
