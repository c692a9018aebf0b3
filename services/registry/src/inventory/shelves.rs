//! What is live in each of the scopes that a request comes across.

use std::collections::HashMap;

use skillyard_catalog::Shelf;
use skillyard_domain::ScopeId;
use skillyard_platform::{
    Authorized,
    rights::{Read, SignedIn},
};

use crate::{Registry, error::Result};

pub(super) struct Shelves<'a> {
    registry: &'a Registry,
    proof: &'a Authorized<SignedIn>,
    known: HashMap<ScopeId, Option<Shelf>>,
}

impl<'a> Shelves<'a> {
    pub fn new(registry: &'a Registry, proof: &'a Authorized<SignedIn>) -> Self {
        Self {
            registry,
            proof,
            known: HashMap::new(),
        }
    }

    /// None if the caller may not read that scope.
    pub async fn get(&mut self, scope: &ScopeId) -> Result<Option<&Shelf>> {
        if !self.known.contains_key(scope) {
            let shelf = match self.proof.also::<Read>(scope.clone()) {
                Ok(proof) => Some(self.registry.shelf(&proof).await?.1),
                Err(_) => None,
            };
            self.known.insert(scope.clone(), shelf);
        }
        Ok(self.known.get(scope).and_then(Option::as_ref))
    }
}
