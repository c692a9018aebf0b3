//! What signing stores.

pub mod key {
    use sea_orm::entity::prelude::*;
    use skillyard_db::{Text, tenant_table};
    use skillyard_domain::TenantId;
    use skillyard_signing::KeyChain;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "activation_keys")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        /// Of the current key. A retired one is not kept.
        pub sealed_seed: String,
        pub chain: skillyard_db::Json<KeyChain>,
    }

    tenant_table!();
}

pub mod signature {
    use sea_orm::entity::prelude::*;
    use skillyard_db::{Text, tenant_table};
    use skillyard_domain::{ScopeId, TenantId};
    use skillyard_signing::{Envelope, Fingerprint};
    use skillyard_skill::VersionId;

    /// One activation.
    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "signatures")]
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
        pub generation: i64,
        pub signer: Text<Fingerprint>,
        pub envelope: skillyard_db::Json<Envelope>,
    }

    tenant_table!();
}
