//! What a request selects from a source, and what that depends on there.

use std::collections::{BTreeMap, BTreeSet};

use skillyard_api::{BundleRequest, Refused, Wanted, code};
use skillyard_domain::{Dependencies, ItemName, Need, SkillSpec, Unmet, VersionRef};
use skillyard_installer::{Item, Offer, Origin, Owner};
use skillyard_skill::{Refusal, SkillName};
use skillyard_sources::{Arrived, Artifact, Error, Fetcher, Listing, Source};

use super::Obtained;

pub(super) struct Chooser<'a> {
    fetcher: &'a Fetcher<'a>,
    source: &'a Source,
    listing: Listing,
    /// What has been downloaded, by key.
    arrived: BTreeMap<String, Arrived>,
    /// The keys of the named artifacts that have been asked for.
    tried: BTreeSet<String>,
    /// Of all that was read, whether it was asked for or not.
    faults: Vec<Refusal>,
    /// By the key that each is installed under.
    chosen: BTreeMap<String, Offer>,
    refused: Vec<Refused>,
}

impl<'a> Chooser<'a> {
    pub async fn choose(
        fetcher: &'a Fetcher<'a>,
        source: &'a Source,
        request: &BundleRequest,
        owner: Option<&Owner>,
    ) -> Result<Obtained, Error> {
        let listing = fetcher.list().await?;
        let mut this = Self {
            fetcher,
            source,
            faults: listing.refused.clone(),
            listing,
            arrived: BTreeMap::new(),
            tried: BTreeSet::new(),
            chosen: BTreeMap::new(),
            refused: Vec::new(),
        };
        let first = match request.all {
            true => this.listing.all()?.to_vec(),
            false => {
                let unnamed = this.listing.artifacts.iter().filter(|it| it.name.is_none());
                unnamed.cloned().collect()
            }
        };
        this.download(first).await?;
        this.fetch_named(request.skills.iter().map(|it| it.name.clone()).collect())
            .await?;
        this.choose_named(request, owner);
        this.choose_in_bulk(request, owner);
        for offer in this.chosen.values_mut() {
            (offer.is_dependency, offer.item.alone) = (false, request.without_dependencies);
        }
        if !request.without_dependencies {
            this.add_dependencies().await?;
        }
        if request.with_guides {
            this.add_guides(owner);
        }
        let package = |it: &Offer| this.arrived[&it.item.name.key()].found.package.clone();
        Ok(Obtained {
            packages: this.chosen.values().map(package).collect(),
            offers: this.chosen.into_values().collect(),
            refused: this.refused,
        })
    }

    async fn download(&mut self, artifacts: Vec<Artifact>) -> Result<(), Error> {
        let names = artifacts.iter().filter_map(|it| it.name.as_ref());
        self.tried.extend(names.map(SkillName::portable));
        let fetched = self.fetcher.download(&artifacts, &[]).await?;
        self.faults.extend(fetched.refused);
        for item in fetched.items {
            // A locked artifact comes first, and stands in for its successor.
            self.arrived.entry(item.name.key()).or_insert(item);
        }
        Ok(())
    }

    async fn fetch_named(&mut self, mut names: Vec<ItemName>) -> Result<(), Error> {
        names.retain(|name| {
            let key = name.key();
            !name.is_collection() && !self.arrived.contains_key(&key) && self.tried.insert(key)
        });
        let artifacts = names.iter().filter_map(|it| self.listing.named(it.bare()));
        self.download(artifacts.collect()).await
    }

    fn choose_named(&mut self, request: &BundleRequest, owner: Option<&Owner>) {
        for wanted in &request.skills {
            match self.find(wanted) {
                Ok(mut offer) => {
                    (offer.explicit, offer.owner) = (true, owner.cloned());
                    self.chosen.insert(wanted.local_key(), offer);
                }
                Err(refused) => self.refused.push(refused),
            }
        }
    }

    fn choose_in_bulk(&mut self, request: &BundleRequest, owner: Option<&Owner>) {
        let asked: BTreeSet<_> = request
            .collections
            .iter()
            .map(SkillName::portable)
            .collect();
        let named: BTreeSet<_> = request.skills.iter().map(|it| it.name.key()).collect();
        for (key, item) in &self.arrived {
            let is_selected = match &item.found.collection {
                _ if item.name.is_collection() || named.contains(key) => false,
                Some(id) => request.with_collections || asked.contains(&id.portable()),
                None => request.all,
            };
            if is_selected {
                let chosen = self.chosen.entry(key.clone());
                chosen.or_insert_with(|| offer(item, owner));
            }
        }
        for id in &request.collections {
            let name = ItemName::Collection(id.clone());
            if !self.arrived.contains_key(&name.key()) {
                self.refused.push(self.absent(&name));
            }
        }
        // A skill that could not be read has only a path to go by.
        for fault in &self.faults {
            let is_told = self.refused.iter().any(|it| it.message == fault.message);
            let is_asked = request.all || asked.iter().any(|id| lies_in(fault, id));
            if is_asked && !is_told {
                self.refused
                    .push(refused(&fault.path, &fault.code, fault.message.clone()));
            }
        }
    }

