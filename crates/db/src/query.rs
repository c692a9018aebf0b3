//! Queries over many rows, in batches that both databases accept.

use std::fmt::Display;

use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, DbErr, DeleteMany, EntityTrait,
    FromQueryResult, IdenStatic, IntoActiveModel, Iterable, ModelTrait, PrimaryKeyToColumn,
    QueryFilter, QueryTrait, RuntimeErr, Select, UpdateMany, Value, Values, sea_query::OnConflict,
};
use skillyard_domain::TenantId;

/// Times the widest table, well below SQLite's 32,766 parameters a statement.
const BATCH: usize = 500;
/// Decoding or encoding them takes about as long as a usual request.
const FEW_ROWS: usize = 32;
const NUL_IN_TEXT: &str = "text holds the character NUL";
const CHARACTER_NOT_IN_REPERTOIRE: &str = "22021";

/// A table whose rows each belong to a tenant, as all do.
pub trait TenantTable: EntityTrait {
    const TENANT: Self::Column;

    /// Where every query starts.
    fn of(tenant: &TenantId) -> Select<Self> {
        Self::find().filter(Self::TENANT.eq(tenant.as_str()))
    }

    fn update_in(tenant: &TenantId) -> UpdateMany<Self> {
        Self::update_many().filter(Self::TENANT.eq(tenant.as_str()))
    }

    fn delete_in(tenant: &TenantId) -> DeleteMany<Self> {
        Self::delete_many().filter(Self::TENANT.eq(tenant.as_str()))
    }
}

/// Does work on that many rows. If they are many it takes another thread, since an async worker
/// serves other tenants too.
pub async fn by_size<T: Send + 'static>(
    rows: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, DbErr> {
    if rows <= FEW_ROWS {
        return Ok(work());
    }
    let done = skillyard_background::run(work).await;
    done.map_err(|cause| DbErr::Custom(cause.to_string()))
}

/// All rows of `select`, which may be many.
pub async fn find_many<E: EntityTrait>(
    db: &impl ConnectionTrait,
    select: Select<E>,
) -> Result<Vec<E::Model>, DbErr> {
    let statement = select.build(db.get_database_backend());
    let rows = db.query_all_raw(statement).await?;
    let decode = |row| E::Model::from_query_result(&row, "");
    by_size(rows.len(), move || rows.into_iter().map(decode).collect()).await?
}

/// The rows of `select` whose `column` is one of `values`.
pub async fn find_in<E: EntityTrait>(
    db: &impl ConnectionTrait,
    select: Select<E>,
    column: E::Column,
    values: impl IntoIterator<Item: Display>,
) -> Result<Vec<E::Model>, DbErr> {
    let mut values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
    values.sort_unstable();
    values.dedup();
    let mut rows = Vec::with_capacity(values.len());
    for batch in values.chunks(BATCH) {
        rows.extend(find_many(db, select.clone().filter(column.is_in(batch))).await?);
    }
    Ok(rows)
}

/// As [`find_in`], or with no values given, every row.
pub async fn find_all<E: EntityTrait>(
    db: &impl ConnectionTrait,
    select: Select<E>,
    column: E::Column,
    only: Option<&[impl Display]>,
) -> Result<Vec<E::Model>, DbErr> {
    match only {
        Some(values) => find_in(db, select, column, values).await,
        None => find_many(db, select).await,
    }
}

type ActiveModel<M> = <<M as ModelTrait>::Entity as EntityTrait>::ActiveModel;

/// Inserts the rows whose key is free, and returns how many those were.
pub async fn insert_new<M>(
    db: &impl ConnectionTrait,
    rows: impl IntoIterator<Item = M>,
) -> Result<u64, DbErr>
where
    M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<ActiveModel<M>> + 'static,
    ActiveModel<M>: ActiveModelTrait<Entity = M::Entity>,
{
    let keep = OnConflict::columns(key_columns::<M::Entity>())
        .do_nothing()
        .to_owned();
    insert(db, rows, keep).await
}

/// Inserts the rows, each in place of any with its key.
pub async fn upsert<M>(
    db: &impl ConnectionTrait,
    rows: impl IntoIterator<Item = M>,
) -> Result<(), DbErr>
where
    M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<ActiveModel<M>> + 'static,
    ActiveModel<M>: ActiveModelTrait<Entity = M::Entity>,
{
    let key = key_columns::<M::Entity>();
    let others = <M::Entity as EntityTrait>::Column::iter()
        .filter(|column| key.iter().all(|part| part.as_str() != column.as_str()));
    let replace = OnConflict::columns(key.clone())
        .update_columns(others)
        .to_owned();
    insert(db, rows, replace).await.map(drop)
}

async fn insert<M>(
    db: &impl ConnectionTrait,
    rows: impl IntoIterator<Item = M>,
    on_conflict: OnConflict,
) -> Result<u64, DbErr>
where
    M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<ActiveModel<M>> + 'static,
    ActiveModel<M>: ActiveModelTrait<Entity = M::Entity>,
{
    let (mut rows, backend) = (rows.into_iter().peekable(), db.get_database_backend());
    let mut written = 0;
    while rows.peek().is_some() {
        let batch: Vec<_> = rows.by_ref().take(BATCH).collect();
        let on_conflict = on_conflict.clone();
        let statement = by_size(batch.len(), move || {
            let statement = M::Entity::insert_many(batch.into_iter().map(M::into_active_model));
            statement.on_conflict(on_conflict).build(backend)
        });
        let statement = statement.await?;
        let has_nul = |value: &Value| matches!(value, Value::String(Some(it)) if it.contains('\0'));
        if statement.values.iter().flat_map(Values::iter).any(has_nul) {
            return Err(DbErr::Type(NUL_IN_TEXT.to_owned()));
        }
        written += db.execute_raw(statement).await?.rows_affected();
    }
    Ok(written)
}

/// Whether a statement was refused for a NUL in its text. Postgres takes none, so SQLite is given
/// none to store: its rows may move to Postgres.
pub fn is_about_nul(error: &DbErr) -> bool {
    match error {
        DbErr::Type(message) => message == NUL_IN_TEXT,
        DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause)) => {
            let state = cause.as_database_error().and_then(|refusal| refusal.code());
            state.is_some_and(|state| state == CHARACTER_NOT_IN_REPERTOIRE)
        }
        _ => false,
    }
}

fn key_columns<E: EntityTrait>() -> Vec<E::Column> {
    E::PrimaryKey::iter()
        .map(PrimaryKeyToColumn::into_column)
        .collect()
}
