//! The log, and the index of the blob store.

use sea_orm::entity::prelude::*;
use skillyard_domain::TenantId;
use skillyard_skill::Digest;

use crate::{Json, Text};

/// One entry of the log.
pub mod event {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "events")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub sequence: i64,
        pub topic: String,
        /// The event's `type`. With `actor` and `at`, a copy from `record` to filter by.
        pub kind: String,
        pub actor: String,
        pub at: i64,
        pub subject: Option<String>,
        /// A `Record`, as the JSON that was hashed.
        pub record: String,
        /// SHA-256 of the previous entry's hash and then `record`.
        pub chain: Text<Digest>,
    }

    tenant_table!();
}

/// Where a blob lies.
pub mod blob {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "blobs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub digest: Text<Digest>,
        pub pack: String,
        pub start: i64,
        pub size: i64,
    }

    tenant_table!();
}

/// An upload under way: its packs may exist with no blob pointing into them yet.
pub mod lease {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "leases")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub bytes: i64,
        pub expires_at: i64,
    }

    tenant_table!();
}

/// What a tenant uses and may use. Without a limit of its own it has the server's default.
pub mod quota {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "quotas")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        pub max_bytes: Option<i64>,
        pub max_skills: Option<i64>,
        pub used_bytes: i64,
        pub used_skills: i64,
    }

    tenant_table!();
}

/// The part of a purge that no transaction can do. Any replica finishes it, and each drops its
/// caches when it first sees the row.
pub mod erasure {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "erasures")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        /// Blobs to take out of the index first, unless a version that is not purged has them.
        pub digests: Json<Vec<Digest>>,
        pub finished: bool,
    }

    tenant_table!();
}
