//! The agents that skills are installed for. The facts are in `agents.tsv`.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::{Error, Layout, Target};

const TABLE: &str = include_str!("agents.tsv");
const NONE: &str = "-";
const ABOVE_USER_FOLDER: &str = "..";
const PROJECT_SUFFIX: &str = "-project";
/// The target where no agent is detected.
const FALLBACK: &str = "openai4s";

/// One agent at one level: `codex` is the user's folder, and `codex-project` a project's.
#[derive(Debug, PartialEq, Eq)]
pub struct Agent {
    pub name: &'static str,
    is_project_level: bool,
    row: Row,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Row {
    agent: &'static str,
    project: &'static str,
    user: &'static str,
    sign: &'static str,
    layout: Layout,
}

/// In the order of detection, each followed by its project form.
pub static AGENTS: LazyLock<Vec<Agent>> =
    LazyLock::new(|| rows().filter_map(Row::parse).flat_map(Row::forms).collect());

fn rows() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter(|line| !line.starts_with('#'))
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split('\t');
        Some(Self {
            agent: cells.next()?,
            project: cells.next()?,
            user: cells.next()?,
            sign: cells.next()?,
            layout: match cells.next()? {
                "folders" => Layout::Folders,
                "flat" => Layout::Flat,
                _ => return None,
            },
        })
    }

    fn forms(self) -> impl Iterator<Item = Agent> {
        let form = |name, is_project_level| Agent {
            name,
            is_project_level,
            row: self,
        };
        let in_project = (self.project != NONE)
            .then(|| form([self.agent, PROJECT_SUFFIX].concat().leak(), true));
        [form(self.agent, self.user == NONE)]
            .into_iter()
            .chain(in_project)
    }

    fn user_folder(&self) -> Option<PathBuf> {
        choose(self.user, has_parent)
    }
}

impl Agent {
    pub fn named(name: &str) -> Option<&'static Self> {
        AGENTS.iter().find(|agent| agent.name == name)
    }

    /// The first agent that this user has set up, else `openai4s`.
    pub fn detect() -> &'static Self {
        let found = Self::set_up().next().or_else(|| Self::named(FALLBACK));
        found.unwrap_or(&AGENTS[0])
    }

    /// The agents that this user has set up, at user level. Of those that share a folder, the first.
    pub fn detected() -> Vec<&'static Self> {
        let mut seen = BTreeSet::new();
        let is_new = |agent: &&Self| agent.target().is_ok_and(|target| seen.insert(target));
        Self::set_up().filter(is_new).collect()
    }

    /// The agents' folders that exist, here and in the home folder.
    pub fn present() -> impl Iterator<Item = (&'static Self, Target)> {
        // Resolving a path costs far more than seeing that it is absent, as nearly all are.
        let exists = |agent: &&Self| agent.folder().is_some_and(|folder| folder.is_dir());
        (AGENTS.iter().filter(exists)).filter_map(|agent| Some((agent, agent.target().ok()?)))
    }

    /// Whether the agent's own folder exists. A shared one, such as `~/.agents`, proves nothing.
    pub fn is_set_up(&self) -> bool {
        match self.row.sign {
            ABOVE_USER_FOLDER => self.row.user_folder().is_some_and(|it| has_parent(&it)),
            sign => choose(sign, Path::is_dir).is_some_and(|it| it.is_dir()),
        }
    }

    pub fn is_project_level(&self) -> bool {
        self.is_project_level
    }

    pub fn layout(&self) -> Layout {
        self.row.layout
    }

    /// The same agent's project form, if it reads skills from a project.
    pub fn project_level(&self) -> Option<&'static Self> {
        (AGENTS.iter()).find(|other| other.is_project_level && other.row.agent == self.row.agent)
    }

    pub fn target(&self) -> Result<Target, Error> {
        self.target_in(Path::new("."))
    }

    /// As [`Self::target`], for the project in that folder.
    pub fn target_in(&self, project: &Path) -> Result<Target, Error> {
        let folder = self.folder().ok_or(Error::NoHome { agent: self.name })?;
        Ok(Target::new(&project.join(folder))?.with_layout(self.row.layout))
    }

    fn set_up() -> impl Iterator<Item = &'static Self> {
        (AGENTS.iter()).filter(|agent| !agent.is_project_level && agent.is_set_up())
    }

    fn folder(&self) -> Option<PathBuf> {
        match self.is_project_level {
            true => Some(self.row.project.into()),
            false => self.row.user_folder(),
        }
    }
}

/// The path that a cell of the table stands for on this machine.
fn choose(cell: &str, is_in_use: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut first = None;
    for written in cell.split(' ').filter(|written| *written != NONE) {
        let Some(path) = expand(written) else {
            continue;
        };
        if written.starts_with('$') || is_in_use(&path) {
            return Some(path);
        }
        first.get_or_insert(path);
    }
    first
}

/// None if it starts with a variable that is unset or empty.
fn expand(written: &str) -> Option<PathBuf> {
    let mut parts = written.split('/');
    let first = parts.next()?;
    let start = match first.strip_prefix('$') {
        Some(variable) => PathBuf::from(env::var_os(variable).filter(|it| !it.is_empty())?),
        None => first.into(),
    };
    // A variable that no shell has expanded, as in a service's file, may hold a `~` too.
    let mut path = match start.strip_prefix("~") {
        Ok(rest) => dirs::home_dir()?.join(rest),
        Err(_) => start,
    };
    path.extend(parts);
    Some(path)
}

fn has_parent(path: &Path) -> bool {
    path.parent().is_some_and(Path::is_dir)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_every_name_is_taken_once() {
        for line in rows() {
            assert!(Row::parse(line).is_some(), "{line}");
        }
        let names: BTreeSet<_> = AGENTS.iter().map(|agent| agent.name).collect();
        assert_eq!(names.len(), AGENTS.len());
        assert!(names.contains(FALLBACK));
    }

    #[test]
    fn a_project_form_is_found_from_either_level() {
        let form = |name| Some(Agent::named(name)?.project_level()?.name);
        assert_eq!(form("codex"), Some("codex-project"));
        assert_eq!(form("codex-project"), Some("codex-project"));
        assert_eq!(form("opendatasci"), Some("opendatasci"));
        assert_eq!(form("openai4s"), None);
    }
}
