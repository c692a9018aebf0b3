//! `skillyard add`

use anyhow::Result;
use skillyard_api::BundleRequest;
use skillyard_domain::Scope;
use skillyard_installer::{Part, Requirement, Subscription};

use super::install::Choice;
use crate::{
    Exit,
    context::Context,
    error::Failure,
    installing::{Manner, TargetArgs},
    project::{Project, Syncer, Which, edit::Editor},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    choice: Choice,

    /// Every skill of this scope, now and later; may repeat
    #[arg(long, value_name = "SCOPE", conflicts_with_all = ["source", "alias"])]
    subscribe: Vec<Scope>,

    #[command(flatten)]
    which: Which,

    #[command(flatten)]
    targets: TargetArgs,

    #[command(flatten)]
    manner: Manner,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let choice = &args.choice;
    let is_bulk = choice.all || choice.with_collections || !choice.collections.is_empty();
    let requests = match choice.skills.is_empty() && !is_bulk && !args.subscribe.is_empty() {
        true => Vec::new(),
        false => choice.requests(ctx)?,
    };
    let location = args.which.or_new()?;
    let _held = location.hold().await?;
    let project = location.load()?;
    let mut editor = Editor::new(&project)?;

    let from_registry = requests.iter().find(|(source, _)| source.is_none());
    let uses_registry = from_registry.is_some() || !args.subscribe.is_empty();
    if uses_registry && project.manifest.registry.is_none() {
        editor.set_registry(&ctx.address()?);
    }
    if let Some((_, request)) = from_registry {
        record_view(&mut editor, &project, choice, request)?;
    }
    editor.add_targets(&args.targets)?;
    for scope in args.subscribe {
        editor.subscribe(Subscription {
            no_deps: choice.no_deps,
            ..Subscription::to(scope)
        })?;
    }
    for (source, request) in requests {
        let source = source.map(|it| location.spell_source(&it)).transpose()?;
        record(&mut editor, source, request, args.manner.force)?;
    }
    let (edited, syncer) = (editor.finish()?, Syncer::live(ctx, args.manner));
    Ok(syncer.adopt(&project, &edited).await?.print(&ctx.printer))
}

/// Bare names must mean the same to everyone, whatever their own default project is.
fn record_view(
    editor: &mut Editor<'_>,
    project: &Project,
    choice: &Choice,
    request: &BundleRequest,
) -> Result<()> {
    fn text(id: Option<&impl ToString>) -> Option<String> {
        id.map(ToString::to_string)
    }
    let ((in_project, as_agent), flags) = (project.manifest.view(), &choice.scope);
    let inherits = project.manifest.registry.is_none() && flags.scope.is_none();
    for (key, recorded, flag, default) in [
        (
            "project",
            text(in_project.as_ref()),
            text(flags.project.as_ref()),
            text(request.project.as_ref()),
        ),
        (
            "agent",
            text(as_agent.as_ref()),
            text(flags.agent.as_ref()),
            text(request.agent.as_ref()),
        ),
    ] {
        match (recorded, flag) {
            (Some(recorded), Some(flag)) if recorded != flag => {
                let message = format!("this manifest reads the view of {key} `{recorded}`");
                return Err(Failure::usage(message)
                    .hint(format!("Use `--scope {key}:{flag}`"))
                    .into());
            }
            (Some(_), _) => {}
            (None, flag) => {
                if let Some(id) = flag.or(default.filter(|_| inherits)) {
                    editor.set(key, id);
                }
            }
        }
    }
    Ok(())
}

fn record(
    editor: &mut Editor<'_>,
    source: Option<String>,
    request: BundleRequest,
    force: bool,
) -> Result<()> {
    let whole = Subscription {
        source,
        scope: request.scope,
        no_deps: request.without_dependencies,
        ..Subscription::default()
    };
    for wanted in request.skills {
        let name = wanted.name.bare();
        let requirement = Requirement {
            name: wanted.alias.as_ref().map(|_| name.clone()),
            source: whole.source.clone(),
            scope: wanted.scope.or(whole.scope.clone()),
            version: wanted.version,
            no_deps: whole.no_deps,
        };
        editor.require(wanted.alias.as_ref().unwrap_or(name), &requirement, force)?;
    }
    for id in request.collections {
        editor.subscribe(Subscription {
            collection: Some(id),
            ..whole.clone()
        })?;
    }
    let only = match (request.all, request.with_collections) {
        (false, false) => return Ok(()),
        (true, false) => Some(Part::Standalone),
        (false, true) => Some(Part::Collections),
        (true, true) => None,
    };
    editor.subscribe(Subscription { only, ..whole })
}
