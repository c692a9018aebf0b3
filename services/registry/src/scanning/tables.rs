//! The tables.

pub mod waiver {
    use sea_orm::entity::prelude::*;
    use skillyard_api::Waiver;
    use skillyard_db::{Text, tenant_table};
    use skillyard_domain::{TenantId, UserId};

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "waivers")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub finding: String,
        pub reason: String,
        pub waived_by: Text<UserId>,
        pub created_at: i64,
    }

    tenant_table!();

    impl From<Model> for Waiver {
        fn from(row: Model) -> Self {
            Self {
                finding: row.finding,
                reason: row.reason,
                waived_by: row.waived_by.0,
                created_at: row.created_at,
            }
        }
    }
}

pub mod scanner {
    use sea_orm::entity::prelude::*;
    use skillyard_db::{Text, tenant_table};
    use skillyard_domain::{TenantId, UserId};

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "scanners")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        /// New each time that it is set, so that a former scanner's answers count for nothing.
        pub id: String,
        pub origin: String,
        pub sealed_url: String,
        pub sealed_key: String,
        pub created_by: Text<UserId>,
    }

    tenant_table!();
}

pub mod scan {
    use sea_orm::entity::prelude::*;
    use skillyard_api::{Scan, ScanState, ScannerFinding};
    use skillyard_db::{Json, TenantTable, Text, Write, tenant_table};
    use skillyard_domain::TenantId;
    use skillyard_skill::VersionId;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "scans")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version_id: Text<VersionId>,
        pub state: Json<ScanState>,
        pub findings: Json<Vec<ScannerFinding>>,
        pub created_at: i64,
        /// When a replica may next send it. None once it is settled.
        pub due_at: Option<i64>,
    }

    tenant_table!();

    pub fn of_version(tenant: &TenantId, id: VersionId) -> Select<Entity> {
        Entity::of(tenant).filter(Column::VersionId.eq(id.to_string()))
    }

    pub fn pending(write: &Write, id: VersionId) -> Model {
        Model {
            tenant: Text(write.tenant().clone()),
            version_id: Text(id),
            state: Json(ScanState::Pending { last_error: None }),
            findings: Json(Vec::new()),
            created_at: write.at(),
            due_at: Some(write.at()),
        }
    }

    impl From<Model> for Scan {
        fn from(row: Model) -> Self {
            Self {
                state: row.state.0,
                findings: row.findings.0,
            }
        }
    }
}
