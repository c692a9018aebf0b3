//! Holds the list that opens a bundle to what was asked for.
//!
//! Names, paths and clashes between paths need no check here: their types refuse to deserialize.

use std::collections::{HashMap, HashSet};

use skillyard_api::{Bundle, BundleRequest, Bundled, Wanted};
use skillyard_domain::{ItemName, Scope, VersionRef};
use skillyard_skill::{Limits, SkillName};

use crate::{BundleError, Item};

/// A registry sets its own limits. These only bound what one can make us hold in memory.
pub(crate) const CEILING: Limits = Limits {
    max_files: 1 << 16,
    max_file_bytes: 256 << 20,
    max_skill_bytes: 256 << 20,
};

/// What a request selects. A registry finds names by their portable form, and so does this.
pub(crate) struct Selection<'a> {
    request: &'a BundleRequest,
    named: HashMap<String, Vec<&'a Wanted>>,
    collections: HashSet<String>,
}

impl<'a> Selection<'a> {
    pub fn new(request: &'a BundleRequest) -> Self {
        let mut named = HashMap::<_, Vec<_>>::new();
        for wanted in &request.skills {
            let key = wanted.local_key();
            named.entry(key).or_default().push(wanted);
        }
        let collections = request.collections.iter().map(SkillName::portable);
        Self {
            request,
            named,
            collections: collections.collect(),
        }
    }

    /// Whether the answer may hold another version of an installed item.
    pub fn may_cover(&self, item: &Item) -> bool {
        let scope = item.origin.listing().map(|listing| &listing.scope);
        self.named.contains_key(&item.local_name().key())
            || self.covers(item.collection.as_ref())
            || scope.is_some_and(|scope| self.request.scopes.contains(scope))
    }

    /// Whether the user asked for this skill by its name or its scope, and did not merely get it.
    pub fn is_explicit(&self, skill: &Bundled) -> bool {
        let project = self.request.project.clone().map(Scope::Project);
        let agent = self.request.agent.clone().map(Scope::Agent);
        let scopes = [self.request.scope.clone(), project, agent];
        let mut scopes = scopes.iter().flatten().chain(&self.request.scopes);
        scopes.any(|scope| *scope == skill.scope) || self.named.contains_key(&skill.local_key())
    }

    /// Whether the request asks for exactly this, and not merely for something that needs it.
    pub fn selects(&self, skill: &Bundled) -> bool {
        let is_in = |scope: Option<&Scope>| {
            let scope = scope.or(self.request.scope.as_ref());
            scope.is_none_or(|scope| *scope == skill.scope)
        };
        let Some(named) = self.named.get(&skill.local_key()) else {
            let in_view = is_in(None) && self.covers(skill.collection.as_ref());
            return (in_view || self.request.scopes.contains(&skill.scope))
                && skill.alias.is_none()
                && !skill.name.is_collection();
        };
        named.iter().any(|wanted| {
            is_in(wanted.scope.as_ref())
                && wanted.name.key() == skill.name.key()
                && match &wanted.version {
                    Some(VersionRef::Id(id)) => *id == skill.version_id,
                    Some(VersionRef::Number(number)) => *number == skill.number,
                    // Only the registry knows where these point.
                    Some(VersionRef::Tag(_)) | None => true,
                }
        })
    }

    /// Whether an older version than the live one was asked for. For a name of the request only the
    /// request can say so.
    pub fn pins(&self, skill: &Bundled, bundle: &Bundle) -> bool {
        let key = skill.local_key();
        let is_needed = || bundle.skills.iter().any(|it| it.depends.contains(&key));
        match self.named.get(&key) {
            Some(named) => named.iter().any(|wanted| wanted.version.is_some()),
            None => skill.pin.is_some() && !self.request.without_dependencies && is_needed(),
        }
    }

    pub fn may_be_draft(&self, skill: &Bundled) -> bool {
        self.request.allow_draft && skill.pin.is_some()
    }

    pub fn verify(&self, bundle: &Bundle) -> Result<(), BundleError> {
        let mut listed = HashMap::with_capacity(bundle.skills.len());
        for skill in &bundle.skills {
            verify_files(skill)?;
            // Names that share a folder share a key.
            if let Some(other) = listed.insert(skill.local_key(), skill) {
                return Err(BundleError::SharedFolder {
                    first: label(other),
                    second: label(skill),
                    folder: skill.name.bare().folder(),
                });
            }
        }
        let accounted = self.account_for(&listed);
        if let Some((_, skill)) = listed.iter().find(|(key, _)| !accounted.contains(*key)) {
            return Err(BundleError::Unasked(label(skill)));
        }
        // A refusal fails the install anyway, under whatever label the registry gave it.
        let mut wanted = self
            .request
            .skills
            .iter()
            .filter(|_| bundle.refused.is_empty());
        match wanted.find(|wanted| !listed.contains_key(&wanted.local_key())) {
            Some(wanted) => Err(BundleError::Unanswered(wanted.name.clone())),
            None => Ok(()),
        }
    }

    /// The keys of what is selected, of what that depends on, and of their guides.
    fn account_for(&self, listed: &HashMap<String, &Bundled>) -> HashSet<String> {
        let selected = listed.iter().filter(|(_, skill)| self.selects(skill));
        let mut pending: Vec<_> = selected.map(|(key, _)| key.clone()).collect();
        let mut accounted = HashSet::with_capacity(listed.len());
        while let Some(key) = pending.pop() {
            let Some(skill) = listed.get(&key).filter(|_| accounted.insert(key)) else {
                continue;
            };
            let needs = skill
                .depends
                .iter()
                .filter(|_| !self.request.without_dependencies);
            let guide = skill
                .collection
                .clone()
                .filter(|_| self.request.with_guides);
            let brought = needs
                .cloned()
                .chain(guide.map(|id| ItemName::Collection(id).key()));
            // What the request names counts only in the version that it names.
            pending.extend(brought.filter(|key| !self.named.contains_key(key)));
        }
        accounted
    }

    fn covers(&self, collection: Option<&SkillName>) -> bool {
        collection.map_or(self.request.all, |collection| {
            self.request.with_collections || self.collections.contains(&collection.portable())
        })
    }
}

fn verify_files(skill: &Bundled) -> Result<(), BundleError> {
    let name = skill.name.clone();
    if skill.files.id() != skill.version_id {
        return Err(BundleError::WrongId(name));
    }
    CEILING.check(&skill.files).map_err(|refusal| {
        let cause = refusal.to_string();
        BundleError::TooLarge { name, cause }
    })
}

fn label(skill: &Bundled) -> String {
    format!("{}/{}@{}", skill.scope, skill.name, skill.number)
}
