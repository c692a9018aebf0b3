//! Naming targets on the command line.

use std::{collections::BTreeSet, ffi::OsStr, path::PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValue, TypedValueParser};
use skillyard_installer::{AGENTS, Agent, Target};

use super::failure;
use crate::printer::Printer;

const MIN_LIKENESS: f64 = 0.85;

/// `--target` and `--dir`, to be flattened into a command's arguments.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct TargetArgs {
    /// This agent's folder; may repeat. `skillyard targets` lists the agents
    #[arg(long = "target", value_name = "AGENT", value_parser = AgentParser, hide_possible_values = true)]
    pub agents: Vec<&'static Agent>,

    /// This folder; may repeat
    #[arg(long = "dir", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub dirs: Vec<PathBuf>,
}

/// Shells complete the agents' names, but they are too many for a message to list.
#[derive(Clone)]
pub(crate) struct AgentParser;

impl TypedValueParser for AgentParser {
    type Value = &'static Agent;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let find = |name: &str| {
            Agent::named(name).ok_or_else(|| {
                let scored = AGENTS
                    .iter()
                    .map(|it| (strsim::jaro_winkler(name, it.name), it));
                let near = scored
                    .filter(|it| it.0 > MIN_LIKENESS)
                    .max_by(|a, b| a.0.total_cmp(&b.0));
                let guess = near.map(|(_, agent)| format!("Did you mean `{}`? ", agent.name));
                let guess = guess.unwrap_or_default();
                format!("no such agent\n\nhint: {guess}`skillyard targets` lists them")
            })
        };
        find.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(AGENTS.iter().map(|agent| agent.name.into())))
    }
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
