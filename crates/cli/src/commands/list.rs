//! `skillyard list`

use std::collections::HashSet;

use anyhow::Result;
use skillyard_api::{ListFilter, Standing, Summary};
use skillyard_client::Client;
use skillyard_domain::ItemName;

use crate::{
    Exit,
    context::Context,
    error::Advise,
    printer::Printer,
    render,
    spec::ViewArgs,
    target::SEE_PROJECTS,
    text::{count, some_of, unwrap_lines},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    view: ViewArgs,

    /// List the members of this collection
    #[arg(long, value_name = "ID")]
    collection: Option<ItemName>,

    /// List the members of every collection too
    #[arg(long)]
    all: bool,

    /// List what is shadowed or disabled too
    #[arg(long)]
    hidden: bool,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, collection) = (ctx.client()?, args.collection.as_ref().map(ItemName::bare));
    // One scope's list is for those who manage it, so it leaves nothing out.
    let filter = ListFilter {
        collection: collection.cloned(),
        members: true,
        hidden: args.hidden || args.view.scope.scope.is_some(),
    };
    let from = args.view.viewpoint(ctx)?;
    let list = client.view(&from, &filter).await.if_missing(SEE_PROJECTS)?;

    let collections = if collection.is_some() {
        &[][..]
    } else {
        &list.collections
    };
    let folded: HashSet<_> = collections
        .iter()
        .filter(|_| !args.all)
        .map(|collection| &collection.id)
        .collect();
    let skills = list.skills.iter().filter(|skill| {
        skill
            .collection
            .as_ref()
            .is_none_or(|id| !folded.contains(id))
    });
    let collection_rows = collections.iter().map(|collection| {
        // A prompt line may leave a place for the number of members.
        let line = collection
            .summary
            .description
            .replace("{count}", &collection.count.to_string());
        let members = count(collection.count as usize, "skill");
        row(&collection.summary, &format!("({members}) {line}"))
    });
    let rows: Vec<_> = skills
        .map(|skill| row(skill, &skill.description))
        .chain(collection_rows)
        .collect();
    let header = ["NAME", "VERSION", "SCOPE", "DESCRIPTION"];
    let if_empty = match collection {
        Some(id) => format!("no skills in a collection `{id}` here"),
        None => "no skills here; publish one with `skillyard push PATH`".to_owned(),
    };
    render::list(&ctx.printer, &list, header, rows.into_iter(), &if_empty);

    if !folded.is_empty() {
        ctx.printer
            .hint("Add `--collection ID` or `--all` to list the skills in collections");
    }
    if from.project.is_none() && from.agent.is_none() && from.scope.is_none() {
        point_to_projects(client, &ctx.printer).await;
    }
    Ok(Exit::Success)
}

/// Without it, a skill that was just pushed to a project seems to be lost.
async fn point_to_projects(client: &Client, printer: &Printer) {
    // The list is whole without the hint, so a failure here is not the command's.
    if !printer.is_json()
        && let Ok(list) = client.projects().await
        && !list.projects.is_empty()
    {
        let ids = some_of(list.projects.iter().map(|project| &project.id));
        printer.hint(format_args!(
            "Add `--project ID` to see a project's skills; yours: {ids}"
        ));
    }
}

fn row(summary: &Summary, description: &str) -> [String; 4] {
    [
        summary.name.to_string(),
        summary.number.to_string(),
        format!("{}{}", summary.scope, remark(&summary.standing)),
        unwrap_lines(description),
    ]
}

fn remark(standing: &Standing) -> String {
    match standing {
        Standing {
            switched_off: Some(off),
            ..
        } => format!(" ({} for {})", off.state, off.level),
        Standing {
            shadowed_by: Some(winner),
            ..
        } => format!(" (shadowed by {winner})"),
        Standing { shadows, .. } if !shadows.is_empty() => {
            format!(" (shadows {})", some_of(shadows))
        }
        Standing {
            needs_scope: true, ..
        } => " (ambiguous)".to_owned(),
        _ => String::new(),
    }
}
