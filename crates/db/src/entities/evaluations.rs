//! What the broker measured, for the registry to show and to judge by.

use sea_orm::{QueryOrder, entity::prelude::*};
use skillyard_domain::{
    ContextTokens, EvaluationRun, ItemName, ProjectId, RowId, ScopeId, TenantId, TokenKind, Trial,
    UserId,
};
use skillyard_skill::VersionId;

use crate::{Json, TenantTable, Text};

/// The evaluations of `live_version_id`, run once on it and on a proposed version. It is stored
/// before its jobs and outlasts them, so no run goes unseen.
pub mod evaluation_run {
    use super::*;

    #[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "evaluation_runs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub tenant: Text<TenantId>,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Text<RowId>,
        pub scope: Text<ScopeId>,
        pub name: Text<ItemName>,
        /// Whose jobs they are.
        pub project: Text<ProjectId>,
        pub live_version_id: Text<VersionId>,
        pub proposed_version_id: Option<Text<VersionId>>,
        /// As the registry counted them.
        pub tokens: Option<Json<ContextTokens>>,
        pub trials: Json<Vec<Trial>>,
        pub finished: bool,
        pub asked_by: Text<UserId>,
        pub asker_kind: Text<TokenKind>,
        pub created_at: i64,
    }

    impl Entity {
        /// Oldest first.
        pub fn in_scope(tenant: &TenantId, scope: &ScopeId) -> Select<Self> {
            Self::of(tenant)
                .filter(Column::Scope.eq(scope.to_string()))
                .order_by_asc(Column::Id)
        }

        /// Those of exactly these two versions.
        pub fn between(
            tenant: &TenantId,
            scope: &ScopeId,
            live: VersionId,
            proposed: VersionId,
        ) -> Select<Self> {
            Self::in_scope(tenant, scope)
                .filter(Column::LiveVersionId.eq(live.to_string()))
                .filter(Column::ProposedVersionId.eq(proposed.to_string()))
        }
    }

    impl From<Model> for EvaluationRun {
        fn from(row: Model) -> Self {
            Self {
                id: row.id.0,
                name: row.name.0,
                scope: row.scope.name(),
                project: row.project.0,
                live_version_id: *row.live_version_id,
                proposed_version_id: row.proposed_version_id.map(|id| *id),
                trials: row.trials.0,
                finished: row.finished,
                asked_by: row.asked_by.0,
                asker_kind: *row.asker_kind,
                created_at: row.created_at,
            }
        }
    }

    tenant_table!();
}
