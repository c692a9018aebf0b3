//! What is installed, and where it came from. Receipts store these types.

use std::fmt;

use serde::{Deserialize, Serialize};
use skillyard_api::{Wanted, local_name};
use skillyard_domain::{ItemName, Scope, TenantId, Upstream, UserId, VersionRef};
use skillyard_skill::{Manifest, SkillName};

/// One version of a skill, or of a collection's guide.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub name: ItemName,
    /// The name that it is installed under, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<SkillName>,
    pub origin: Origin,
    /// An update keeps to this. Without it, it takes what is live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<VersionRef>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collection: Option<SkillName>,
    /// The keys of the skills that it needs beside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    /// It was asked for without its dependencies, and an update keeps to that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alone: bool,
    pub files: Manifest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Registry(Listing),
    Source(Upstream),
}

/// Where a version stood in a registry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub address: String,
    pub tenant: TenantId,
    /// Who fetched it, and so whose `personal` is meant.
    pub user: UserId,
    pub scope: Scope,
    pub number: u32,
    pub generation: u64,
}

/// Who wants a skill in a target. A sync removes only what nobody else does.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// By `install`.
    User,
    /// By a manifest, under any text that tells it from the other manifests of that target.
    Project(String),
}

/// An item, and on what terms it is wanted.
#[derive(Debug, Clone)]
pub struct Offer {
    pub item: Item,
    /// It was asked for by its name or its scope, so it may replace a namesake of another scope.
    pub explicit: bool,
    /// It only came along, so it moves no pinned or synced skill.
    pub is_dependency: bool,
    /// None for what only came along as a dependency, or is only being updated.
    pub owner: Option<Owner>,
}

impl Item {
    pub fn local_name(&self) -> ItemName {
        local_name(&self.name, self.alias.as_ref())
    }

    /// What to ask its source, to get it again.
    pub fn wanted(&self) -> Wanted {
        Wanted {
            name: self.name.clone(),
            scope: self.origin.listing().map(|listing| listing.scope.clone()),
            version: self.pin.clone(),
            alias: self.alias.clone(),
        }
    }

    /// Such as `3`, or the start of a commit or of the version's id.
    pub fn version(&self) -> String {
        let whole = match &self.origin {
            Origin::Registry(listing) => return listing.number.to_string(),
            Origin::Source(upstream) => upstream.reference.clone(),
        };
        let whole = whole.unwrap_or_else(|| self.files.id().to_string().replace("sha256:", ""));
        format!("{whole:.12}")
    }
}

impl Origin {
    pub fn listing(&self) -> Option<&Listing> {
        match self {
            Self::Registry(listing) => Some(listing),
            Self::Source(_) => None,
        }
    }

    /// A registry's address, or a source as users name it.
    pub fn source(&self) -> &str {
        match self {
            Self::Registry(listing) => &listing.address,
            Self::Source(upstream) => &upstream.source,
        }
    }

    /// Whether one party publishes both. Another ref or version of a source is the same source.
    pub fn is_same_source(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Registry(a), Self::Registry(b)) => {
                (&a.address, &a.tenant) == (&b.address, &b.tenant)
            }
            (Self::Source(a), Self::Source(b)) => without_ref(&a.source) == without_ref(&b.source),
            _ => false,
        }
    }
}

/// The `@` of `git@host:path` or `ssh://git@host/path` starts no ref.
fn without_ref(source: &str) -> &str {
    let authority = source.find("://").map_or(0, |at| at + "://".len());
    let path = source[authority..].find([':', '/']);
    let path = path.map_or(source.len(), |at| authority + at);
    // Nor does that of a path such as `/@scope/name`.
    let starts_ref = |&(at, _): &(usize, &str)| at > path && !source[..at].ends_with(['/', ':']);
    let reference = source.match_indices('@').find(starts_ref);
    reference.map_or(source, |(at, _)| &source[..at])
}

/// The scope, or the source.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(listing) => listing.scope.fmt(f),
            Self::Source(upstream) => upstream.source.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::without_ref;

    #[test]
    fn a_ref_is_no_part_of_a_source() {
        for source in [
            "github:owner/repo",
            "git@host:owner/repo.git",
            "git+ssh://git@host/repo.git",
            "clawhub:@owner/slug",
            "https://host/@owner/skill.zip",
        ] {
            assert_eq!(without_ref(source), source);
            assert_eq!(without_ref(&format!("{source}@feature/x")), source);
        }
    }
}
