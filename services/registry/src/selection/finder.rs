//! From a name that a client wants to a version that it may install.

use std::{collections::HashMap, rc::Rc};

use skillyard_api::{BundleRequest, Viewpoint, Wanted};
use skillyard_catalog::View;
use skillyard_domain::{Names, QualifiedName, Scope};
use skillyard_platform::{
    Authorized,
    rights::{Read, SignedIn},
};

use crate::{
    Registry,
    error::{Error, Result},
    lookup::Located,
    recall::refusal,
    view::absent,
};

/// A suggestion compares up to thousands of names, so only the first missing names get one.
const SUGGESTED_NAMES: usize = 8;

pub(super) struct Finder<'a> {
    registry: &'a Registry,
    proof: &'a Authorized<SignedIn>,
    request: &'a BundleRequest,
    views: HashMap<Viewpoint, Rc<View>>,
    missed: usize,
}

impl<'a> Finder<'a> {
    pub fn new(
        registry: &'a Registry,
        proof: &'a Authorized<SignedIn>,
        request: &'a BundleRequest,
    ) -> Self {
        Self {
            registry,
            proof,
            request,
            views: HashMap::new(),
            missed: 0,
        }
    }

    /// Of that scope alone, else the request's own.
    pub async fn view(&mut self, scope: Option<&Scope>) -> Result<Rc<View>> {
        let scope = scope.or(self.request.scope.as_ref()).cloned();
        self.view_from(Viewpoint {
            scope,
            ..self.viewpoint()
        })
        .await
    }

    pub async fn find(&mut self, wanted: &Wanted) -> Result<Located> {
        if let Some(dependent) = &self.request.needed_in {
            return self.find_for(dependent, wanted).await;
        }
        let view = self.view(wanted.scope.as_ref()).await?;
        self.find_in(&view, wanted).await
    }

    /// A bare name means the dependent's neighbour, else what the view around the dependent has.
    pub async fn find_for(&mut self, dependent: &Scope, wanted: &Wanted) -> Result<Located> {
        let own = self.view(wanted.scope.as_ref().or(Some(dependent))).await?;
        let key = wanted.name.key();
        if wanted.scope.is_some() || own.first(&key).is_some() || own.vacancy(&key).is_some() {
            return self.find_in(&own, wanted).await;
        }
        let mut around = self.viewpoint();
        match dependent {
            Scope::Project(project) => around.project = Some(project.clone()),
            Scope::Agent(agent) => around.agent = Some(agent.clone()),
            _ => {}
        }
        let view = self.view_from(around).await?;
        self.find_in(&view, wanted).await
    }

    fn viewpoint(&self) -> Viewpoint {
        Viewpoint {
            project: self.request.project.clone(),
            agent: self.request.agent.clone(),
            scope: None,
            names: Names::Shadow,
        }
    }

    async fn view_from(&mut self, from: Viewpoint) -> Result<Rc<View>> {
        if let Some(view) = self.views.get(&from) {
            return Ok(Rc::clone(view));
        }
        let view = Rc::new(self.registry.view(self.proof, &from).await?);
        self.views.insert(from, Rc::clone(&view));
        Ok(view)
    }

    async fn find_in(&mut self, view: &View, wanted: &Wanted) -> Result<Located> {
        let (name, key) = (&wanted.name, wanted.name.key());
        let (scopes, version): (Vec<_>, _) = match (view.first(&key), &wanted.version) {
            (Some(live), None) => return Ok(live.into()),
            (None, None) => {
                if let Some((scope, vacancy)) = view.vacancy(&key) {
                    let proof = self.proof.also_in::<Read>(scope)?;
                    if let Some(recall) =
                        proof.recalls().await?.get(proof.scope(), vacancy.recalled)
                    {
                        return Err(refusal(name, recall));
                    }
                }
                return Err(self.absent(view, wanted));
            }
            (Some(live), Some(version)) => (vec![live.scope], version),
            // A version outlives a delete, and a draft may be all that a name has. What is live
            // and not in the view is switched off, in every version.
            (None, Some(version)) => {
                let vacant = view.vacancy(&key).map(|(scope, _)| scope);
                let unused = view.shelves().iter().filter(|(scope, shelf)| {
                    shelf.get(&key).is_none()
                        && view.switch_off(scope, &key, None).is_none()
                        && vacant.is_none_or(|vacant| scope <= vacant)
                });
                (unused.map(|(scope, _)| scope).collect(), version)
            }
        };
        let mut found = None;
        for scope in scopes {
            let proof = self.proof.also_in::<Read>(scope)?;
            let located = self.registry.locate(&proof, name, Some(version)).await;
            if !matches!(found.insert(located), Err(Error::NoVersion { .. })) {
                break;
            }
        }
        let skill = found.unwrap_or_else(|| Err(self.absent(view, wanted)))?;
        let takes_drafts = self.request.allow_draft && !self.proof.actor.is_agent();
        if skill.is_draft && !takes_drafts {
            return Err(Error::NeverActive {
                name: name.clone(),
                version: version.clone(),
            });
        }
        Ok(skill)
    }

    fn absent(&mut self, view: &View, wanted: &Wanted) -> Error {
        let name = QualifiedName {
            scope: wanted.scope.clone(),
            name: wanted.name.clone(),
        };
        self.missed += 1;
        if self.missed <= SUGGESTED_NAMES {
            return absent(view, &name);
        }
        let near = Vec::new();
        Error::NotInView { name, near }
    }
}
