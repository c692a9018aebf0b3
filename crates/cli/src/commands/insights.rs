use anyhow::Result;

use crate::{Exit, context::Context};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_: Args, _: &Context) -> Result<Exit> {
    Ok(Exit::Usage)
}
