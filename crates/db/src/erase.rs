//! Deleting the rows of a tenant that no longer exists.

use sea_orm::{
    ConnectionTrait, DbErr,
    sea_query::{Expr, ExprTrait, Query},
};
use skillyard_domain::TenantId;

use crate::schema;

/// Table by table, so that no writer waits for all of it. Returns how many rows there were.
pub async fn delete_rows_of(db: &impl ConnectionTrait, tenant: &TenantId) -> Result<u64, DbErr> {
    let mut rows = 0;
    for table in schema::tables(schema::steps().len()).await? {
        let delete = Query::delete()
            .from_table(table.name)
            .and_where(Expr::col("tenant").eq(tenant.as_str()))
            .to_owned();
        rows += db.execute(&delete).await?.rows_affected();
    }
    Ok(rows)
}
