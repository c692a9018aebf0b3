//! The view: what one caller sees, with the scopes merged and what is switched off left out.
//! Every surface reads through it.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use skillyard_domain::{ItemName, Level, Names, QualifiedName, Scope, Switch};
use skillyard_skill::SkillName;

use crate::{Layer, Live, Shelf, Vacancy};

pub struct View {
    /// The one that shadows the others first.
    shelves: Vec<(Scope, Shelf)>,
    /// The most general level first.
    layers: Vec<(Level, Layer)>,
    names: Names,
}

/// A skill or a collection on one of a view's shelves.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub scope: &'a Scope,
    /// The portable form of its name.
    pub key: &'a str,
    pub live: &'a Arc<Live>,
    view: &'a View,
}

/// Why a name means nothing in a view.
#[derive(Debug)]
pub enum Unresolved {
    Absent,
    Ambiguous(Vec<QualifiedName>),
}

impl View {
    /// With everything on, and bare names shadowing.
    pub fn new(mut shelves: Vec<(Scope, Shelf)>) -> Self {
        shelves.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self {
            shelves,
            layers: Vec::new(),
            names: Names::Shadow,
        }
    }

    #[must_use]
    pub fn switched(self, layers: Vec<(Level, Layer)>, names: Names) -> Self {
        Self {
            layers,
            names,
            ..self
        }
    }

    pub fn shelves(&self) -> &[(Scope, Shelf)] {
        &self.shelves
    }

    /// How many entries [`View::everything`] has.
    pub fn size(&self) -> usize {
        self.shelves.iter().map(|(_, shelf)| shelf.len()).sum()
    }

    /// Every entry under `key`, on or off, the one that shadows the others first.
    fn under<'a>(&'a self, key: &str) -> impl Iterator<Item = Entry<'a>> {
        self.shelves.iter().filter_map(move |(scope, shelf)| {
            let (key, live) = shelf.get(key)?;
            Some(Entry {
                scope,
                key,
                live,
                view: self,
            })
        })
    }

    /// Those of them that are on.
    pub fn namesakes<'a>(&'a self, key: &str) -> impl Iterator<Item = Entry<'a>> {
        (self.under(key)).filter(|entry| entry.switched_off().is_none())
    }

    /// The first of those, unless a recall has emptied the name above it.
    pub fn first(&self, key: &str) -> Option<Entry<'_>> {
        let first = self.namesakes(key).next();
        first.filter(|entry| entry.vacancy_above().is_none())
    }

    /// The first scope in which a recall has emptied `key`, and where that is not switched off.
    pub fn vacancy(&self, key: &str) -> Option<(&Scope, &Vacancy)> {
        self.shelves.iter().find_map(|(scope, shelf)| {
            let vacancy = shelf.vacancy(key)?;
            let collection = (vacancy.member_of.clone()).map(|id| ItemName::Collection(id).key());
            let switch = self.switch_off(scope, key, collection.as_deref());
            switch.is_none().then_some((scope, vacancy))
        })
    }

    /// The entry of that scope, if it is on, shadowed or not.
    pub fn in_scope(&self, scope: &Scope, key: &str) -> Option<Entry<'_>> {
        self.namesakes(key).find(|entry| entry.scope == scope)
    }

    /// As [`View::in_scope`], on or off.
    pub fn shelved(&self, scope: &Scope, key: &str) -> Option<Entry<'_>> {
        self.under(key).find(|entry| entry.scope == scope)
    }

    pub fn resolve(&self, name: &QualifiedName) -> Result<Entry<'_>, Unresolved> {
        let key = name.name.key();
        let entry = name
            .scope
            .as_ref()
            .map_or_else(|| self.first(&key), |scope| self.in_scope(scope, &key));
        match entry.ok_or(Unresolved::Absent)? {
            entry if name.scope.is_none() && entry.is_ambiguous() => Err(Unresolved::Ambiguous(
                self.namesakes(&key)
                    .map(|entry| entry.qualified_name())
                    .collect(),
            )),
            entry => Ok(entry),
        }
    }

    /// What an agent is offered, in the order of keys and then of scopes.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let (is_shadowing, mut last) = (self.names == Names::Shadow, None);
        let on = self.everything().filter(|it| it.switched_off().is_none());
        on.filter(move |entry| {
            let is_first = last.replace(entry.key) != Some(entry.key);
            !is_shadowing || (is_first && entry.vacancy_above().is_none())
        })
    }

    /// As [`View::entries`], with what is shadowed or switched off.
    pub fn everything(&self) -> impl Iterator<Item = Entry<'_>> {
        self.starting_at("")
    }

    /// The collections among [`View::everything`].
    pub fn collections(&self) -> impl Iterator<Item = Entry<'_>> {
        let keys = ItemName::COLLECTION_KEYS;
        (self.starting_at(keys.start)).take_while(move |entry| entry.key < keys.end)
    }

    /// What is shadowed or switched off. Unless a collection has a switch, it is found without
    /// going through the largest shelf.
    pub fn withheld(&self) -> Vec<Entry<'_>> {
        let switched = || self.layers.iter().flat_map(|(_, layer)| layer.keys());
        let may_spare = !switched().any(|key| ItemName::COLLECTION_KEYS.contains(&key));
        let shelves = || self.shelves.iter().map(|(_, shelf)| shelf);
        let by_size = shelves().sorted_by_key(|shelf| Reverse(shelf.len()));
        let searched = by_size.skip(may_spare.into()).flat_map(Shelf::iter);
        let keys = (searched.map(|(key, _)| key))
            .chain(shelves().flat_map(Shelf::vacant_keys))
            .chain(switched());
        let entries = keys.unique().flat_map(|key| self.under(key));
        entries.filter(|entry| !entry.is_offered()).collect()
    }

    /// The end of [`View::everything`], from `key` on.
    pub fn starting_at<'a>(&'a self, key: &str) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let shelves = self.shelves.iter().map(move |(scope, shelf)| {
            shelf.starting_at(key).map(move |(key, live)| Entry {
                scope,
                key,
                live,
                view: self,
            })
        });
        (Vec::from_iter(shelves).into_iter()).kmerge_by(|a, b| (a.key, a.scope) < (b.key, b.scope))
    }

    /// The switch that turns a name off, if one does. At each level its own counts before that of
    /// its collection. The name need not be live.
    pub fn switch_off(
        &self,
        scope: &Scope,
        key: &str,
        collection: Option<&str>,
    ) -> Option<(&Level, Switch)> {
        let switches = self.layers.iter().flat_map(|(level, layer)| {
            let keys = collection.into_iter().chain([key]);
            keys.filter_map(move |key| Some((level, layer.get(scope, key)?)))
        });
        Switch::deciding(switches).filter(|&(_, state)| state != Switch::Enabled)
    }
}

