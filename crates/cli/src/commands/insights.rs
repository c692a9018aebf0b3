//! `skillyard insights`

use anyhow::Result;
use skillyard_api::{Comment, InsightsFilter, VersionInsights};
use skillyard_domain::QualifiedName;

use crate::{Exit, context::Context, printer::BOLD, render, spec::ViewArgs, text::short_id};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The skill
    name: QualifiedName,

    #[command(flatten)]
    view: ViewArgs,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (from, printer) = (args.view.viewpoint(ctx)?, &ctx.printer);
    let filter = InsightsFilter { name: args.name };
    let insights = ctx.client()?.insights(&from, &filter).await?;
    render::list(
        printer,
        &insights,
        ["VERSION", "ID", "SUCCESSES", "FAILURES"],
        insights.versions.iter().map(row),
        "nobody has reported a run of this skill",
    );
    let failed = insights.versions.into_iter();
    for version in failed.filter(|version| !version.recent_failures.is_empty()) {
        printer.line("");
        let number = version.number;
        printer.styled(
            BOLD,
            format_args!("Recent failures of version {number}, in their reporters' words"),
        );
        for failure in version.recent_failures {
            let quoted = Comment {
                author: failure.reporter,
                author_kind: failure.reporter_kind,
                text: failure.note,
                created_at: failure.created_at,
            };
            render::comment(&quoted).for_each(|line| printer.line(line));
        }
    }
    Ok(Exit::Success)
}

fn row(version: &VersionInsights) -> [String; 4] {
    let live = if version.live { " (live)" } else { "" };
    [
        format!("{}{live}", version.number),
        short_id(version.version_id),
        version.successes.to_string(),
        version.failures.to_string(),
    ]
}
