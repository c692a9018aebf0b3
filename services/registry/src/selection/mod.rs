//! Which versions an install asks for.

mod deltas;
mod dependencies;
mod finder;

use std::collections::{BTreeMap, HashSet, btree_map::Entry};

pub(crate) use deltas::deltas;
use finder::Finder;
use serde::Serialize;
use skillyard_api::{BundleRequest, Refused};
use skillyard_background::Pace;
use skillyard_domain::{ItemName, VersionRef};
use skillyard_platform::{ApiError, Authorized, rights::SignedIn};
use skillyard_skill::{GUIDE, SkillName};

use crate::{
    Registry,
    error::{Error, Result},
    lookup::Located,
    view::collection_key,
};

pub(crate) struct Chosen {
    pub skill: Located,
    pub alias: Option<SkillName>,
    pub pin: Option<VersionRef>,
    pub depends: Vec<String>,
}

impl Chosen {
    /// All that a client learns of it, with the version's id for its files.
    pub fn essence(&self) -> impl Serialize {
        let Self {
            skill,
            alias,
            pin,
            depends,
        } = self;
        let (place, live) = ((&skill.scope, &skill.collection), &skill.live);
        let version = (live.content.id, live.number, live.generation);
        (&live.name, place, version, alias, pin, depends)
    }
}

impl From<Located> for Chosen {
    fn from(skill: Located) -> Self {
        Self {
            skill,
            alias: None,
            pin: None,
            depends: Vec::new(),
        }
    }
}

struct Selection<'a> {
    finder: Finder<'a>,
    request: &'a BundleRequest,
    /// By the key of the name that each is installed under.
    chosen: BTreeMap<String, Chosen>,
    /// The keys that the request names, found or not.
    named: HashSet<String>,
    refused: Vec<Refused>,
}

impl Registry {
    /// One version for each name, in the order of their keys, and what cannot be had.
    pub(crate) async fn choose(
        &self,
        proof: &Authorized<SignedIn>,
        request: &BundleRequest,
    ) -> Result<(Vec<Chosen>, Vec<Refused>)> {
        let mut selection = Selection {
            finder: Finder::new(self, proof, request),
            request,
            chosen: BTreeMap::new(),
            named: HashSet::new(),
            refused: Vec::new(),
        };
        // First, so that a viewpoint which does not exist fails the whole request.
        selection.finder.view(None).await?;
        selection.add_named().await;
        selection.add_from_view().await?;
        selection.add_scopes().await?;
        if !request.without_dependencies {
            selection.add_dependencies().await;
        }
        if request.with_guides {
            selection.add_guides().await?;
        }
        Ok((selection.chosen.into_values().collect(), selection.refused))
    }
}

impl Selection<'_> {
    async fn add_named(&mut self) {
        for wanted in &self.request.skills {
            let key = wanted.local_key();
            self.named.insert(key.clone());
            let error = match (self.finder.find(wanted).await, self.chosen.entry(key)) {
                (Err(error), _) => error,
                (Ok(skill), Entry::Vacant(free)) => {
                    free.insert(Chosen {
                        alias: wanted.alias.clone(),
                        pin: wanted.version.clone(),
                        ..skill.into()
                    });
                    continue;
                }
                (Ok(skill), Entry::Occupied(taken)) => {
                    if taken.get().skill.content().id == skill.content().id {
                        continue;
                    }
                    let name = taken.key();
                    let cause = format!("`{name}` is asked for twice, in different versions");
                    ApiError::bad_request(cause).into()
                }
            };
            self.refuse(&wanted.name, error);
        }
    }

    async fn add_from_view(&mut self) -> Result<()> {
        let (request, view) = (self.request, self.finder.view(None).await?);
        let mut collections = HashSet::new();
        for id in &request.collections {
            match collection_key(&view, id) {
                Ok(key) => drop(collections.insert(key)),
                Err(error) => self.refuse(&ItemName::Collection(id.clone()), error),
            }
        }
        if request.all || request.with_collections || !collections.is_empty() {
            let mut pace = Pace::start();
            for entry in view.entries() {
                pace.share().await;
                let is_wanted = match entry.collection() {
                    Some(id) => request.with_collections || collections.contains(&id.portable()),
                    None => request.all && !entry.live.name.is_collection(),
                };
                if is_wanted {
                    self.add_unnamed(entry);
                }
            }
        }
        Ok(())
    }

    async fn add_scopes(&mut self) -> Result<()> {
        let mut scopes: Vec<_> = self.request.scopes.iter().collect();
        scopes.sort();
        scopes.dedup();
        // A name that a recall emptied in one scope is not filled from a later one.
        let (mut vacant, mut pace) = (HashSet::new(), Pace::start());
        for scope in scopes {
            let view = self.finder.view(Some(scope)).await?;
            for entry in view.entries() {
                pace.share().await;
                if !entry.live.name.is_collection() && !vacant.contains(entry.key) {
                    self.add_unnamed(entry);
                }
            }
            let keys = view.shelves().iter().flat_map(|(_, it)| it.vacant_keys());
            let keys = keys.filter(|key| view.vacancy(key).is_some());
            vacant.extend(keys.map(str::to_owned));
        }
        Ok(())
    }

    async fn add_guides(&mut self) -> Result<()> {
        let collection = |chosen: &Chosen| {
            let id = ItemName::Collection(chosen.skill.collection.clone()?);
            Some((chosen.skill.scope.clone(), id.key()))
        };
        let mut collections: Vec<_> = self.chosen.values().filter_map(collection).collect();
        collections.sort();
        collections.dedup();
        for (scope, key) in collections {
            let view = self.finder.view(Some(&scope)).await?;
            let found = view.first(&key);
            if let Some(entry) = found.filter(|it| it.live.content.files.get(GUIDE).is_some()) {
                self.add_unnamed(entry);
            }
        }
        Ok(())
    }

    /// A name that was pinned and refused does not fall back to its live version.
    fn add_unnamed(&mut self, entry: skillyard_catalog::Entry<'_>) {
        if !self.named.contains(entry.key) {
            let place = self.chosen.entry(entry.key.to_owned());
            place.or_insert_with(|| Located::from(entry).into());
        }
    }

    fn refuse(&mut self, name: &ItemName, error: Error) {
        self.refused.push(ApiError::from(error).about(name));
    }
}
