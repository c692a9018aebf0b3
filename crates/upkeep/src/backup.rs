//! Taking a backup beside running servers. It only reads.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction,
    sea_query::{Expr, ExprTrait, Query},
};
use skillyard_blobs::Store;
use skillyard_db::{now, schema};
use skillyard_domain::TenantId;

use crate::{
    fetch::{Step, read_all},
    file::{Header, Mark, Totals, Writer},
    objects::{self, Kind},
    rows, snapshot,
};

const ATTEMPTS: u32 = 5;
const EMPTY: &str = "this database holds no registry; use the server's own settings";

/// A purge, an erasure or a collection took a pack that the snapshot needs.
#[derive(Debug, thiserror::Error)]
#[error("packs were rewritten or removed during each of {ATTEMPTS} attempts; try again later")]
struct Overtaken;

/// `path` exists only once the backup is whole.
pub async fn backup(
    db: &DatabaseConnection,
    store: &Store,
    path: &Path,
    skip_damaged: bool,
) -> Result<Totals> {
    let is_free = !path.try_exists()?;
    ensure!(
        is_free,
        "{} exists already; name a new file",
        path.display()
    );
    for _ in 1..ATTEMPTS {
        match attempt(db, store, path, skip_damaged).await {
            Err(error) if error.is::<Overtaken>() => {
                tracing::info!("a pack was rewritten or removed meanwhile; starting again");
            }
            outcome => return outcome,
        }
    }
    attempt(db, store, path, skip_damaged).await
}

async fn attempt(
    db: &DatabaseConnection,
    store: &Store,
    path: &Path,
    skip_damaged: bool,
) -> Result<Totals> {
    let (taken_at, snapshot) = (now(), snapshot(db).await?);
    let schema = schema::taken(&snapshot).await?;
    ensure!(!schema.is_empty(), EMPTY);
    let tables = schema::tables(schema.len()).await?;
    let header = Header {
        taken_at,
        schema,
        sealed_key: sealed_key(&snapshot).await?,
    };
    let (mut out, mut totals) = (Writer::create(path, header)?, Totals::default());
    for table in &tables {
        let dumped = rows::dump(&snapshot, table, &mut out).await;
        totals.rows += dumped.with_context(|| format!("cannot copy the table {}", table.name))?;
    }
    let exists = |kind: &Kind| tables.iter().any(|table| table.name == kind.table());
    // Jobs' files first, since they are the ones that come and go.
    let list = objects::list(
        &snapshot,
        [Kind::JobFile, Kind::Pack].into_iter().filter(exists),
    );
    let list = list.await?;
    snapshot.rollback().await?;

    read_all(db, store, list, |object, step| match step {
        Step::Begin => out.mark(&Mark::Object(object.clone())),
        Step::Bytes(bytes) => {
            totals.bytes += bytes.len() as u64;
            out.data(bytes)
        }
        Step::Whole => {
            totals.objects += 1;
            out.mark(&Mark::Kept)
        }
        Step::Gone if object.kind == Kind::Pack => Err(Overtaken.into()),
        Step::Gone => out.mark(&Mark::Gone),
        Step::Damaged(damage) if skip_damaged => {
            totals.damage.push(damage);
            out.mark(&Mark::Damaged)
        }
        Step::Damaged(damage) => bail!(
            "no backup was made, since {damage}; check SKILLYARD_BLOB_URL, see all damage with \
             `skillyard admin verify`, or back up the rest with `--skip-damaged`"
        ),
    })
    .await?;
    out.finish(totals.clone())?;
    Ok(totals)
}

async fn sealed_key(db: &DatabaseTransaction) -> Result<(TenantId, String)> {
    let tenant = TenantId::default();
    let select = Query::select()
        .column("sealed_private_key")
        .from("signing_keys")
        .and_where(Expr::col("tenant").eq(tenant.as_str()))
        .and_where(Expr::col("retired_at").is_null())
        .to_owned();
    let row = db.query_one(&select).await?.context(EMPTY)?;
    Ok((tenant, row.try_get_by_index(0)?))
}
