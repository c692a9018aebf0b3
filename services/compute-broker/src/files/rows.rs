//! The index of job files, and the logs of jobs that have not ended.

pub(super) mod file {
    use sea_orm::entity::prelude::*;
    use skillyard_db::Text;
    use skillyard_domain::{ProjectId, RowId, TenantId};
    use skillyard_skill::Digest;

    /// The expiry of a row whose deletion has begun.
    pub const DOOMED: i64 = 0;

    #[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
    #[sea_orm(rs_type = "String", db_type = "Text")]
    pub enum Kind {
        #[sea_orm(string_value = "upload")]
        Upload,
        /// Tar entries: the job's skills, and its inputs that came as text.
        #[sea_orm(string_value = "entries")]
        Entries,
        /// Shares the object of an upload or an output.
        #[sea_orm(string_value = "input")]
        Input,
        #[sea_orm(string_value = "output")]
        Output,
        /// Has no object. Its name says which wanted path was left out, and why.
        #[sea_orm(string_value = "skipped")]
        Skipped,
        #[sea_orm(string_value = "log")]
        Log,
    }

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "job_files")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub project: Text<ProjectId>,
        pub owner: Text<RowId>,
        pub kind: Kind,
        pub name: String,
        pub executable: bool,
        /// Its key under `v1/TENANT/jobs/`.
        pub object: String,
        pub size: i64,
        /// None until the object is whole.
        pub sha256: Option<Text<Digest>>,
        pub expires_at: i64,
    }

    skillyard_db::tenant_table!();
}

pub(super) mod piece {
    use sea_orm::entity::prelude::*;
    use skillyard_db::Text;
    use skillyard_domain::{ProjectId, RowId, TenantId};

    /// The stored log from `starts_at` to `ends_at`, which brings it up to `read_to` of the
    /// provider's. Masking makes the two differ.
    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "job_log_pieces")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub job: Text<RowId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub starts_at: i64,
        pub ends_at: i64,
        /// None if the log is cut here.
        pub read_to: Option<i64>,
        pub project: Text<ProjectId>,
        pub bytes: Vec<u8>,
    }

    skillyard_db::tenant_table!();
}
