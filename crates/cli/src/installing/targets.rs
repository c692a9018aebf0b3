//! Naming targets on the command line.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use skillyard_installer::{AGENTS, Agent, Target};

use super::failure;
use crate::printer::Printer;

/// `--target` and `--dir`, to be flattened into a command's arguments.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct TargetArgs {
    /// This agent's folder; may repeat. `skillyard targets` lists the agents
    #[arg(long = "target", value_name = "AGENT", value_parser = agent_parser(), hide_possible_values = true)]
    pub agents: Vec<&'static Agent>,

    /// This folder; may repeat
    #[arg(long = "dir", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub dirs: Vec<PathBuf>,
}

pub(crate) fn agent_parser() -> impl clap::builder::TypedValueParser<Value = &'static Agent> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name))
        .try_map(|name| Agent::named(&name).ok_or("no such agent"))
}

impl TargetArgs {
    pub fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.dirs.is_empty()
    }

    /// Those named, else that of the agent which is set up.
    pub fn or_detected(&self) -> Result<BTreeSet<Target>> {
        let detected = self.is_empty().then(Agent::detect);
        let agents = self.agents.iter().copied().chain(detected);
        let dirs = self.dirs.iter().map(|dir| Target::new(dir));
        let targets = agents.map(Agent::target).chain(dirs);
        Ok(targets.collect::<Result<_, _>>().map_err(failure)?)
    }

    /// Those named, else every agent's that something was installed into.
    pub fn or_in_use(&self) -> Result<BTreeSet<Target>> {
        let known = self.is_empty().then(Agent::present).into_iter().flatten();
        let known = known.map(|(_, target)| target);
        let in_use: BTreeSet<_> = known.filter(Target::is_in_use).collect();
        if in_use.is_empty() {
            return self.or_detected();
        }
        Ok(in_use)
    }

    /// Says where a command is about to write.
    pub fn announce(printer: &Printer, targets: &BTreeSet<Target>) {
        for target in targets {
            printer.status("Target", target.dir().display());
        }
    }
}
