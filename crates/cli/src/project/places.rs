//! The folders and sources that a manifest names, held to what it may name.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
use skillyard_client::Address;
use skillyard_domain::Scope;
use skillyard_installer::{Agent, Owner, Target};
use skillyard_sources::Source;

use super::{Location, Project, invalid};
use crate::{
    context::{Context, parse_address},
    error::Failure,
    installing::failure,
    sources,
};

const FALLBACK_AGENT: &str = "claude-project";

pub(super) enum Supplier {
    Registry(Address, Option<Scope>),
    Other(Box<Source>),
}

impl Project {
    pub fn targets(&self) -> Result<BTreeSet<Target>> {
        let (location, manifest) = (&self.location, &self.manifest);
        let is_unsaid = manifest.targets.is_empty() && manifest.dirs.is_empty();
        let default = is_unsaid.then(|| location.default_agent());
        let agents = manifest.targets.iter().map(String::as_str).chain(default);
        let agents = agents.map(|name| location.target_of(name));
        let dirs = manifest.dirs.iter().map(|dir| {
            let target = Target::new(&location.root.join(dir)).map_err(failure)?;
            location.confine(target, dir)
        });
        agents.chain(dirs).collect()
    }

    pub(super) fn supplier(&self, ctx: &Context, source: Option<&str>) -> Result<Supplier> {
        let Some(text) = source else {
            let address = self.registry()?.map_or_else(|| ctx.address(), Ok)?;
            return Ok(Supplier::Registry(address, None));
        };
        let source = text
            .parse::<Source>()
            .map_err(|it| self.location.refuse(it))?;
        self.location.refuse_secret(&source)?;
        if let Some((url, scope)) = source.registry() {
            return Ok(Supplier::Registry(
                parse_address(url.as_str())?,
                scope.cloned(),
            ));
        }
        Ok(match sources::registry_client(ctx, &source)? {
            Some(client) => Supplier::Registry(client.address().clone(), None),
            None => Supplier::Other(Box::new(self.location.confine_source(&source)?)),
        })
    }

    pub fn registry(&self) -> Result<Option<Address>> {
        let address = self.manifest.registry.as_deref().map(str::parse::<Address>);
        Ok(address.transpose().map_err(|it| self.location.refuse(it))?)
    }
}

impl Location {
    pub fn default_agent(&self) -> &'static str {
        match (self.is_user, Agent::detect()) {
            (true, agent) => agent.name,
            (false, agent) => agent.project_level().map_or(FALLBACK_AGENT, |it| it.name),
        }
    }

    /// A project's manifest reaches only the agent's folder in that project.
    fn target_of(&self, name: &str) -> Result<Target> {
        let agent = Agent::named(name).ok_or_else(|| {
            let failure = self.refuse(format_args!("there is no agent `{name}`"));
            failure.hint("See the agents with `skillyard targets`")
        })?;
        if self.is_user {
            if agent.is_project_level() {
                let cause = format!("`{name}` is a project's folder, and this is no project");
                return Err(self.refuse(cause).into());
            }
            return Ok(agent.target().map_err(failure)?);
        }
        let own = Some(agent).filter(|it| it.is_project_level());
        let agent = own.or_else(|| agent.project_level()).ok_or_else(|| {
            let failure = self.refuse(format_args!("`{name}` has no folder in a project"));
            failure.hint(format!(
                "Name it for one run with `skillyard sync --target {name}`, or use `--user`"
            ))
        })?;
        self.confine(agent.target_in(&self.root).map_err(failure)?, name)
    }

    /// A target's path has no links left in it.
    fn confine(&self, target: Target, written: &str) -> Result<Target> {
        let cause = match target.dir().strip_prefix(&self.root) {
            _ if self.is_user => return Ok(target),
            Err(_) => "leads out of the project",
            Ok(inner) if inner.iter().any(|part| is_git(&part.to_string_lossy())) => {
                "leads into `.git`"
            }
            Ok(_) => return Ok(target),
        };
        Err(self.refuse(format_args!("`{written}` {cause}")).into())
    }

    /// Else a stranger's manifest could copy the user's own files to where an agent reads them.
    fn confine_source(&self, written: &Source) -> Result<Source> {
        let source = written.resolved_in(&self.root);
        let is_outside = |path: &Path| {
            let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            !real.starts_with(self.repository())
        };
        if self.is_user || !(source.is_file_url() || source.local_path().is_some_and(is_outside)) {
            return Ok(source);
        }
        let failure = self.refuse(format_args!(
            "the source `{written}` leads out of the project"
        ));
        let hint = "Copy it into the project, or take it for yourself with `skillyard install` or `add --user`";
        Err(failure.hint(hint).into())
    }

    /// The git repository around the manifest, else its folder. One that holds the home folder, as
    /// for a person's settings, is no project's.
    fn repository(&self) -> &Path {
        let home = dirs::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        let top = self.root.ancestors().find(|it| it.join(".git").exists());
        top.filter(|top| home.is_some_and(|home| !home.starts_with(top)))
            .unwrap_or(&self.root)
    }

    /// Inside the project it is relative, so that a project that was moved still owns its skills.
    pub(super) fn owner_in(&self, target: &Target) -> Owner {
        let inner = target.dir().strip_prefix(&self.root);
        Owner::Project(inner.map_or_else(|_| self.root.display().to_string(), with_slashes))
    }

    /// A folder of the command line, as the manifest spells it.
    pub fn spell_dir(&self, dir: &Path) -> Result<String> {
        let target = Target::new(dir).map_err(failure)?;
        Ok(match target.dir().strip_prefix(&self.root) {
            Ok(inner) if inner.as_os_str().is_empty() => ".".to_owned(),
            Ok(inner) => with_slashes(inner),
            Err(_) => target.dir().display().to_string(),
        })
    }

    /// A source of the command line, as the manifest spells it.
    pub fn spell_source(&self, source: &Source) -> Result<String> {
        self.refuse_secret(source)?;
        let source = source.resolved_in(&dunce::canonicalize(".")?);
        Ok(match self.is_user {
            true => source.to_string(),
            false => source.relative_to(&self.root).to_string(),
        })
    }

    fn refuse_secret(&self, source: &Source) -> Result<()> {
        if !source.holds_secret() {
            return Ok(());
        }
        let failure = self.refuse(format_args!("it may not hold the credential of {source}"));
        Err(failure
            .hint("Use git's credential helper, or `skillyard login URL` for a Skillyard")
            .into())
    }

    fn refuse(&self, cause: impl std::fmt::Display) -> Failure {
        invalid("invalid_manifest", &self.manifest_path(), cause)
    }
}

/// In any spelling that some file system takes for it.
fn is_git(name: &str) -> bool {
    let name = name.split(':').next().unwrap_or(name);
    let name = name.trim_end_matches(['.', ' ']);
    name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case("git~1")
}

fn with_slashes(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}