    async fn add_dependencies(&mut self) -> Result<(), Error> {
        let roots: Vec<_> = self.chosen.keys().cloned().collect();
        let (mut graph, mut pending) = (Dependencies::default(), roots.clone());
        // A level at a time, so that an index's artifacts come side by side.
        while !pending.is_empty() {
            let depends = |key: String| {
                let found = &self.arrived[&self.chosen[&key].item.name.key()].found;
                (key, found.inspection.traits.depends.clone())
            };
            let level: Vec<_> = pending.drain(..).map(depends).collect();
            let written = level.iter().flat_map(|(_, depends)| depends);
            let specs = written.filter_map(|it| it.parse::<SkillSpec>().ok());
            self.fetch_named(specs.map(|it| it.name).collect()).await?;
            for (key, depends) in level {
                let needs = depends.iter().map(|it| self.need(it, &mut pending));
                graph.insert(key, needs.collect());
            }
        }
        let closure = graph.close(roots.iter().map(String::as_str));
        for (key, fault) in &closure.faults {
            let name = &self.chosen[key].item.name;
            self.refused
                .push(refused(name, fault.code(), fault.to_string()));
        }
        self.chosen.retain(|key, offer| {
            offer.item.depends = graph.of(key).map(str::to_owned).collect();
            closure.keys.contains(key)
        });
        Ok(())
    }

    /// What is chosen for the first time goes on `pending`.
    fn need(&mut self, written: &str, pending: &mut Vec<String>) -> Need {
        let unmet = |cause: &dyn ToString| Unmet {
            wanted: written.to_owned(),
            cause: cause.to_string(),
        };
        let spec: SkillSpec = written.parse().map_err(|cause| unmet(&cause))?;
        let wanted = Wanted::from(spec);
        let key = wanted.local_key();
        if wanted.name.is_collection() {
            return Err(unmet(&"only a skill can be depended on"));
        }
        let offer = self.find(&wanted).map_err(|it| unmet(&it.message))?;
        match self.chosen.get(&key) {
            Some(taken) if taken.item.name == offer.item.name => {}
            Some(_) => return Err(unmet(&"another skill is being installed under its name")),
            None if self
                .refused
                .iter()
                .any(|it| it.name == wanted.name.to_string()) =>
            {
                return Err(unmet(&"it was refused"));
            }
            None => {
                self.chosen.insert(key.clone(), offer);
                pending.push(key.clone());
            }
        }
        Ok(key)
    }

    fn add_guides(&mut self, owner: Option<&Owner>) {
        let ids = self
            .chosen
            .values()
            .filter_map(|it| it.item.collection.clone());
        let keys: BTreeSet<_> = ids.map(|id| ItemName::Collection(id).key()).collect();
        for key in keys {
            let collection = self.arrived.get(&key);
            let has_guide = |it: &&Arrived| it.found.package.file(skillyard_skill::GUIDE).is_some();
            if let Some(collection) = collection.filter(has_guide) {
                self.chosen
                    .entry(key)
                    .or_insert_with(|| offer(collection, owner));
            }
        }
    }

    fn find(&self, wanted: &Wanted) -> Result<Offer, Refused> {
        let (name, source) = (&wanted.name, self.source);
        if let Some(scope) = &wanted.scope {
            let message =
                format!("`{scope}/{name}` is a registry's name, and {source} has no scopes");
            return Err(refused(name, code::SKILL_NOT_FOUND, message));
        }
        let item = self.arrived.get(&name.key());
        let mut offer = offer(item.ok_or_else(|| self.absent(name))?, None);
        let id = offer.item.files.id();
        let message = match &wanted.version {
            Some(VersionRef::Id(pinned)) if *pinned != id => {
                format!("`{name}` is pinned to {pinned}, but {source} gave {id}")
            }
            Some(version @ (VersionRef::Number(_) | VersionRef::Tag(_))) => format!(
                "`{name}` has no version {version} in {source}; a ref or version goes after the source's name"
            ),
            _ => {
                offer.item.alias.clone_from(&wanted.alias);
                offer.item.pin.clone_from(&wanted.version);
                return Ok(offer);
            }
        };
        Err(refused(name, code::VERSION_NOT_FOUND, message))
    }

    /// Why it is not there: what was wrong with it, if that is known.
    fn absent(&self, name: &ItemName) -> Refused {
        let key = name.bare().portable();
        let fault = self.faults.iter().find(|it| lies_in(it, &key));
        // A skill may declare another name than its folder's, which cannot be read from a bad one.
        let is_unnamed = self.listing.artifacts.iter().all(|it| it.name.is_none());
        match (fault, self.faults.first().filter(|_| is_unnamed)) {
            (Some(fault), _) => refused(name, &fault.code, fault.message.clone()),
            (None, Some(fault)) => {
                let (source, cause) = (self.source, &fault.message);
                let message =
                    format!("`{name}` is not among what can be read of {source}: {cause}");
                refused(name, "source_unreadable", message)
            }
            (None, None) => {
                let message = format!("`{name}` is not in {}", self.source);
                refused(name, code::SKILL_NOT_FOUND, message)
            }
        }
    }
}

fn lies_in(fault: &Refusal, key: &str) -> bool {
    let names = fault.path.split(['/', '\\']);
    let mut names = names.filter_map(|it| SkillName::normalize(it.trim_end_matches(".md")).ok());
    names.any(|name| name.portable() == key)
}

fn offer(item: &Arrived, owner: Option<&Owner>) -> Offer {
    Offer {
        item: Item {
            name: item.name.clone(),
            alias: None,
            origin: Origin::Source(item.upstream.clone()),
            pin: None,
            collection: item.found.collection.clone(),
            depends: Vec::new(),
            alone: false,
            files: item.found.package.manifest().clone(),
        },
        explicit: false,
        is_dependency: true,
        owner: owner.cloned(),
    }
}

fn refused(name: &impl ToString, code: &str, message: String) -> Refused {
    Refused {
        name: name.to_string(),
        code: code.to_owned(),
        message,
    }
}
