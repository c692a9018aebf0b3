//! Reading a backup into either database. One transaction does it all, and commits only once the
//! store has every object, so a restore that fails leaves the database as it was.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use object_store::{ObjectStoreExt, buffered::BufWriter};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, TransactionTrait,
    sea_query::{self, Expr, ExprTrait, Query},
};
use skillyard_blobs::Store;
use skillyard_db::{Text, schema, write_options};
use skillyard_domain::TenantId;
use tokio::{io::AsyncWriteExt, task::JoinSet};

use crate::{
    epoch,
    fetch::if_present,
    file::{Frame, Mark, Reader},
    objects::Object,
    rows,
};

/// S3 takes parts of 5 MiB or more, and 10,000 of them.
const PART_BYTES: usize = 8 << 20;
const PARALLEL_PUTS: usize = 4;
const DISORDER: &str = "the backup's frames are out of order";

#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// Take the place of a registry that is there.
    pub replace: bool,
    pub keep_tokens: bool,
}

/// Gives the tenants that it restored.
pub async fn restore(
    db: &DatabaseConnection,
    store: &Store,
    path: &Path,
    terms: Terms,
) -> Result<Vec<TenantId>> {
    let (mut reader, header) = Reader::open(path)?;
    ensure!(
        schema::steps().starts_with(&header.schema),
        "the backup's schema is newer than this program; restore it with the release that made it, or a later one"
    );
    let transaction = db.begin_with_options(write_options()).await?;
    let replaced = clear(&transaction, store, terms.replace).await?;
    schema::migrate(&transaction, Some(header.schema.len())).await?;
    let tables = schema::tables(header.schema.len()).await?;
    load(&transaction, store, &mut reader, &tables).await?;
    schema::migrate(&transaction, None).await?;
    let newest = replaced.values().copied().max().unwrap_or(0);
    let tenants = epoch::begin(&transaction, newest, header.taken_at, terms.keep_tokens).await?;
    transaction.commit().await?;

    for tenant in replaced.keys().filter(|it| !tenants.contains(it)) {
        if let Err(cause) = store.delete_objects_of(tenant).await {
            tracing::warn!(%cause, %tenant, "the objects of a replaced tenant are left behind");
        }
    }
    Ok(tenants)
}

/// Drops our tables, and gives the tenants that they held, with their epochs.
async fn clear(
    db: &DatabaseTransaction,
    store: &Store,
    replace: bool,
) -> Result<BTreeMap<TenantId, i64>> {
    schema::lock(db).await?;
    let (steps, mut tenants) = (schema::taken(db).await?.len(), BTreeMap::new());
    if steps > 0 {
        let select = Query::select()
            .columns(["tenant", "epoch"])
            .from("tenants")
            .to_owned();
        for row in db.query_all(&select).await? {
            let (Text(tenant), epoch) = row.try_get_many_by_index::<(Text<TenantId>, i64)>()?;
            tenants.insert(tenant, epoch);
        }
    }
    if !replace {
        ensure!(
            tenants.is_empty(),
            "this database holds a registry; restore into an empty one, or discard all that is in it with `--replace`"
        );
        let first = store.objects().list(Some(&"v1".into())).try_next().await;
        ensure!(
            first.context("cannot read the blob store")?.is_none(),
            "this blob store holds a registry's objects; name an empty one or, if no other registry uses it, add `--replace`"
        );
    }
    let mut names = Vec::from_iter(schema::tables(steps).await?.into_iter().map(|it| it.name));
    // In the order in which a write locks them.
    names.sort_by_key(|name| name != "tenants");
    for name in names.into_iter().chain([schema::STEPS_TABLE.to_owned()]) {
        db.execute(sea_query::Table::drop().table(name).if_exists())
            .await?;
    }
    Ok(tenants)
}

async fn load(
    db: &DatabaseTransaction,
    store: &Store,
    reader: &mut Reader,
    tables: &[schema::Table],
) -> Result<()> {
    let (mut table, mut loaded, mut puts) = (None, 0, JoinSet::new());
    let totals = loop {
        match reader.next()? {
            Frame::Mark(Mark::Table { name, columns }) => {
                let same = |it: &&schema::Table| it.name == name && rows::names(it) == columns;
                let found = tables.iter().find(same);
                table =
                    Some(found.with_context(|| {
                        format!("the table {name} is not as its schema has it")
                    })?);
            }
            Frame::Data(batch) => {
                let table = table.context(DISORDER)?;
                let count = rows::load(db, table, &batch).await;
                loaded += count.with_context(|| format!("cannot fill the table {}", table.name))?;
            }
            Frame::Mark(Mark::Object(object)) => {
                if let Some(mut writer) = write_object(db, store, reader, &object).await? {
                    puts.spawn(async move { writer.shutdown().await });
                }
                if puts.len() >= PARALLEL_PUTS
                    && let Some(put) = puts.join_next().await
                {
                    put?.context("cannot write to the blob store")?;
                }
            }
            Frame::Mark(Mark::End(totals)) => break totals,
            Frame::Mark(_) => bail!(DISORDER),
        }
    };
    while let Some(put) = puts.join_next().await {
        put?.context("cannot write to the blob store")?;
    }
    ensure!(
        loaded == totals.rows,
        "{loaded} of the backup's {} rows went in",
        totals.rows
    );
    Ok(())
}

/// Gives the writer that is left to finish. Of an object that the backup lost to its deletion, the
/// rows go too. One that it has only in part never takes the place of the store's own.
async fn write_object(
    db: &DatabaseTransaction,
    store: &Store,
    reader: &mut Reader,
    object: &Object,
) -> Result<Option<BufWriter>> {
    let writer = BufWriter::with_capacity(Arc::clone(store.objects()), object.key(), PART_BYTES);
    let mut writer = writer.with_max_concurrency(2);
    loop {
        match reader.next()? {
            Frame::Data(bytes) => writer.put(bytes.into()).await?,
            Frame::Mark(Mark::Kept) => return Ok(Some(writer)),
            Frame::Mark(Mark::Damaged) => {
                if if_present(store.objects().head(&object.key()).await)?.is_none() {
                    return Ok(Some(writer));
                }
                writer.abort().await?;
                return Ok(None);
            }
            Frame::Mark(Mark::Gone) => break,
            Frame::Mark(_) => bail!(DISORDER),
        }
    }
    writer.abort().await?;
    let delete = Query::delete()
        .from_table(object.kind.table())
        .and_where(Expr::col("tenant").eq(object.tenant.as_str()))
        .and_where(Expr::col(object.kind.column()).eq(&object.name))
        .to_owned();
    db.execute(&delete).await?;
    Ok(None)
}
