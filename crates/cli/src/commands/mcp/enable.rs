//! `enable_skill`: an install, into the folders that the model may choose from.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::json;
use skillyard_api::{BundleRequest, Wanted};
use skillyard_installer::{Agent, Owner, Target};
use skillyard_mcp::{Error, Result, Session};

use crate::{
    installing::{Described, Installing, Manner},
    printer::Printer,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Enable {
    name: String,
    /// An agent, such as `claude`, `claude-project` or `codex`. By default, the agent that is set up.
    target: Option<String>,
    /// In place of `target`: a folder called `skills`, under the working directory.
    dir: Option<PathBuf>,
}

/// Where the model may choose to install.
pub(super) struct Folders {
    /// By the person.
    named: Vec<Target>,
    /// None in `/`, where some clients start their servers.
    working: Option<Target>,
}

impl Folders {
    pub(super) fn new(named: &[PathBuf]) -> Result<Self, skillyard_installer::Error> {
        Ok(Self {
            named: named
                .iter()
                .map(|dir| Target::new(dir))
                .collect::<Result<_, _>>()?,
            working: Some(Target::new(Path::new("."))?)
                .filter(|here| here.dir().parent().is_some()),
        })
    }

    fn choose(&self, asked: &Enable) -> Result<Target> {
        let agent = match (&asked.target, &asked.dir) {
            (None, None) => Agent::detect(),
            (Some(name), None) => Agent::named(name).ok_or_else(|| {
                let known = Agent::detected().into_iter().map(|agent| agent.name);
                let known = Vec::from_iter(known.chain(["claude-project"])).join(", ");
                Error::refused(format_args!("no agent has that name; try one of: {known}"))
            })?,
            (None, Some(dir)) => return self.admit(dir),
            (Some(_), Some(_)) => return Err(Error::refused("give `target` or `dir`, not both")),
        };
        agent.target().map_err(Error::refused)
    }

    fn admit(&self, dir: &Path) -> Result<Target> {
        let target = Target::new(dir).map_err(Error::refused)?;
        // Elsewhere, files that are inert in a skill may be run: `workflows` in `.github`, say.
        let working = self
            .working
            .iter()
            .filter(|_| target.dir().ends_with("skills"));
        let mut inside = self
            .named
            .iter()
            .chain(working)
            .filter_map(|root| target.dir().strip_prefix(root.dir()).ok());
        // A skill named `hooks` would be run by git.
        let is_git = |part: &std::ffi::OsStr| part.eq_ignore_ascii_case(".git");
        if inside.any(|rest| !rest.iter().any(is_git)) {
            return Ok(target);
        }
        Err(Error::refused(format_args!(
            "`{}` is not a folder called `skills` under the working directory and outside `.git`; a person can allow it with `skillyard mcp --allow-dir`",
            dir.display()
        )))
    }
}

pub(super) async fn enable(
    session: Session,
    folders: Arc<Folders>,
    asked: Enable,
) -> Result<String> {
    let target = folders.choose(&asked)?;
    let skill = session
        .skill(&asked.name.parse().map_err(Error::refused)?)
        .await?
        .summary;
    let (client, from) = (session.client(), session.viewpoint().clone());
    let name = skill.name;
    let request = BundleRequest {
        project: from.project,
        agent: from.agent,
        skills: vec![Wanted {
            name: name.clone(),
            alias: None,
            scope: Some(skill.scope),
            version: None,
        }],
        ..BundleRequest::default()
    };
    let install = async {
        // Standard output is the protocol's.
        let silent = Printer::new(false, true);
        let mut installing = Installing::open(&silent, [target].into(), Manner::default()).await?;
        installing
            .take_from_registry(client, request, Some(Owner::User))
            .await?;
        installing.finish(&silent)
    };
    let report = install.await.map_err(Error::refused)?;
    let asked_for = report.placed.iter().find(|it| it.item.name == name);
    match report.stopped.first() {
        Some(stopped) => Err(Error::refused(&stopped.reason)),
        None => Ok(json!(asked_for.map(Described::of)).to_string()),
    }
}
