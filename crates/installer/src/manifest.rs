//! `skillyard.toml`: what a project wants. People write it, and it comes with cloned repositories.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{self, DeserializeOwned, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use skillyard_api::Wanted;
use skillyard_domain::{AgentId, ItemName, ProjectId, Scope, SkillSpec, VersionRef};
use skillyard_skill::SkillName;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectManifest {
    #[serde(rename = "format")]
    _format: Option<u32>,
    pub registry: Option<String>,
    /// Where writes go when no scope is named.
    pub scope: Option<Scope>,
    project: Option<ProjectId>,
    agent: Option<AgentId>,
    pub targets: Vec<String>,
    pub dirs: Vec<String>,
    subscribe: Vec<Spelled<Subscription>>,
    /// By the name that each is installed under.
    skills: BTreeMap<SkillName, Spelled<Requirement>>,
}

/// One skill that is wanted by name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requirement {
    /// What its source calls it, if not what it is installed under.
    pub name: Option<SkillName>,
    /// None for the manifest's registry.
    pub source: Option<String>,
    pub scope: Option<Scope>,
    pub version: Option<VersionRef>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_deps: bool,
}

/// Whatever a scope or a source offers, now and later.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Subscription {
    pub source: Option<String>,
    pub scope: Option<Scope>,
    pub only: Option<Part>,
    pub collection: Option<SkillName>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_deps: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The skills outside collections.
    Standalone,
    Collections,
}

/// Why a manifest or a lockfile cannot be read. None quotes a line, which could hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: String },
    #[error("it has format {0}, which is newer than this program; upgrade skillyard")]
    Newer(u32),
    #[error("`{0}` and `{1}` would share a folder")]
    SharedFolder(ItemName, ItemName),
    #[error("a subscription takes `only` or `collection`, not both")]
    NarrowedTwice,
}

impl ProjectManifest {
    pub const FILE: &str = "skillyard.toml";

    pub fn parse(text: &str) -> Result<Self, FormatError> {
        let manifest: Self = parse_versioned(text, FORMAT)?;
        require_distinct(manifest.skills.keys().cloned().map(ItemName::Skill))?;
        let is_twice = |it: &Subscription| it.only.is_some() && it.collection.is_some();
        if manifest.subscriptions().any(is_twice) {
            return Err(FormatError::NarrowedTwice);
        }
        Ok(manifest)
    }

    pub fn skills(&self) -> impl Iterator<Item = (&SkillName, &Requirement)> {
        self.skills.iter().map(|(name, it)| (name, &it.0))
    }

    pub fn subscriptions(&self) -> impl Iterator<Item = &Subscription> {
        self.subscribe.iter().map(|it| &it.0)
    }

    /// The view that bare names resolve in: as named, else that of `scope`.
    pub fn view(&self) -> (Option<ProjectId>, Option<AgentId>) {
        let (mut project, mut agent) = (self.project.clone(), self.agent.clone());
        match &self.scope {
            Some(Scope::Project(id)) => _ = project.get_or_insert_with(|| id.clone()),
            Some(Scope::Agent(id)) => _ = agent.get_or_insert_with(|| id.clone()),
            _ => {}
        }
        (project, agent)
    }

    /// Every source that it names, where none is its registry.
    pub fn sources(&self) -> BTreeSet<Option<&str>> {
        let named = self.skills().map(|(_, it)| it.source.as_deref());
        let subscribed = self.subscriptions().map(|it| it.source.as_deref());
        named.chain(subscribed).collect()
    }

    /// All that decides what is installed, one line for each wish. A lockfile repeats them.
    pub fn wishes(&self) -> BTreeSet<String> {
        let (project, agent) = self.view();
        let view = [project.map(Scope::Project), agent.map(Scope::Agent)];
        let view = view.into_iter().flatten().map(|it| format!("view of {it}"));
        let named = self.skills().map(|(local, it)| {
            let wanted = it.wanted(local);
            let alias = wanted.alias.map(|alias| format!(" as {alias}"));
            let spec = SkillSpec {
                scope: wanted.scope,
                name: wanted.name,
                version: wanted.version,
            };
            let terms = terms(it.source.as_deref(), it.no_deps);
            format!("{spec}{}{terms}", alias.unwrap_or_default())
        });
        let subscribed = self.subscriptions().map(ToString::to_string);
        view.chain(named).chain(subscribed).collect()
    }
}

