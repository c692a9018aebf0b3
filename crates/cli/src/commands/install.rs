//! `skillyard install`.

use anyhow::Result;
use skillyard_api::{BundleRequest, Wanted};
use skillyard_installer::Owner;
use skillyard_skill::SkillName;
use skillyard_sources::Source;

use crate::{
    Exit,
    context::Context,
    error::Failure,
    installing::{Installing, Manner, TargetArgs, print},
    inventory,
    spec::{Discreet, ScopeArgs, SkillSpec},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    targets: TargetArgs,

    #[command(flatten)]
    manner: Manner,

    /// Take a version that has never been live, as its author or a reviewer
    #[arg(long)]
    allow_draft: bool,
}

/// Which skills, and from where.
#[derive(Debug, clap::Args)]
pub(super) struct Choice {
    /// Skills, as in `pdf`, `pdf@3` or `project:lab/pdf`; or whole sources, as in
    /// `github:owner/repo`, `clawhub:slug`, a URL or `./folder`
    #[arg(value_name = "NAME[@VERSION]", value_parser = Discreet(Argument::parse))]
    pub skills: Vec<Argument>,

    /// Every skill outside collections
    #[arg(long)]
    pub all: bool,

    /// The skills of every collection
    #[arg(long)]
    pub with_collections: bool,

    /// The skills of this collection; may repeat
    #[arg(long = "collection", value_name = "ID", value_parser = SkillName::normalize)]
    pub collections: Vec<SkillName>,

    /// Take the skills from here, in place of the registry
    #[arg(long, value_name = "SOURCE", value_parser = Discreet(str::parse::<Source>))]
    pub source: Option<Source>,

    /// Install the one skill under another name, beside a namesake
    #[arg(long = "as", value_name = "NAME", value_parser = SkillName::normalize)]
    pub alias: Option<SkillName>,

    /// Leave out what the skills depend on
    #[arg(long)]
    pub no_deps: bool,

    #[command(flatten)]
    pub scope: ScopeArgs,
}

#[derive(Debug, Clone)]
pub(super) enum Argument {
    Skill(SkillSpec),
    Source(Source),
}

impl Argument {
    fn parse(text: &str) -> Result<Self, String> {
        match Source::is_spelled(text) {
            true => text.parse().map(Self::Source).map_err(|it| it.to_string()),
            false => text.parse().map(Self::Skill).map_err(|it| it.to_string()),
        }
    }
}

impl Choice {
    /// What to ask of each source, where none is the registry. A name is asked of one source only.
    pub fn requests(&self, ctx: &Context) -> Result<Vec<(Option<Source>, BundleRequest)>> {
        let blank = BundleRequest {
            scope: self.scope.scope.clone(),
            project: self.scope.project.clone(),
            agent: self.scope.agent.clone(),
            without_dependencies: self.no_deps,
            ..BundleRequest::default()
        };
        let mut named = BundleRequest {
            all: self.all,
            with_collections: self.with_collections,
            collections: self.collections.clone(),
            ..blank.clone()
        };
        let mut whole = Vec::new();
        for argument in &self.skills {
            match argument {
                Argument::Skill(spec) if spec.name.is_collection() => {
                    let hint = format!("Use `--collection {}`", spec.name.bare());
                    let failure = Failure::usage(format!("`{spec}` is not a skill"));
                    return Err(failure.hint(hint).into());
                }
                Argument::Skill(spec) => named.skills.push(Wanted {
                    alias: self.alias.clone(),
                    ..spec.clone().into()
                }),
                Argument::Source(source) => whole.push(source.clone()),
            }
        }
        let in_bulk = self.all || self.with_collections || !self.collections.is_empty();
        if self.alias.is_some() && (in_bulk || !whole.is_empty() || named.skills.len() != 1) {
            let failure = Failure::usage("`--as` renames one skill, given by its name");
            return Err(failure
                .hint("Write `NAME --source SOURCE --as OTHER`")
                .into());
        }
        if !whole.is_empty() && named.skills.is_empty() && self.source.is_none() {
            // The flags narrow the sources, and the registry is not asked.
            (named.all, named.with_collections) = match in_bulk {
                true => (self.all, self.with_collections),
                false => (true, true),
            };
            let narrowed = |source| (Some(source), named.clone());
            return Ok(whole.into_iter().map(narrowed).collect());
        }
        if named.skills.is_empty() && !in_bulk {
            let hint =
                "Name skills, or use `--all` or `--collection ID`; `skillyard list` shows them";
            return Err(Failure::usage("nothing is selected").hint(hint).into());
        }
        if self.source.is_none() {
            let from = self.scope.viewpoint(ctx)?;
            (named.project, named.agent) = (from.project, from.agent);
        }
        let everything = BundleRequest {
            all: true,
            with_collections: true,
            ..blank
        };
        let whole = whole.into_iter().map(|it| (Some(it), everything.clone()));
        Ok([(self.source.clone(), named)]
            .into_iter()
            .chain(whole)
            .collect())
    }
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let printer = &ctx.printer;
    let requests = args.choice.requests(ctx)?;
    let targets = args.targets.or_detected()?;
    TargetArgs::announce(printer, &targets);

    let mut installing = Installing::open(printer, targets.clone(), args.manner).await?;
    let mut failed = Ok(());
    for (source, mut request) in requests {
        request.allow_draft = args.allow_draft;
        let owner = Some(Owner::User);
        failed = match &source {
            Some(source) => {
                installing
                    .take_from_source(ctx, source, request, owner)
                    .await
            }
            None => {
                installing
                    .take_from_registry(ctx.client()?, request, owner)
                    .await
            }
        };
        if failed.is_err() {
            break;
        }
    }
    let mut report = installing.finish(printer)?;
    let is_empty = report.placed.is_empty() && report.stopped.is_empty();
    if !args.manner.dry_run {
        inventory::settle(ctx, &targets, &mut report).await;
    }
    match failed {
        Err(error) if is_empty => return Err(error),
        // What earlier sources gave is in place, and is reported with it.
        Err(error) => report.refuse(Failure::of(&error).about("install")),
        Ok(()) => {}
    }
    print(printer, &targets, &report, args.manner.dry_run);
    if is_empty {
        printer.note("no live skill is among those selected");
        if !args.choice.with_collections {
            printer.hint("Add `--with-collections` to take the skills of collections too");
        }
    }
    Ok(Exit::success_if(report.stopped.is_empty()))
}
