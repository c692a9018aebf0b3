//! `skillyard connect`

mod hook;
mod prompts;
mod service;

use anyhow::{Context as _, Result};
use secrecy::SecretString;
use skillyard_client::Address;
use skillyard_domain::{ProjectId, Scope, TenantId};
use skillyard_installer::{Agent, Subscription};

use super::login;
use crate::{
    Exit,
    context::{Context, parse_address},
    credentials,
    error::Failure,
    installing::{Manner, TargetArgs},
    project::{Project, Syncer, Which, edit::Editor},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The registry [default: the current one]
    #[arg(value_name = "URL")]
    address: Option<String>,

    /// Whose identity provider to sign in with
    #[arg(long, conflicts_with = "token")]
    tenant: Option<TenantId>,

    /// Sign in with an API token; safer on standard input
    #[arg(long)]
    token: Option<SecretString>,

    /// Take this project's skills; may repeat [default: ask, else all of yours]
    #[arg(long = "project", value_name = "ID")]
    projects: Vec<ProjectId>,

    #[command(flatten)]
    targets: TargetArgs,

    /// How to keep the skills current [default: ask, else change nothing]
    #[arg(long, value_name = "WAY")]
    keep: Option<Keep>,

    /// Remove the hook and the service, and do nothing else
    #[arg(long, conflicts_with_all = ["address", "tenant", "token", "projects", "agents", "dirs", "keep"])]
    undo: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Keep {
    /// Sync whenever Claude Code starts
    Hook,
    /// Follow the registry in a service of systemd or launchd
    Service,
    /// Leave it to `skillyard sync --user`
    Manual,
}

pub(crate) async fn run(mut args: Args, ctx: &Context) -> Result<Exit> {
    let printer = &ctx.printer;
    if args.undo {
        let removed = [hook::remove()?, service::remove(printer)?];
        let removed: Vec<_> = removed.into_iter().flatten().collect();
        printer.json(&serde_json::json!({ "removed": removed }));
        for path in &removed {
            printer.status("Undone", path.display());
        }
        printer.note("the skills stay, and `skillyard sync --user` still updates them");
        return Ok(Exit::Success);
    }
    let address = (args.address.as_deref()).map_or_else(|| ctx.address(), parse_address)?;
    let location = Which { user: true }.or_new()?;
    if let Some(other) = location.load()?.registry()?.filter(|it| *it != address) {
        let message = format!("your manifest follows another registry, {other}");
        let path = location.manifest_path();
        let hint = format!("Change `registry` in `{}` to move", path.display());
        return Err(Failure::new("other_source", message).hint(hint).into());
    }
    sign_in(&mut args, &address, ctx).await?;
    let is_first = location.load()?.manifest.registry.is_none();
    let scopes = choose_scopes(&args, is_first, &address, ctx).await?;
    if is_first && args.targets.is_empty() {
        let detected = Agent::detected()
            .into_iter()
            .filter(|it| !it.is_project_level());
        args.targets.agents =
            prompts::some(ctx, "agents", detected.collect(), |it| it.name.to_owned())?;
    }

    let held = location.hold().await?;
    let project = location.load()?;
    let edited = subscribed(&project, &address, scopes, &args.targets)?;
    let synced = Syncer::live(ctx, Manner::default())
        .adopt(&project, &edited)
        .await?;
    drop(held);

    let keep = args.keep.map_or_else(|| prompts::keep(ctx), Ok)?;
    keep_current(keep, &address, ctx)?;
    Ok(synced.print(printer))
}

async fn sign_in(args: &mut Args, address: &Address, ctx: &Context) -> Result<()> {
    let own = ctx.address().ok();
    let has_variable = credentials::source_from_environment().is_some();
    if args.token.is_none() && args.tenant.is_none() {
        if has_variable && own.as_ref() == Some(address) {
            return Ok(());
        }
        if let Ok(saved) = credentials::saved(address) {
            let asked = ctx
                .connect(address.clone(), saved.credential)?
                .whoami()
                .await;
            match asked {
                Ok(_) => return Ok(()),
                Err(error)
                    if Failure::of_client(&error).code == skillyard_api::code::UNAUTHORIZED => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
    if let Some(own) = own.filter(|own| has_variable && own != address && args.token.is_none()) {
        let message = format!("the token in the environment is for {own}");
        return Err(Failure::usage(message)
            .hint("Unset it to sign in to another registry")
            .into());
    }
    let login = login::Args {
        address: Some(address.to_string()),
        tenant: args.tenant.take(),
        token: args.token.take(),
        scope: None,
    };
    login::sign_in(login, ctx).await.map(drop)
}

/// A later run adds only what it is told to.
async fn choose_scopes(
    args: &Args,
    is_first: bool,
    address: &Address,
    ctx: &Context,
) -> Result<Vec<Scope>> {
    let mut projects = args.projects.clone();
    if projects.is_empty() && is_first {
        let seen = ctx.client_for(address.clone())?.projects().await?.projects;
        let ids = seen.into_iter().map(|it| it.id).collect();
        projects = prompts::some(ctx, "projects", ids, ToString::to_string)?;
    }
    let everyones = [Scope::Org, Scope::Personal]
        .into_iter()
        .filter(|_| is_first);
    Ok(everyones
        .chain(projects.into_iter().map(Scope::Project))
        .collect())
}

fn subscribed(
    project: &Project,
    address: &Address,
    scopes: Vec<Scope>,
    targets: &TargetArgs,
) -> Result<Project> {
    let mut editor = Editor::new(project)?;
    editor.set_registry(address);
    editor.add_targets(targets)?;
    for scope in scopes {
        editor.subscribe(Subscription::to(scope))?;
    }
    editor.finish()
}

fn keep_current(keep: Keep, address: &Address, ctx: &Context) -> Result<()> {
    let printer = &ctx.printer;
    let program = ctx.lasting_program()?;
    let program = program
        .to_str()
        .context("this program's path is not UTF-8")?;
    match keep {
        Keep::Hook if !Agent::named("claude").is_some_and(Agent::is_set_up) => {
            let failure = Failure::new(
                "no_hook",
                "the hook is Claude Code's, which is not set up here",
            );
            return Err(failure
                .hint("The skills are installed; use `--keep service` to keep them current")
                .into());
        }
        Keep::Hook => printer.status("Hook", hook::add(program)?.display()),
        Keep::Service => service::add(program, printer)?,
        Keep::Manual => {
            printer.hint("Update with `skillyard sync --user`, or connect with `--keep hook` or `--keep service`");
            return Ok(());
        }
    }
    if credentials::saved(address).is_err() {
        printer.warn(format_args!(
            "it may not get this shell's token; save a login with `skillyard login {address}`"
        ));
    }
    printer.note("`skillyard connect --undo` removes it");
    Ok(())
}
