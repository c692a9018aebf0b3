//! `skillyard policy`

use anyhow::Result;
use skillyard_api::SetRules;

use crate::{Exit, context::Context};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Whether new code needs an administrator other than its author
    #[arg(long, value_name = "on|off")]
    second_reviewer: Option<Switch>,

    /// Whether an agent's change to a live skill must keep every score, and cost less context
    #[arg(long, value_name = "on|off")]
    ratchet: Option<Switch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let client = ctx.client()?;
    let is_on = |switch| switch == Switch::On;
    let changes = SetRules {
        second_reviewer: args.second_reviewer.map(is_on),
        ratchet: args.ratchet.map(is_on),
    };
    let rules = if changes == SetRules::default() {
        client.rules().await?
    } else {
        client.set_rules(changes).await?
    };
    ctx.printer.json(&rules);
    ctx.printer.line(if rules.second_reviewer {
        "Second reviewer: on; new code needs an administrator other than its author"
    } else {
        "Second reviewer: off; an administrator's own code goes live at once"
    });
    ctx.printer.line(if rules.ratchet {
        "Ratchet: on; an agent's change to a live skill must keep every score, and cost less context"
    } else {
        "Ratchet: off; scores and costs are shown, and decide nothing"
    });
    Ok(Exit::Success)
}
