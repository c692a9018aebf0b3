//! The tables. The `migrations` crate creates them. One that a single service uses is declared there.

/// What every entity has: a tenant, and no relations, since rows are fetched in batches by key.
#[macro_export]
macro_rules! tenant_table {
    () => {
        #[derive(Debug, Clone, Copy, EnumIter, DeriveRelation)]
        pub enum Relation {}

        impl ActiveModelBehavior for ActiveModel {}

        impl $crate::TenantTable for Entity {
            const TENANT: Column = Column::Tenant;
        }
    };
}

mod evaluations;
mod identity;
mod skills;
mod storage;

pub use evaluations::*;
pub use identity::*;
pub use skills::*;
pub use storage::*;
