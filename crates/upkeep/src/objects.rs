//! The objects that one state of the database names. The list waits in a temporary file, so that
//! neither memory nor the length of a snapshot follows the size of the store.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Seek},
};

use anyhow::Result;
use futures_util::TryStreamExt;
use object_store::path::Path;
use sea_orm::{
    ConnectionTrait, DatabaseTransaction, Order, StreamTrait,
    sea_query::{Expr, ExprTrait, Query, SelectStatement},
};
use serde::{Deserialize, Serialize};
use skillyard_blobs::{job_files_of, pack_path};
use skillyard_db::Text;
use skillyard_domain::TenantId;
use skillyard_skill::Digest;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Object {
    pub tenant: TenantId,
    pub kind: Kind,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Pack,
    JobFile,
}

/// An object, and what the database says is in it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Expected {
    pub object: Object,
    pub parts: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Part {
    pub digest: Digest,
    pub start: u64,
    pub size: u64,
}

impl Object {
    pub fn key(&self) -> Path {
        match self.kind {
            Kind::Pack => pack_path(&self.tenant, &self.name),
            Kind::JobFile => job_files_of(&self.tenant).join(self.name.as_str()),
        }
    }

    /// Whether the database, as it is now, still looks for any of `digests` here.
    pub async fn should_have(&self, db: &impl ConnectionTrait, digests: &[Digest]) -> Result<bool> {
        let mut select = self.kind.rows();
        select
            .and_where(Expr::col("tenant").eq(self.tenant.as_str()))
            .and_where(Expr::col(self.kind.column()).eq(&self.name));
        for row in db.query_all(&select).await? {
            if digests.contains(&*row.try_get_by_index::<Text<Digest>>(2)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Kind {
    pub fn table(self) -> &'static str {
        match self {
            Self::Pack => "blobs",
            Self::JobFile => "job_files",
        }
    }

    pub fn column(self) -> &'static str {
        match self {
            Self::Pack => "pack",
            Self::JobFile => "object",
        }
    }

    /// The tenant, object, digest, size and start of each part. By name and not through entities,
    /// since a backup also reads an older schema.
    fn rows(self) -> SelectStatement {
        let tenants = Query::select().column("tenant").from("tenants").to_owned();
        let mut select = Query::select();
        select
            .from(self.table())
            .columns(["tenant", self.column()])
            .and_where(Expr::col("tenant").in_subquery(tenants));
        match self {
            Self::Pack => select.columns(["digest", "size", "start"]),
            // Not one that is being written or deleted, nor the note of an output that was left out.
            Self::JobFile => select
                .distinct()
                .columns(["sha256", "size"])
                .expr(Expr::cust("CAST(0 AS bigint)"))
                .and_where(Expr::col("sha256").is_not_null())
                .and_where(Expr::col("expires_at").ne(0))
                .and_where(Expr::col("kind").ne("skipped")),
        };
        select
    }
}

pub(crate) async fn list(
    db: &DatabaseTransaction,
    kinds: impl IntoIterator<Item = Kind>,
) -> Result<impl Iterator<Item = serde_json::Result<Expected>> + 'static> {
    let mut out = BufWriter::new(tempfile::tempfile()?);
    for kind in kinds {
        let mut select = kind.rows();
        select.order_by_columns([("tenant", Order::Asc), (kind.column(), Order::Asc)]);
        let (mut rows, mut current) = (db.stream(&select).await?, None::<Expected>);
        while let Some(row) = rows.try_next().await? {
            let (Text(tenant), name, Text(digest), size, start) =
                row.try_get_many_by_index::<(Text<TenantId>, String, Text<Digest>, i64, i64)>()?;
            let object = Object { tenant, kind, name };
            if let Some(complete) = current.take_if(|it| it.object != object) {
                serde_json::to_writer(&mut out, &complete)?;
            }
            let (start, size, parts) = (start as u64, size as u64, Vec::new());
            let expected = current.get_or_insert(Expected { object, parts });
            expected.parts.push(Part {
                digest,
                start,
                size,
            });
        }
        if let Some(last) = current {
            serde_json::to_writer(&mut out, &last)?;
        }
    }
    let mut file: File = out.into_inner()?;
    file.rewind()?;
    Ok(serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter())
}
