//! Counts by version, the newest failures of each, and how much each user has just reported.

use sea_orm::entity::prelude::*;
use skillyard_db::Text;
use skillyard_domain::{ScopeId, TenantId, TokenKind, UserId};
use skillyard_skill::VersionId;

pub(super) mod count {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "outcome_counts")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<ScopeId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version_id: Text<VersionId>,
        pub number: i64,
        pub successes: i64,
        pub failures: i64,
    }

    skillyard_db::tenant_table!();
}

pub(super) mod failure {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "outcome_failures")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub scope: Text<ScopeId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version_id: Text<VersionId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub note: String,
        pub reporter: Text<UserId>,
        pub reporter_kind: Text<TokenKind>,
        pub created_at: i64,
    }

    skillyard_db::tenant_table!();
}

pub(super) mod reporter {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "outcome_reporters")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub reporter: Text<UserId>,
        /// Since the Unix epoch.
        pub minute: i64,
        pub reports: i64,
    }

    skillyard_db::tenant_table!();
}
