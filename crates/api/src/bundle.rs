//! An install: one request, answered by one stream.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use skillyard_domain::{
    AgentId, ItemName, ProjectId, Scope, SkillSpec, TenantId, UserId, VersionRef,
};
use skillyard_signing::{Envelope, KeyChain};
use skillyard_skill::{Digest, Manifest, SkillName, VersionId};
use utoipa::ToSchema;

use crate::{Recalled, Refused, schema};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct BundleRequest {
    /// Take names from this scope alone. Without it they resolve in the view.
    pub scope: Option<Scope>,
    /// The project of the view.
    pub project: Option<ProjectId>,
    /// The agent of the view. Without it, the one that the token is bound to.
    pub agent: Option<AgentId>,
    pub skills: Vec<Wanted>,
    /// Resolve `skills` as the `depends` of a skill in this scope, whose neighbours come first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needed_in: Option<Scope>,
    /// Every skill outside collections.
    pub all: bool,
    /// The members of every collection.
    pub with_collections: bool,
    /// The members of these collections.
    #[schema(value_type = Vec<String>)]
    pub collections: Vec<SkillName>,
    /// Every skill of these scopes, the members of collections too. Of namesakes, the one that
    /// shadows the others.
    pub scopes: Vec<Scope>,
    /// Also the collection of each skill, if it has a guide.
    pub with_guides: bool,
    /// Leave out what the skills name in `depends`.
    pub without_dependencies: bool,
    /// What the client holds already. It is not sent again, and of another version of the same
    /// name only the files that differ are.
    pub have: Vec<Held>,
    /// The envelopes that the client has verified, each by the first 12 characters of its
    /// signature. They are not sent again.
    pub have_envelopes: BTreeSet<String>,
    /// Send the list, and no files.
    pub list_only: bool,
    /// Send the `fingerprint`, and list no skill.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fingerprint_only: bool,
    /// Let a human author or reviewer take a version that has never been live.
    pub allow_draft: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Wanted {
    pub name: ItemName,
    /// The scope of a qualified name, such as `project:lab/pptx`.
    pub scope: Option<Scope>,
    /// Without it, the live one.
    pub version: Option<VersionRef>,
    /// The name to install it under, so that it can stand beside a namesake.
    #[schema(value_type = Option<String>)]
    pub alias: Option<SkillName>,
}

impl Wanted {
    /// No two skills of a bundle have the same.
    pub fn local_key(&self) -> String {
        local_name(&self.name, self.alias.as_ref()).key()
    }
}

impl From<SkillSpec> for Wanted {
    fn from(spec: SkillSpec) -> Self {
        Self {
            name: spec.name,
            scope: spec.scope,
            version: spec.version,
            alias: None,
        }
    }
}

/// What an item is called where it is installed.
pub fn local_name(name: &ItemName, alias: Option<&SkillName>) -> ItemName {
    match (name, alias) {
        (ItemName::Skill(_), Some(alias)) => ItemName::Skill(alias.clone()),
        _ => name.clone(),
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Held {
    pub name: ItemName,
    #[schema(value_type = String)]
    pub version_id: VersionId,
}

/// Opens a bundle stream. A [`BundlePart`] follows for each skill that is `sent`, in order.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Bundle {
    /// Whose token asked.
    pub tenant: TenantId,
    pub user: UserId,
    /// Its current key signs every envelope.
    pub keys: KeyChain,
    pub skills: Vec<Bundled>,
    /// What was asked for and cannot be had.
    pub refused: Vec<Refused>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recalled: Vec<Recalled>,
    /// Changes when the answer to the request does, whatever the client holds.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub fingerprint: Option<Digest>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Bundled {
    pub name: ItemName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub alias: Option<SkillName>,
    /// The version that it was asked for in, by the request or by a skill that depends on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<VersionRef>,
    /// The local keys of the skills in this bundle that it depends on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    pub scope: Scope,
    #[schema(value_type = String)]
    pub version_id: VersionId,
    pub number: u32,
    pub generation: u64,
    #[schema(value_type = Option<String>)]
    pub collection: Option<SkillName>,
    #[schema(value_type = Vec<schema::FileEntry>)]
    pub files: Manifest,
    pub sent: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delta: Option<Delta>,
    /// Of this version's last activation. None for a draft, or if the client has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Envelope>)]
    pub envelope: Option<Arc<Envelope>>,
}

impl Bundled {
    pub fn local_key(&self) -> String {
        local_name(&self.name, self.alias.as_ref()).key()
    }
}

/// The files of a skill that are left out, since a version that the client holds has their bytes.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Delta {
    #[schema(value_type = String)]
    pub base: VersionId,
    /// Positions in the skill's `files`.
    pub omitted: BTreeSet<usize>,
}

impl Delta {
    /// None if the two versions share no bytes.
    pub fn between(base: &Manifest, files: &Manifest) -> Option<Self> {
        let held: HashSet<_> = base.files().iter().map(|file| file.sha256).collect();
        let shared = files.files().iter().enumerate();
        let shared = shared.filter_map(|(at, file)| held.contains(&file.sha256).then_some(at));
        let delta = Self {
            base: base.id(),
            omitted: shared.collect(),
        };
        (!delta.omitted.is_empty()).then_some(delta)
    }

    pub fn omits(delta: Option<&Self>, position: usize) -> bool {
        delta.is_some_and(|delta| delta.omitted.contains(&position))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BundlePart {
    /// The bytes of each file follow, in the manifest's order, but for those that a delta omits.
    Files,
    /// The server could not read this skill whole. Nothing follows for it.
    Failed(Refused),
}
