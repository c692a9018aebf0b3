//! The agents that skills are installed for.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Error, Target};

/// Where one agent looks for skills: the folder `skills` in its `root`.
#[derive(Debug, PartialEq, Eq)]
pub struct Agent {
    pub name: &'static str,
    root: Root,
    skills: &'static str,
}

#[derive(Debug, PartialEq, Eq)]
enum Root {
    /// The folder that `variable` names, else `default` in the home folder.
    User {
        variable: &'static str,
        default: &'static str,
    },
    /// A folder in the working directory.
    Project(&'static str),
}

/// In the order of detection. The last is the default where none is detected.
pub static AGENTS: [Agent; 3] = [
    Agent {
        name: "claude",
        root: Root::User {
            variable: "CLAUDE_CONFIG_DIR",
            default: ".claude",
        },
        skills: "skills",
    },
    Agent {
        name: "claude-project",
        root: Root::Project(".claude"),
        skills: "skills",
    },
    Agent {
        name: "openai4s",
        root: Root::User {
            variable: "OPENAI4S_DATA_DIR",
            default: ".openai4s",
        },
        skills: "user-skills",
    },
];

impl Agent {
    pub fn named(name: &str) -> Option<&'static Self> {
        AGENTS.iter().find(|agent| agent.name == name)
    }

    /// The first agent that this user has set up.
    pub fn detect() -> &'static Self {
        let [.., fallback] = &AGENTS;
        let is_set_up = |agent: &&Self| {
            matches!(agent.root, Root::User { .. }) && agent.root().is_some_and(|dir| dir.is_dir())
        };
        AGENTS.iter().find(is_set_up).unwrap_or(fallback)
    }

    pub fn target(&self) -> Result<Target, Error> {
        self.target_in(Path::new("."))
    }

    /// As [`Self::target`], for the project in that folder.
    pub fn target_in(&self, project: &Path) -> Result<Target, Error> {
        let root = self.root().ok_or(Error::NoHome { agent: self.name })?;
        Target::new(&project.join(root).join(self.skills))
    }

    fn root(&self) -> Option<PathBuf> {
        match self.root {
            Root::User { variable, default } => match env::var_os(variable) {
                Some(dir) if !dir.is_empty() => Some(dir.into()),
                _ => Some(dirs::home_dir()?.join(default)),
            },
            Root::Project(dir) => Some(dir.into()),
        }
    }
}
