//! `skillyard targets`.

use serde::Serialize;
use serde_json::json;
use skillyard_installer::{AGENTS, Agent, Layout, Target};

use crate::{Exit, context::Context};

#[derive(Serialize)]
struct Row {
    name: &'static str,
    level: &'static str,
    layout: &'static str,
    /// None where there is no home folder, or a file is in the way.
    path: Option<String>,
    set_up: bool,
    in_use: bool,
}

impl Row {
    fn of(agent: &Agent) -> Self {
        let target = agent.target().ok();
        Self {
            name: agent.name,
            level: match agent.is_project_level() {
                true => "project",
                false => "user",
            },
            layout: match agent.layout() {
                Layout::Folders => "folders",
                Layout::Flat => "flat",
            },
            set_up: agent.is_set_up(),
            in_use: target.as_ref().is_some_and(Target::is_in_use),
            path: target.map(|target| target.dir().display().to_string()),
        }
    }

    fn cells(&self) -> [String; 3] {
        let states = [(self.set_up, "set up"), (self.in_use, "in use")];
        let states = states.into_iter().filter(|(holds, _)| *holds);
        let folder = self.path.clone().unwrap_or_else(|| "-".into());
        [
            self.name.to_owned(),
            Vec::from_iter(states.map(|(_, state)| state)).join(", "),
            folder,
        ]
    }
}

pub(crate) fn run(ctx: &Context) -> Exit {
    let (printer, default) = (&ctx.printer, Agent::detect().name);
    let rows: Vec<_> = AGENTS.iter().map(Row::of).collect();
    let detected: Vec<_> = Agent::detected().iter().map(|agent| agent.name).collect();
    printer.json(&json!({ "default": default, "detected": detected, "targets": rows }));
    printer.table(["TARGET", "STATE", "FOLDER"], rows.iter().map(Row::cells));
    if !detected.is_empty() {
        printer.note(format_args!("set up here: {}", detected.join(", ")));
    }
    printer.note(format_args!(
        "without `--target` or `--dir`, skills go to `{default}`"
    ));
    Exit::Success
}
