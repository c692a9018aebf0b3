//! A project's secrets. No answer holds a value.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skillyard_domain::{Scope, UserId};
use skillyard_skill::SkillName;
use utoipa::ToSchema;

/// What is left out stays as it is.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SetSecret {
    /// A new secret needs one.
    pub value: Option<String>,
    /// Lets members' jobs give it to the scripts of these skills.
    pub grant: Vec<SecretGrant>,
    pub revoke: Vec<SecretGrant>,
    /// Lets any job of any member have it, and so lets any member read it.
    pub all_members: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretGrant {
    pub scope: Scope,
    #[schema(value_type = String)]
    pub skill: SkillName,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SecretInfo {
    pub name: String,
    pub skills: BTreeSet<SecretGrant>,
    pub all_members: bool,
    pub updated_by: UserId,
    pub updated_at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SecretList {
    pub secrets: Vec<SecretInfo>,
    pub next_offset: Option<u64>,
}
