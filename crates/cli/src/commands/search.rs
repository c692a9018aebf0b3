//! `skillyard search`

use anyhow::Result;
use serde_json::json;
use skillyard_api::{Hit, SearchQuery, Viewpoint};
use skillyard_domain::ItemName;
use skillyard_sources::{Match, Source};

use crate::{
    Exit, context::Context, error::Advise, render, sources, spec::ViewArgs, target::SEE_PROJECTS,
    text::unwrap_lines,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A task, some keywords or a name
    #[arg(required = true)]
    query: Vec<String>,

    #[command(flatten)]
    view: ViewArgs,

    /// Show at most this many skills
    #[arg(
        long,
        value_name = "N",
        default_value_t = SearchQuery::DEFAULT_LIMIT,
        value_parser = clap::value_parser!(u32).range(1..=i64::from(SearchQuery::MAX_LIMIT)),
    )]
    limit: u32,

    /// Only skills with this tag
    #[arg(long)]
    tag: Option<String>,

    /// Only the members of this collection
    #[arg(long, value_name = "ID")]
    collection: Option<ItemName>,

    /// Search here, in place of the registry: `clawhub:`, `github:owner/repo`, a URL or `./folder`
    #[arg(long, value_name = "SOURCE", value_parser = crate::spec::Discreet(str::parse::<Source>))]
    source: Option<Source>,
}

const NO_MATCH: &str = "no skill matches";

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let query = SearchQuery {
        q: args.query.join(" "),
        limit: Some(args.limit),
        tag: args.tag,
        collection: args.collection.as_ref().map(ItemName::bare).cloned(),
    };
    let (client, viewpoint) = match &args.source {
        None => (ctx.client()?.clone(), args.view.viewpoint(ctx)?),
        Some(source) => match sources::registry_client(ctx, source)? {
            Some(client) => (client, viewpoint_in(source, args.view)),
            None => return search_source(ctx, source, &query).await,
        },
    };
    let found = client
        .search(&viewpoint, &query)
        .await
        .if_missing(SEE_PROJECTS)?;
    let header = ["NAME", "SCORE", "SCOPE", "DESCRIPTION"];
    let rows = found.results.iter().map(row);
    render::list(&ctx.printer, &found, header, rows, NO_MATCH);
    Ok(Exit::Success)
}

/// The default scope belongs to this run's own registry, so only the flags count in another.
fn viewpoint_in(source: &Source, view: ViewArgs) -> Viewpoint {
    let own = source.registry().and_then(|(_, scope)| scope.cloned());
    Viewpoint {
        project: view.scope.project,
        agent: view.scope.agent,
        scope: view.scope.scope.or(own),
        names: view.names,
    }
}

async fn search_source(ctx: &Context, source: &Source, query: &SearchQuery) -> Result<Exit> {
    let results = sources::search(source, query).await?;
    let document = json!({"source": source.to_string(), "results": results});
    let row = |it: &Match| {
        let score = format!("{:.1}", it.score);
        [it.name.clone(), score, it.description.clone()]
    };
    let (header, rows) = (["NAME", "SCORE", "DESCRIPTION"], results.iter().map(row));
    render::list(&ctx.printer, &document, header, rows, NO_MATCH);
    Ok(Exit::Success)
}

fn row(Hit { summary, score }: &Hit) -> [String; 4] {
    [
        summary.name.to_string(),
        format!("{score:.1}"),
        summary.scope.to_string(),
        unwrap_lines(&summary.description),
    ]
}
