//! What arrived.

use skillyard_domain::{ItemName, Upstream};
use skillyard_skill::{
    Inspection, Package, Refusal, SkillName,
    intake::{Found, Report},
};

#[derive(Debug, Default)]
pub struct Fetched {
    /// Skills and collections.
    pub items: Vec<Arrived>,
    pub refused: Vec<Refusal>,
    /// Those of the known upstreams that still stand, and were not downloaded.
    pub unchanged: Vec<Upstream>,
}

#[derive(Debug, Clone)]
pub struct Arrived {
    /// What its source calls it, which for an index or ClawHub may not be the name it declares.
    pub name: ItemName,
    pub found: Found,
    pub upstream: Upstream,
    pub(crate) repository_licence: Option<String>,
}

impl Fetched {
    pub(crate) fn of(report: Report, upstream: impl Fn(&Found) -> Upstream) -> Self {
        let arrived = |kind: fn(SkillName) -> ItemName, found: Found| Arrived {
            name: kind(found.inspection.name.clone()),
            upstream: upstream(&found),
            found,
            repository_licence: None,
        };
        let (skills, collections) = (report.skills.into_iter(), report.collections.into_iter());
        let skills = skills.map(|it| arrived(ItemName::Skill, it));
        let collections = collections.map(|it| arrived(ItemName::Collection, it));
        Self {
            items: skills.chain(collections).collect(),
            refused: report.refused,
            unchanged: Vec::new(),
        }
    }

    pub(crate) fn unchanged(upstream: &Upstream) -> Self {
        Self {
            unchanged: vec![upstream.clone()],
            ..Self::default()
        }
    }

    pub(crate) fn refusal(refusal: Refusal) -> Self {
        Self {
            refused: vec![refusal],
            ..Self::default()
        }
    }

    /// Holds an artifact to the one name that it was listed under, so that it cannot take another's.
    pub(crate) fn listed_as(mut self, name: &SkillName) -> Self {
        self.items.retain(|item| !item.name.is_collection());
        if self.items.len() > 1 {
            let cause = "is listed as one skill, but holds several";
            return Self::refusal(Refusal::new(name.as_str(), "source_invalid", cause));
        }
        for item in &mut self.items {
            item.found.collection = None;
            if item.name.key() != name.portable() {
                item.name = ItemName::Skill(name.clone());
            }
        }
        self
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.items.extend(other.items);
        self.refused.extend(other.refused);
        self.unchanged.extend(other.unchanged);
    }
}

impl Arrived {
    /// Its own, else the name of its repository's licence file.
    pub fn licence(&self) -> Option<String> {
        licence_of(&self.found.package, &self.found.inspection)
            .or_else(|| self.repository_licence.clone())
    }
}

/// The frontmatter's `license`, else the name of the skill's licence file.
pub fn licence_of(package: &Package, inspection: &Inspection) -> Option<String> {
    let files = package.manifest().files().iter();
    let mut paths = files.map(|file| file.path.as_str());
    let declared = inspection.licence.clone();
    declared.or_else(|| paths.find(|it| is_licence_file(it)).map(str::to_owned))
}

pub(crate) fn is_licence_file(path: &str) -> bool {
    let stem = path.split(['.', '-', '_']).next().unwrap_or_default();
    let stems = ["license", "licence", "copying", "unlicense"];
    !path.contains('/') && stems.iter().any(|it| stem.eq_ignore_ascii_case(it))
}
