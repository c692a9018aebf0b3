//! What a scope is called as a git repository, and as a plugin of the agents that clone it.

use std::{fmt, str::FromStr};

use skillyard_domain::Scope;
use skillyard_skill::Digest;

/// With the marketplace's prefix, this stays within the 64 characters that clients allow.
const MAX_PLUGIN_CHARS: usize = 54;
const SUFFIX_CHARS: usize = 8;

/// The last segment of a clone URL, such as `project-lab.git`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitRepository(pub Scope);

#[derive(Debug, thiserror::Error)]
#[error(
    "a repository is org.git, personal.git, builtin.git, project-ID.git, agent-ID.git or mirror-ID.git"
)]
pub struct NotARepository;

impl GitRepository {
    /// Words of letters and digits, joined by `-`. An id that must change to fit gets a hash, so
    /// that two scopes don't share a name.
    pub fn plugin(&self) -> String {
        let stem = self.stem();
        // Claude Code refuses a name that has this word beside its own or its maker's.
        let is_reserved = ["claude", "anthropic"].iter().any(|it| stem.contains(it));
        let allowed = stem.replace("official", if is_reserved { "x" } else { "official" });
        let words = allowed.split(['-', '_', '.']).filter(|it| !it.is_empty());
        let mut name = words.collect::<Vec<_>>().join("-");
        if name == stem && name.len() <= MAX_PLUGIN_CHARS {
            return name;
        }
        name.truncate(MAX_PLUGIN_CHARS - SUFFIX_CHARS - 1);
        let hash = Digest::of(stem.as_bytes()).to_string();
        format!("{}-{hash:.SUFFIX_CHARS$}", name.trim_end_matches('-'))
    }

    /// Also the name of the Gemini CLI extension.
    pub fn marketplace(&self) -> String {
        format!("skillyard-{}", self.plugin())
    }

    /// Each client, what to know about it, and the commands that add the repository to it.
    /// `url` is quoted for a shell.
    pub fn clients(&self, url: &str) -> [(&'static str, &'static str, Vec<String>); 4] {
        let plugin = format!("{}@{}", self.plugin(), self.marketplace());
        let claude = "DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 claude plugin";
        let codex = "codex -c analytics.enabled=false plugin";
        let gemini = "GEMINI_TELEMETRY_ENABLED=false gemini";
        [
            (
                "Claude Code",
                "every skill, as one plugin",
                vec![
                    format!("{claude} marketplace add {url}"),
                    format!("{claude} install {plugin}"),
                ],
            ),
            (
                "Codex",
                "every skill, as one plugin",
                vec![
                    format!("{codex} marketplace add {url}"),
                    format!("{codex} add {plugin}"),
                ],
            ),
            (
                "Gemini CLI",
                "it ignores helpers, so put a token in ~/.netrc; also set privacy.usageStatisticsEnabled to false",
                vec![format!("{gemini} extensions install {url}")],
            ),
            (
                "skills",
                "pick skills and agents",
                vec![format!("DO_NOT_TRACK=1 npx skills add {url}")],
            ),
        ]
    }

    fn stem(&self) -> String {
        self.0.to_string().replace(':', "-")
    }
}

impl FromStr for GitRepository {
    type Err = NotARepository;

    fn from_str(text: &str) -> Result<Self, NotARepository> {
        let stem = text.strip_suffix(".git").filter(|stem| !stem.contains(':'));
        let scope = stem.and_then(|stem| stem.replacen('-', ":", 1).parse().ok());
        scope.map(Self).ok_or(NotARepository)
    }
}

impl fmt::Display for GitRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.git", self.stem())
    }
}
