//! `skillyard mcp`. Standard output belongs to the protocol.

mod enable;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use rmcp::{ServiceExt, service::ServerInitializeError, transport::stdio};

use skillyard_mcp::{Effect, Server, Session, Tool};

use crate::{Exit, context::Context, machine::Machine, script, spec::ViewArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    view: ViewArgs,

    /// Let `enable_skill` install into this folder too; may repeat
    #[arg(long = "allow-dir", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    dirs: Vec<PathBuf>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let session = Session::new(ctx.client()?, args.view.viewpoint(ctx)?).judging(Machine::judge);
    let folders = Arc::new(enable::Folders::new(&args.dirs)?);
    let tools = vec![
        Tool::new(
            "enable_skill",
            Effect::Adds,
            move |session, asked| enable::enable(session, Arc::clone(&folders), asked),
            "Install a skill's live version into a skills folder on this machine. It never overwrites what it did not write.",
        ),
        script::tool(),
    ];
    let serving = async {
        match Server::new(session, tools).serve(stdio()).await {
            Ok(running) => _ = running.waiting().await?,
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(Exit::Success)
    };
    // Returning drops the calls in progress, which ends their scripts.
    #[cfg(unix)]
    let mut terminated = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminated = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        exit = serving => exit,
        _ = terminated.recv() => Ok(Exit::Success),
        _ = tokio::signal::ctrl_c() => Ok(Exit::Success),
    }
}
