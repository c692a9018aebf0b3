//! What an agent sees: the one function that builds a caller's view, and what is read through it.

pub(crate) mod catalog;
mod excerpt;
pub(crate) mod imports;
mod listing;
mod names;
pub(crate) mod routes;
pub(crate) mod switches;

use std::borrow::Borrow;

pub(crate) use listing::{collection_key, listing, summary};
pub(crate) use names::{absent, named};
use skillyard_api::Viewpoint;
use skillyard_background as background;
use skillyard_catalog::View;
use skillyard_domain::{AgentId, Level, Names, ProjectId, Scope, ScopeId};
use skillyard_platform::{
    Authorized,
    rights::{Read, Right},
};

use crate::{Registry, error::Result};

/// Going through this many entries takes about as long as handing the work to another thread.
const MAX_INLINE_ENTRIES: usize = 2_000;

/// For work whose time may follow the view's size: with a large view it leaves the async worker.
pub(crate) async fn through<T: Send + 'static>(
    view: impl Borrow<View> + Send + 'static,
    work: impl FnOnce(&View) -> T + Send + 'static,
) -> Result<T> {
    if view.borrow().size() <= MAX_INLINE_ENTRIES {
        return Ok(work(view.borrow()));
    }
    Ok(background::run(move || work(view.borrow())).await?)
}

impl Registry {
    /// A token that is bound to an agent need not name it, and an agent or a scope brings its own
    /// project.
    pub(crate) async fn view(
        &self,
        proof: &Authorized<impl Right>,
        from: &Viewpoint,
    ) -> Result<View> {
        let read = |scope: &Scope| proof.also_in::<Read>(scope);
        let as_agent = |agent: &AgentId| read(&Scope::Agent(agent.clone()));
        let agent = match &from.agent {
            Some(named) => Some(as_agent(named)?),
            None => proof
                .actor
                .bounds
                .agent
                .as_ref()
                .and_then(|bound| as_agent(bound).ok()),
        };
        let agent = agent.as_ref().map(Authorized::scope);
        let named = from
            .project
            .clone()
            .map(|project| read(&Scope::Project(project)))
            .transpose()?;
        let alone = from.scope.as_ref().map(read).transpose()?;
        let (named, alone) = (
            named.as_ref().map(Authorized::scope),
            alone.as_ref().map(Authorized::scope),
        );
        let project = [alone, named, agent]
            .into_iter()
            .flatten()
            .find_map(ScopeId::project);

        let scopes = match alone {
            Some(scope) => vec![scope.name()],
            None => {
                let own = read(&Scope::Personal).ok().map(|_| Scope::Personal);
                let rest = [
                    agent.map(ScopeId::name),
                    project.cloned().map(Scope::Project),
                    own,
                ];
                [Scope::Builtin, Scope::Org]
                    .into_iter()
                    .chain(rest.into_iter().flatten())
                    .chain(mirrors(proof))
                    .collect()
            }
        };
        // An agent stays under the blocks of its own project, wherever it works.
        let projects = [agent.and_then(ScopeId::project), project];
        self.merge(proof, scopes, projects, from.names).await
    }

    /// The scopes, of those that the caller reads, that win over the proof's for a bare name.
    pub(crate) async fn view_above(&self, proof: &Authorized<impl Right>) -> Result<View> {
        let (mut scopes, own) = (vec![Scope::Builtin, Scope::Org], proof.scope().name());
        if own == Scope::Personal {
            let projects = proof
                .actor
                .user
                .roles
                .keys()
                .filter(|project| proof.actor.bounds.admits_project(project));
            scopes.extend(projects.cloned().map(Scope::Project));
        }
        scopes.extend(mirrors(proof));
        scopes.retain(|scope| *scope < own);
        self.merge(
            proof,
            scopes,
            [None, proof.scope().project()],
            Names::Shadow,
        )
        .await
    }

    async fn merge(
        &self,
        proof: &Authorized<impl Right>,
        scopes: Vec<Scope>,
        projects: [Option<&ProjectId>; 2],
        names: Names,
    ) -> Result<View> {
        let mut shelves = Vec::with_capacity(scopes.len());
        for scope in &scopes {
            shelves.push(self.shelf(&proof.also_in::<Read>(scope)?).await?);
        }
        let projects = projects.into_iter().flatten().cloned().map(Level::Project);
        let levels = [Level::Tenant]
            .into_iter()
            .chain(projects)
            .chain([Level::User(proof.user().clone())]);
        Ok(View::new(shelves).switched(proof.switches().await?.layers(levels), names))
    }
}

fn mirrors(proof: &Authorized<impl Right>) -> impl Iterator<Item = Scope> {
    proof.access().mirrors().cloned().map(Scope::Mirror)
}