impl<'a> Entry<'a> {
    /// A skill whose collection is not live, or is off while the skill is on, stands by itself.
    pub fn collection(&self) -> Option<&'a SkillName> {
        let key = self.collection_key()?;
        if let Some(collection) = self.view.in_scope(self.scope, &key) {
            return Some(collection.live.name.bare());
        }
        // Recalling a collection must not put its members in every prompt and install.
        let mut own = self
            .view
            .shelves
            .iter()
            .filter(|(scope, _)| scope == self.scope);
        let is_recalled = own.any(|(_, shelf)| shelf.vacancy(&key).is_some());
        self.live.member_of.as_ref().filter(|_| is_recalled)
    }

    pub fn switched_off(&self) -> Option<(&'a Level, Switch)> {
        if self.view.layers.is_empty() {
            return None;
        }
        self.view
            .switch_off(self.scope, self.key, self.collection_key().as_deref())
    }

    pub fn shadowed_by(&self) -> Option<&'a Scope> {
        if self.view.names != Names::Shadow {
            return None;
        }
        let first = self.view.first(self.key).map(|first| first.scope);
        (first.filter(|scope| *scope < self.scope)).or_else(|| self.vacancy_above())
    }

    /// The scopes whose namesakes it hides.
    pub fn shadows(&self) -> Vec<Scope> {
        let hides = self.view.names == Names::Shadow && self.is_offered();
        self.view
            .namesakes(self.key)
            .skip(1)
            .filter(|_| hides)
            .map(|entry| entry.scope.clone())
            .collect()
    }

    /// Whether [`View::entries`] has it.
    pub fn is_offered(&self) -> bool {
        self.switched_off().is_none() && self.shadowed_by().is_none()
    }

    /// Whether its bare name would be refused.
    pub fn is_ambiguous(&self) -> bool {
        self.view.names == Names::Qualify
            && (self.view.namesakes(self.key).nth(1).is_some() || self.vacancy_above().is_some())
    }

    pub fn qualified_name(&self) -> QualifiedName {
        QualifiedName {
            scope: Some(self.scope.clone()),
            name: self.live.name.clone(),
        }
    }

    /// The shortest name that means it.
    pub fn label(&self) -> QualifiedName {
        let is_needed = self.is_ambiguous() || self.shadowed_by().is_some();
        QualifiedName {
            scope: is_needed.then(|| self.scope.clone()),
            name: self.live.name.clone(),
        }
    }

    fn vacancy_above(&self) -> Option<&'a Scope> {
        let (scope, _) = self.view.vacancy(self.key)?;
        (scope < self.scope).then_some(scope)
    }

    fn collection_key(&self) -> Option<String> {
        Some(ItemName::Collection(self.live.member_of.clone()?).key())
    }
}
