//! `skillyard sync`

use std::time::Duration;

use anyhow::Result;
use tokio::time::timeout;

use crate::{
    Exit,
    context::Context,
    error::Failure,
    installing::{Manner, TargetArgs},
    project::{Mode, Syncer, Which, watch},
};

/// What was downloaded by then stays in the cache, so the next start goes on from there.
const HOOK_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Install exactly what skillyard.lock says, and fail if it does not answer the manifest
    #[arg(long)]
    frozen: bool,

    /// As `--frozen`, from the content cache alone
    #[arg(long)]
    offline: bool,

    /// Keep running, and sync whenever the registry or the manifest changes
    #[arg(long, conflicts_with_all = ["dry_run", "force"])]
    watch: bool,

    /// For an agent's start-up: print nothing, give up after two seconds, and exit with 0
    #[arg(long, conflicts_with_all = ["watch", "dry_run", "force"])]
    hook: bool,

    #[command(flatten)]
    which: Which,

    #[command(flatten)]
    targets: TargetArgs,

    #[command(flatten)]
    manner: Manner,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let syncer = Syncer {
        ctx,
        mode: match (args.offline, args.frozen) {
            (true, _) => Mode::Offline,
            (false, true) => Mode::Frozen,
            (false, false) => Mode::Live,
        },
        manner: args.manner,
        targets: args.targets,
    };
    if args.watch {
        match watch(&syncer, args.which).await? {}
    }
    let once = async {
        let location = args.which.existing()?;
        let _held = location.hold().await?;
        let project = location.load()?;
        if !args.hook {
            syncer.announce(&project)?;
        }
        syncer.sync(&project).await
    };
    if !args.hook {
        return Ok(once.await?.print(&ctx.printer));
    }
    // What a hook writes on standard output reaches the model.
    let trouble = match timeout(HOOK_PATIENCE, once).await {
        Ok(Ok(synced)) if synced.is_complete() => return Ok(Exit::Success),
        Ok(Ok(_)) => "some were left as they were; `skillyard sync` says why".to_owned(),
        Ok(Err(error)) => Failure::of(&error).error,
        Err(_) => "it took too long".to_owned(),
    };
    (ctx.printer).warn(format_args!("the skills may be out of date: {trouble}"));
    Ok(Exit::Success)
}