impl Requirement {
    pub fn wanted(&self, local: &SkillName) -> Wanted {
        let name = self.name.as_ref().unwrap_or(local);
        Wanted {
            name: ItemName::Skill(name.clone()),
            scope: self.scope.clone(),
            version: self.version.clone(),
            alias: (name != local).then(|| local.clone()),
        }
    }
}

impl Subscription {
    pub fn to(scope: Scope) -> Self {
        Self {
            scope: Some(scope),
            ..Self::default()
        }
    }
}

impl fmt::Display for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.collection, self.only) {
            (Some(id), _) => write!(f, "collection:{id}")?,
            (None, Some(Part::Standalone)) => f.write_str("standalone skills")?,
            (None, Some(Part::Collections)) => f.write_str("all collections")?,
            (None, None) => f.write_str("all skills")?,
        }
        if let Some(scope) = &self.scope {
            write!(f, " of {scope}")?;
        }
        f.write_str(&terms(self.source.as_deref(), self.no_deps))
    }
}

fn terms(source: Option<&str>, no_deps: bool) -> String {
    let from = source.map(|source| format!(" from {source}"));
    let alone = if no_deps { " without dependencies" } else { "" };
    from.unwrap_or_default() + alone
}

/// A table, or the one word that stands for it.
#[derive(Debug, Clone)]
struct Spelled<T>(T);

trait Shorthand: DeserializeOwned {
    const EXPECTED: &str;
    fn from_word(word: &str) -> Result<Self, skillyard_domain::ParseError>;
}

impl Shorthand for Requirement {
    const EXPECTED: &str = "\"*\", a version or a table";

    fn from_word(word: &str) -> Result<Self, skillyard_domain::ParseError> {
        Ok(Self {
            version: (word != "*").then(|| word.parse()).transpose()?,
            ..Self::default()
        })
    }
}

impl Shorthand for Subscription {
    const EXPECTED: &str = "a scope or a table";

    fn from_word(word: &str) -> Result<Self, skillyard_domain::ParseError> {
        word.parse().map(Self::to)
    }
}

// By hand, since an untagged enum would not name an unknown key.
impl<'de, T: Shorthand> Deserialize<'de> for Spelled<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor<T>(std::marker::PhantomData<T>);

        impl<'de, T: Shorthand> de::Visitor<'de> for Visitor<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(T::EXPECTED)
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<T, E> {
                T::from_word(word).map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        let visitor = Visitor(std::marker::PhantomData);
        from.deserialize_any(visitor).map(Self)
    }
}

/// A newer format is reported as that, whatever else in it cannot be read.
pub(crate) fn parse_versioned<T: DeserializeOwned>(
    text: &str,
    known: u32,
) -> Result<T, FormatError> {
    #[derive(Deserialize)]
    struct Header {
        format: Option<u32>,
    }

    let text = text.trim_start_matches('\u{feff}');
    let syntax = |error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        FormatError::Syntax {
            line: before.filter(|&byte| byte == b'\n').count() + 1,
            message: error.message().to_owned(),
        }
    };
    match toml::from_str::<Header>(text).map_err(syntax)?.format {
        Some(format) if format > known => Err(FormatError::Newer(format)),
        _ => toml::from_str(text).map_err(syntax),
    }
}

pub(crate) fn require_distinct(names: impl Iterator<Item = ItemName>) -> Result<(), FormatError> {
    let mut seen = BTreeMap::new();
    for name in names {
        if let Some(other) = seen.insert(name.key(), name.clone()) {
            return Err(FormatError::SharedFolder(other, name));
        }
    }
    Ok(())
}
