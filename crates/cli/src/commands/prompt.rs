//! `skillyard prompt`

use std::{collections::HashSet, path::PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use skillyard_api::{ListFilter, PromptFormat, PromptOptions, Summary};
use skillyard_installer::{Agent, Target};
use skillyard_prompt::{Block, count_tokens};
use skillyard_skill::DOCUMENT;
use strum::VariantNames;

use crate::{
    Exit,
    context::Context,
    error::{Advise, Failure},
    machine::Machine,
    spec::ViewArgs,
    target::SEE_PROJECTS,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    view: ViewArgs,

    /// The shape of the block [default: markdown; xml with `--target` or `--dir`]
    #[arg(long, value_parser = PossibleValuesParser::new(PromptFormat::VARIANTS).try_map(|name| name.parse::<PromptFormat>()))]
    format: Option<PromptFormat>,

    /// Only the skills with this tag
    #[arg(long)]
    tag: Option<String>,

    /// Shorten, fold and drop lines until the block has at most this many tokens
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,

    /// The task at hand, which decides what the budget spares
    #[arg(long, value_name = "TEXT", requires = "budget")]
    task: Option<String>,

    /// Leave out the skills that cannot run on this machine
    #[arg(long)]
    strict: bool,

    /// Only the skills installed for this agent, with their paths
    #[arg(long, value_name = "AGENT", value_parser = crate::installing::AgentParser, hide_possible_values = true)]
    target: Option<&'static Agent>,

    /// Only the skills installed in this folder, with their paths
    #[arg(long, conflicts_with = "target", value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let of_agent = args.target.map(Agent::target);
    let target = of_agent
        .or_else(|| args.dir.as_deref().map(Target::new))
        .transpose()?;
    let format = match (args.format, &target) {
        (format, None) => format.unwrap_or_default(),
        (None | Some(PromptFormat::Xml), Some(_)) => PromptFormat::Xml,
        _ => return Err(Failure::usage("only `--format xml` has a place for paths").into()),
    };
    let options = PromptOptions {
        format,
        tag: args.tag,
        budget: args.budget,
        q: args.task,
    };
    let (client, from) = (ctx.client()?, args.view.viewpoint(ctx)?);

    if !args.strict && target.is_none() {
        let prompt = client
            .prompt(&from, &options)
            .await
            .if_missing(SEE_PROJECTS)?;
        ctx.printer.json(&prompt);
        if !ctx.printer.is_json() {
            ctx.printer.bytes(prompt.text.as_bytes());
        }
        return Ok(Exit::Success);
    }

    // Only this machine knows what is installed on it, and what can run.
    let filter = ListFilter {
        members: true,
        ..ListFilter::default()
    };
    let mut list = client.view(&from, &filter).await.if_missing(SEE_PROJECTS)?;
    if args.strict {
        let machine = Machine::detect();
        list.skills
            .retain(|skill| machine.readiness(&skill.traits).is_ready());
    }
    let collections = list
        .collections
        .iter()
        .map(|collection| &collection.summary);
    let block = match &target {
        Some(target) => Block::installed(installed_in(target, &list.skills), &options),
        None => Block::new(list.skills.iter().chain(collections), &options),
    };
    if ctx.printer.is_json() {
        ctx.printer.json(&block.render(count_tokens));
    } else {
        ctx.printer.bytes(block.text().as_bytes());
    }
    Ok(Exit::Success)
}

/// Namesakes share a folder, which goes to the first of them.
fn installed_in<'a>(
    target: &Target,
    skills: &'a [Summary],
) -> impl Iterator<Item = (&'a Summary, String)> {
    let mut taken = HashSet::new();
    skills.iter().filter_map(move |skill| {
        let path = target.dir().join(skill.name.bare().folder()).join(DOCUMENT);
        let location = path.display().to_string();
        (path.is_file() && taken.insert(path)).then_some((skill, location))
    })
}
