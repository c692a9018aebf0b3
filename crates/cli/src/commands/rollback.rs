//! `skillyard rollback`

use anyhow::Result;
use skillyard_api::State;
use skillyard_domain::VersionRef;

use crate::{
    Exit,
    change::{Attempt, ChangeArgs},
    context::Context,
    error::Failure,
    render,
    spec::SkillSpec,
    target::Target,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The skill
    #[arg(value_name = "NAME")]
    skill: SkillSpec,

    /// A number, a tag or an id [default: the one that was live before]
    #[arg(value_name = "VERSION")]
    to: Option<VersionRef>,

    #[command(flatten)]
    change: ChangeArgs,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let target = match args.to {
        Some(_) => Target::whole(&args.skill, &args.change.scope, ctx)?,
        None => Target::new(&args.skill, &args.change.scope, ctx)?,
    };
    let attempt = Attempt::begin(target, &args.change, ctx).await?;
    let Attempt {
        client,
        target,
        rollback_version_id,
        ..
    } = &attempt;
    let version = args
        .to
        .or(args.skill.version)
        .or(rollback_version_id.map(VersionRef::Id));
    let version = version.ok_or_else(|| {
        Failure::new(
            "no_earlier_version",
            format!("`{target}` has no earlier version to go back to"),
        )
        .hint(format!(
            "See its versions with `skillyard history {target}`"
        ))
    })?;
    let answer = client
        .rollback(&target.scope, &target.name, &attempt.choice(version))
        .await;
    let mut activation = attempt.explain(answer).await?;
    attempt.confirm(&mut activation.outcome).await?;

    ctx.printer.json(&activation);
    let what = format!("to {}", render::versioned(&activation.outcome));
    attempt
        .conclude(&activation.outcome, ("Rolled back", "roll back"), what)
        .await;
    if activation.outcome.changed && activation.outcome.state == State::Active {
        ctx.printer
            .hint("Installed copies follow at the next `skillyard update --all` or `sync`");
    }
    Ok(Exit::Success)
}
