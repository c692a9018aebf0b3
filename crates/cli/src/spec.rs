//! Naming skills and scopes on the command line.

use anyhow::Result;
use skillyard_api::Viewpoint;
pub(crate) use skillyard_domain::SkillSpec;
use skillyard_domain::{AgentId, Names, ProjectId, Scope};

use crate::context::Context;

/// `--scope`, `--project` and `--agent`, to be flattened into a command's arguments.
#[derive(Debug, Clone, clap::Args)]
pub(crate) struct ScopeArgs {
    /// Use this scope alone: personal, project:ID, agent:ID, mirror:ID, org or builtin
    #[arg(long, value_name = "SCOPE")]
    pub scope: Option<Scope>,

    /// Work in this project: read its view, and change its skills
    #[arg(long, value_name = "ID", conflicts_with = "scope")]
    pub project: Option<ProjectId>,

    /// Work as this agent: read its view, and change its own skills
    #[arg(long, value_name = "ID", conflicts_with = "scope")]
    pub agent: Option<AgentId>,
}

impl ScopeArgs {
    /// The scope to change: `--scope`, else `--agent`'s, else `--project`'s, else the default one.
    pub(crate) fn write_scope(&self, ctx: &Context) -> Result<Scope> {
        let named = self
            .scope
            .clone()
            .or_else(|| self.agent.clone().map(Scope::Agent))
            .or_else(|| self.project.clone().map(Scope::Project));
        named.map_or_else(|| ctx.default_scope(), Ok)
    }

    /// Where a read stands: as the flags say, else in the default scope's project or as its agent.
    pub(crate) fn viewpoint(&self, ctx: &Context) -> Result<Viewpoint> {
        let (mut project, mut agent) = (self.project.clone(), None);
        match self.write_scope(ctx)? {
            Scope::Project(own) => project = Some(own),
            Scope::Agent(own) => agent = Some(own),
            _ => {}
        }
        Ok(Viewpoint {
            project,
            agent,
            scope: self.scope.clone(),
            names: Names::Shadow,
        })
    }
}

/// As [`ScopeArgs`], for the commands that show what an agent sees.
#[derive(Debug, Clone, clap::Args)]
pub(crate) struct ViewArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,

    /// What a bare name in several scopes means: the first (`shadow`), or nothing (`qualify`)
    #[arg(long, value_name = "MODE", default_value_t)]
    pub names: Names,
}

impl ViewArgs {
    pub(crate) fn viewpoint(&self, ctx: &Context) -> Result<Viewpoint> {
        Ok(Viewpoint {
            names: self.names,
            ..self.scope.viewpoint(ctx)?
        })
    }
}

/// Parses an argument that may hold a password, which clap's own errors would repeat.
#[derive(Clone)]
pub(crate) struct Discreet<T, E>(pub fn(&str) -> Result<T, E>);

impl<T, E> clap::builder::TypedValueParser for Discreet<T, E>
where
    T: Clone + Send + Sync + 'static,
    E: Clone + std::fmt::Display + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        _: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<T, clap::Error> {
        let kind = clap::error::ErrorKind::ValueValidation;
        self.0(&value.to_string_lossy()).map_err(|cause| command.clone().error(kind, cause))
    }
}
