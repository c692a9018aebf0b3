//! The table, and the rate limit that it counts.

use std::time::Duration;

use sea_orm::{ExprTrait, Select, entity::prelude::*};
use skillyard_db::{Db, Json, TenantTable, Text, now, tenant_table};
use skillyard_domain::{ProjectId, RowId, TenantId, UserId};
use skillyard_platform::{ApiError, ApiResult};
use url::Url;

const MINUTE_MICROS: i64 = 60_000_000;

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "endpoints")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub project: Text<ProjectId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Text<RowId>,
    pub url: Text<Url>,
    pub sealed_credential: Option<String>,
    pub credential_header: Option<String>,
    pub health_path: String,
    pub allowed_paths: Json<Vec<String>>,
    pub requests_per_minute: i64,
    /// When its bucket of a minute's calls will be full again.
    pub full_at_micros: i64,
    pub updated_by: Text<UserId>,
    pub updated_at: i64,
}

tenant_table!();

pub fn of_project(tenant: &TenantId, project: &ProjectId) -> Select<Entity> {
    Entity::of(tenant).filter(Column::Project.eq(project.as_str()))
}

impl Model {
    /// So that a credential opens only for the origin that it was given for.
    pub fn purpose(&self) -> String {
        let origin = self.url.origin().ascii_serialization();
        format!(
            "endpoint credential {}/{} {origin}",
            *self.project, *self.id
        )
    }

    /// Takes one call from the bucket. It is one statement, so the limit is exact across replicas,
    /// with or without Redis. A call that this row already rules out costs no write.
    pub async fn count_call(&self, db: &Db) -> ApiResult<()> {
        let (now, interval) = (now() * 1000, MINUTE_MICROS / self.requests_per_minute);
        let latest = now + MINUTE_MICROS - interval;
        let start =
            Expr::case(Column::FullAtMicros.lt(now), now).finally(Expr::col(Column::FullAtMicros));
        let take = Entity::update_in(&self.tenant)
            .col_expr(Column::FullAtMicros, Expr::Case(start.into()).add(interval))
            .filter(Column::Project.eq(self.project.as_str()))
            .filter(Column::Id.eq(self.id.as_str()))
            .filter(Column::FullAtMicros.lte(latest));
        let wait = match self.full_at_micros - latest {
            wait @ 1.. => wait,
            _ if take.exec(db.writer()).await?.rows_affected == 1 => return Ok(()),
            _ => interval,
        };
        Err(ApiError::rate_limited(
            format_args!(
                "the endpoint `{}` is over its limit of {} calls a minute",
                *self.id, self.requests_per_minute
            ),
            Duration::from_micros(wait.unsigned_abs()),
        ))
    }
}
