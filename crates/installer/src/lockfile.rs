//! `skillyard.lock`: the exact versions that answer a manifest. A stored format.
//!
//! It holds nothing that differs between people or machines. A field that adds a check raises the
//! format, so that an older program refuses the file and does not skip the check.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skillyard_api::local_name;
use skillyard_domain::{ItemName, Scope, TenantId, VersionRef};
use skillyard_signing::Fingerprint;
use skillyard_skill::{SkillName, VersionId};

use crate::manifest::{FormatError, parse_versioned, require_distinct};
use crate::{Item, Origin, Part, ProjectManifest, Subscription};

const FORMAT: u32 = 1;
const PREAMBLE: &str = "# Written by `skillyard sync`. Commit it, and do not edit it.\n";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lockfile {
    format: u32,
    /// The wishes of the manifest that it was made for.
    answers: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<Withdrawn>,
    #[serde(default, rename = "key", skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<LockedKey>,
    #[serde(default, rename = "skill", skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<Locked>,
}

/// A name that its source no longer offers, and that no other source of the manifest may take.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Withdrawn {
    /// In its portable form.
    pub name: String,
    pub source: Option<String>,
}

/// The key that a registry signed with. A later one must have been handed over from it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedKey {
    /// As the manifest spells it. None for its registry.
    pub source: Option<String>,
    pub tenant: TenantId,
    pub fingerprint: Fingerprint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    pub name: ItemName,
    pub alias: Option<SkillName>,
    pub version_id: VersionId,
    /// As the manifest spells it. None for its registry.
    pub source: Option<String>,
    pub pin: Option<VersionRef>,
    pub collection: Option<SkillName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    pub from: Provenance,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Provenance {
    Registry {
        tenant: TenantId,
        scope: Scope,
        number: u32,
    },
    /// What really arrived. Only the manifest says which source is asked for it.
    Fetched {
        /// None for a path on this machine.
        url: Option<String>,
        #[serde(rename = "ref")]
        reference: Option<String>,
        digest: String,
    },
}

/// How a lockfile fails to answer a manifest.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("it does not answer `{0}`")]
    Unanswered(String),
    #[error("it answers `{0}`, which the manifest no longer asks for")]
    Unasked(String),
    #[error("it takes `{0}` from a source that the manifest does not name")]
    ForeignSource(ItemName),
}

impl Lockfile {
    pub const FILE: &str = "skillyard.lock";

    pub fn new(manifest: &ProjectManifest, mut skills: Vec<Locked>, keys: Vec<LockedKey>) -> Self {
        skills.sort_by_cached_key(Locked::key);
        Self {
            format: FORMAT,
            answers: manifest.wishes(),
            withdrawn: Vec::new(),
            keys,
            skills,
        }
    }

    pub fn parse(text: &str) -> Result<Self, FormatError> {
        let lock: Self = parse_versioned(text, FORMAT)?;
        require_distinct(lock.skills.iter().map(Locked::local_name))?;
        Ok(lock)
    }

    pub fn to_text(&self) -> Result<String, toml::ser::Error> {
        Ok(format!("{PREAMBLE}{}", toml::to_string_pretty(self)?))
    }

    pub fn check(&self, manifest: &ProjectManifest) -> Result<(), Mismatch> {
        let (wishes, sources) = (manifest.wishes(), manifest.sources());
        if let Some(wish) = wishes.difference(&self.answers).next() {
            return Err(Mismatch::Unanswered(wish.clone()));
        }
        if let Some(wish) = self.answers.difference(&wishes).next() {
            return Err(Mismatch::Unasked(wish.clone()));
        }
        let mut skills = self.skills.iter();
        if let Some(it) = skills.find(|it| !sources.contains(&it.source.as_deref())) {
            return Err(Mismatch::ForeignSource(it.local_name()));
        }
        for (local, required) in manifest.skills() {
            let wanted = required.wanted(local);
            let key = wanted.local_key();
            let answers = |it: &Locked| {
                (it.source == required.source && it.name.key() == wanted.name.key())
                    && (wanted.scope.as_ref()).is_none_or(|scope| it.scope() == Some(scope))
                    && wanted.version.as_ref().is_none_or(|pin| it.may_be(pin))
            };
            let found = self.skills.iter().find(|it| it.key() == key);
            if !found.is_some_and(answers) {
                return Err(Mismatch::Unanswered(local.to_string()));
            }
        }
        Ok(())
    }
}

impl Locked {
    pub fn of(item: &Item, source: Option<&str>) -> Self {
        let is_remote = |url: &String| url.contains("://") && !url.contains("file://");
        Self {
            name: item.name.clone(),
            alias: item.alias.clone(),
            version_id: item.files.id(),
            source: source.map(str::to_owned),
            pin: item.pin.clone(),
            collection: item.collection.clone(),
            depends: item.depends.clone(),
            from: match &item.origin {
                Origin::Registry(it) => Provenance::Registry {
                    tenant: it.tenant.clone(),
                    scope: it.scope.clone(),
                    number: it.number,
                },
                Origin::Source(it) => Provenance::Fetched {
                    url: Some(it.url.clone()).filter(|url| is_remote(url) || is_scp(url)),
                    reference: it.reference.clone(),
                    digest: it.digest.clone(),
                },
            },
        }
    }

    pub fn local_name(&self) -> ItemName {
        local_name(&self.name, self.alias.as_ref())
    }

    /// No two skills of a lockfile have the same.
    pub fn key(&self) -> String {
        self.local_name().key()
    }

    pub fn scope(&self) -> Option<&Scope> {
        match &self.from {
            Provenance::Registry { scope, .. } => Some(scope),
            Provenance::Fetched { .. } => None,
        }
    }

    /// By its name or by a subscription, and not as a dependency or a guide.
    pub fn is_asked_for_by(&self, manifest: &ProjectManifest) -> bool {
        let covers = |it: &Subscription| {
            let is_in_part = match (&it.collection, it.only, &self.collection) {
                (Some(id), _, own) => own
                    .as_ref()
                    .is_some_and(|own| own.portable() == id.portable()),
                (None, Some(Part::Standalone), own) => own.is_none(),
                (None, Some(Part::Collections), own) => own.is_some(),
                (None, None, _) => true,
            };
            let is_in_scope = it.scope.is_none() || it.scope.as_ref() == self.scope();
            it.source == self.source && is_in_scope && is_in_part && self.alias.is_none()
        };
        let key = self.key();
        manifest.subscriptions().any(covers)
            || manifest.skills().any(|(name, _)| name.portable() == key)
    }

    /// Only the registry knows where a tag points.
    fn may_be(&self, pin: &VersionRef) -> bool {
        match (pin, &self.from) {
            (VersionRef::Id(id), _) => *id == self.version_id,
            (VersionRef::Number(pinned), Provenance::Registry { number, .. }) => pinned == number,
            _ => true,
        }
    }
}

/// As in `git@host:path`.
fn is_scp(url: &str) -> bool {
    let host = url.split_once(':').map(|(host, _)| host);
    host.is_some_and(|host| host.contains('@') && !host.contains('/'))
}
