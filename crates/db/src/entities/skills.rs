//! Skills and collections. A `key` is the portable form of a name.

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::entity::prelude::*;
use skillyard_domain::{
    Actor, Change, ItemName, Level, Mirrored, ProposalState, Scope, ScopeId, Source, Switch, Tag,
    TenantId, TokenKind, UserId,
    policy::{Action, allows},
};
use skillyard_skill::{Manifest, SkillName, Traits, VersionId};

use crate::{Json, Text};

/// What is live under a name. The row is never removed, so its generation never starts again.
pub mod pointer {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "pointers")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<ScopeId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        pub name: Text<ItemName>,
        pub generation: i64,
        pub version_id: Option<Text<VersionId>>,
        /// The number of the version that is live, or was last.
        pub number: i64,
        /// The number of the newest version.
        pub last_number: i64,
        pub collection: Option<Text<SkillName>>,
        /// Keys that it was renamed from, each with the sequence at which that history ends.
        pub former_names: Json<BTreeMap<String, i64>>,
        pub updated_at: i64,
        pub updated_by: Text<UserId>,
    }

    tenant_table!();
}

/// A manifest and what its bytes say, shared by every version with that id.
pub mod content {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "contents")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<VersionId>,
        pub files: Json<Manifest>,
        pub description: String,
        pub has_code: bool,
        pub gate_error: Option<String>,
        pub traits: Json<Traits>,
    }

    tenant_table!();
}

/// A content, stored under a name.
pub mod version {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "versions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<ScopeId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version_id: Text<VersionId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        pub number: i64,
        pub has_code: bool,
        pub author: Text<UserId>,
        pub author_kind: Text<TokenKind>,
        /// Who sent these bytes, and so may see them as a draft.
        pub senders: Json<BTreeSet<UserId>>,
        pub git: Option<Json<Source>>,
        pub mirrored: Option<Json<Mirrored>>,
        /// The sequence at which it last went live; none for a draft.
        pub last_active: Option<i64>,
        pub rolled_back: bool,
        pub created_at: i64,
    }

    impl Model {
        /// Whether it is a draft that this reader of its scope may not see.
        pub fn is_hidden_from(&self, reader: &Actor) -> bool {
            self.last_active.is_none()
                && !self.senders.contains(&reader.user.id)
                && !allows(reader, Action::Oversee(&self.scope))
        }
    }

    tenant_table!();
}

/// A label on a version.
pub mod tag {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "tags")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<ScopeId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub tag: Text<Tag>,
        pub version_id: Text<VersionId>,
    }

    tenant_table!();
}

/// A change that waits, or waited, for an administrator.
pub mod proposal {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "proposals")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub scope: Text<ScopeId>,
        pub key: String,
        pub name: Text<ItemName>,
        /// Shared by the proposals of one push.
        pub push_id: String,
        pub change: Json<Change>,
        /// Of the version that it concerns.
        pub number: Option<i64>,
        pub generation: i64,
        /// What was live at that generation.
        pub base_version_id: Option<Text<VersionId>>,
        pub state: Text<ProposalState>,
        pub author: Text<UserId>,
        pub author_kind: Text<TokenKind>,
        pub created_at: i64,
        pub decided_by: Option<Text<UserId>>,
    }

    tenant_table!();
}

/// A remark on a proposal.
pub mod comment {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "comments")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub proposal_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub author: Text<UserId>,
        pub author_kind: Text<TokenKind>,
        pub text: String,
        pub created_at: i64,
    }

    tenant_table!();
}

/// Whether a skill is in the view, for a tenant, a project or a user.
pub mod switch {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "switches")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub level: Text<Level>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<Scope>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        pub state: Text<Switch>,
    }

    tenant_table!();
}

/// A built-in skill that a server of this database has shipped. The rows are the first tenant's.
pub mod shipped_skill {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "shipped_skills")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
    }

    tenant_table!();
}

/// Content that may not be served or stored within `reach`. A lifted recall has no row.
pub mod recall {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "recalls")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version_id: Text<VersionId>,
        /// A project with its agents, or `org` for the whole tenant.
        #[sea_orm(primary_key, auto_increment = false)]
        pub reach: Text<ScopeId>,
        /// The scopes and keys under which it has been live.
        pub places: Json<BTreeSet<(ScopeId, String)>>,
        /// Those under which it is a draft, with each user who sent it.
        pub drafts: Json<BTreeSet<(ScopeId, String, UserId)>>,
        pub name: Text<ItemName>,
        pub reason: String,
        pub purged: bool,
        pub recalled_by: Text<UserId>,
        pub recalled_at: i64,
    }

    impl Model {
        pub fn covers(&self, scope: &ScopeId) -> bool {
            reaches(&self.reach, scope)
        }
    }

    pub fn reaches(reach: &ScopeId, scope: &ScopeId) -> bool {
        (reach.project()).is_none_or(|project| scope.project() == Some(project))
    }

    tenant_table!();
}

/// A name that a recall left with nothing live. It goes on shadowing its namesakes for as long as
/// its pointer stays at `generation`.
pub mod vacancy {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "vacancies")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<ScopeId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        pub generation: i64,
        pub version_id: Text<VersionId>,
    }

    tenant_table!();
}
