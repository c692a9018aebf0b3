//! Any table's rows as JSON arrays, with bytes in base64. A column's type comes from the schema, so
//! a value means the same on both databases.

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::TryStreamExt;
use sea_orm::{
    ConnectionTrait, DatabaseTransaction, DbBackend, DbErr, QueryResult, StreamTrait, Value,
    sea_query::{Expr, ExprTrait, Query},
};
use serde_json::Value as Json;
use skillyard_db::schema::{Kind, Table};

use crate::file::{Mark, Writer};

/// Both databases take 32,766 parameters a statement.
const BATCH_VALUES: usize = 10_000;
const BATCH_BYTES: usize = 1 << 20;

pub(crate) fn names(table: &Table) -> Vec<String> {
    table.columns.iter().map(|(name, _)| name.clone()).collect()
}

/// Leaves out the rows of a tenant that is being erased. Returns how many it wrote.
pub(crate) async fn dump(db: &DatabaseTransaction, table: &Table, out: &mut Writer) -> Result<u64> {
    out.mark(&Mark::Table {
        name: table.name.clone(),
        columns: names(table),
    })?;
    let tenants = Query::select().column("tenant").from("tenants").to_owned();
    let select = Query::select()
        .columns(names(table))
        .from(table.name.clone())
        .and_where(Expr::col("tenant").in_subquery(tenants))
        .to_owned();
    let mut rows = db.stream(&select).await?;
    let (mut batch, mut values, mut count) = (Vec::new(), 0, 0);
    while let Some(row) = rows.try_next().await? {
        let cells = table.columns.iter().enumerate();
        let cells = cells.map(|(index, &(_, kind))| encode(&row, index, kind));
        serde_json::to_writer(&mut batch, &cells.collect::<Result<Vec<_>, _>>()?)?;
        batch.push(b'\n');
        (values, count) = (values + table.columns.len(), count + 1);
        if values >= BATCH_VALUES || batch.len() >= BATCH_BYTES {
            out.data(&std::mem::take(&mut batch))?;
            values = 0;
        }
    }
    if !batch.is_empty() {
        out.data(&batch)?;
    }
    Ok(count)
}

/// Inserts one batch, and returns how many rows it had.
pub(crate) async fn load(db: &DatabaseTransaction, table: &Table, batch: &[u8]) -> Result<u64> {
    let mut insert = Query::insert();
    insert.into_table(table.name.clone()).columns(names(table));
    for row in serde_json::Deserializer::from_slice(batch).into_iter::<Vec<Json>>() {
        let row = row?;
        ensure!(row.len() == table.columns.len(), "a row has other columns");
        let mut values = Vec::with_capacity(row.len());
        for (mut cell, (column, kind)) in row.into_iter().zip(&table.columns) {
            if let Json::String(text) = &mut cell
                && ConnectionTrait::get_database_backend(db) == DbBackend::Postgres
                && text.contains('\0')
            {
                let table = &table.name;
                tracing::warn!("Postgres holds no NUL, so one in {table}.{column} becomes U+FFFD");
                *text = text.replace('\0', "\u{fffd}");
            }
            values.push(decode(cell, *kind).with_context(|| column.clone())?.into());
        }
        insert.values(values)?;
    }
    Ok(db.execute(&insert).await?.rows_affected())
}

fn encode(row: &QueryResult, index: usize, kind: Kind) -> Result<Json, DbErr> {
    Ok(match kind {
        Kind::Text => row.try_get_by_index::<Option<String>>(index)?.into(),
        Kind::Integer => row.try_get_by_index::<Option<i64>>(index)?.into(),
        Kind::Boolean => row.try_get_by_index::<Option<bool>>(index)?.into(),
        Kind::Bytes => {
            let bytes = row.try_get_by_index::<Option<Vec<u8>>>(index)?;
            bytes.map(|bytes| BASE64_STANDARD.encode(bytes)).into()
        }
    })
}

fn decode(cell: Json, kind: Kind) -> Result<Value> {
    Ok(match (kind, cell) {
        (Kind::Text, Json::Null) => Value::String(None),
        (Kind::Integer, Json::Null) => Value::BigInt(None),
        (Kind::Boolean, Json::Null) => Value::Bool(None),
        (Kind::Bytes, Json::Null) => Value::Bytes(None),
        (Kind::Text, Json::String(text)) => text.into(),
        (Kind::Integer, Json::Number(it)) => it.as_i64().context("it is no integer")?.into(),
        (Kind::Boolean, Json::Bool(flag)) => flag.into(),
        (Kind::Bytes, Json::String(text)) => BASE64_STANDARD.decode(text)?.into(),
        _ => bail!("a value is of another type than its column"),
    })
}
