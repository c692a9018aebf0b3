//! What is live in each of a tenant's scopes.

use std::{collections::HashMap, sync::Arc};

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect,
    Select, sea_query::Expr,
};
use skillyard_db::{
    DbErr, DbTransaction, TenantTable, by_size,
    entities::{content, pointer, vacancy},
    find_in, find_many,
    log::Topic,
};
use skillyard_domain::{Event, ScopeId, TenantId};
use skillyard_skill::VersionId;

use crate::{Content, Live, Shelf, Vacancy, part::Projection};

/// An async worker receives the rows of one statement without a break for other tenants.
const PAGE: usize = 500;

#[derive(Clone, Default)]
pub struct Skills(imbl::OrdMap<ScopeId, Shelf>);

impl Skills {
    pub fn shelf(&self, scope: &ScopeId) -> Option<&Shelf> {
        self.0.get(scope)
    }
}

impl Projection for Skills {
    const TOPIC: Topic = Topic::Pointers;

    fn bytes(&self) -> usize {
        self.0.values().map(Shelf::bytes).sum()
    }

    async fn refresh(
        &mut self,
        db: &DbTransaction,
        tenant: &TenantId,
        events: Option<&[Event]>,
    ) -> Result<(), DbErr> {
        if let Some(events) = events {
            let places = events.iter().filter_map(place_of).collect();
            return self
                .take_in(db, tenant, pointers_at(db, tenant, places).await?)
                .await;
        }
        let vacancies = find_many(db, vacancy::Entity::of(tenant)).await?;
        let places = vacancies.iter().map(|row| (&*row.scope, row.key.clone()));
        let vacant = pointers_at(db, tenant, places.collect()).await?;
        self.take_in(db, tenant, vacant).await?;
        let mut after = None;
        loop {
            let page = find_many(db, live_pointers(tenant, after)).await?;
            after = page
                .get(PAGE - 1)
                .map(|last| (last.scope.to_string(), last.key.clone()));
            self.take_in(db, tenant, page).await?;
            if after.is_none() {
                return Ok(());
            }
        }
    }
}

impl Skills {
    async fn take_in(
        &mut self,
        db: &DbTransaction,
        tenant: &TenantId,
        pointers: Vec<pointer::Model>,
    ) -> Result<(), DbErr> {
        let empty = pointers.iter().filter(|row| row.version_id.is_none());
        let (all, keys) = (vacancy::Entity::of(tenant), empty.map(|row| &row.key));
        let vacancies = find_in(db, all, vacancy::Column::Key, keys).await?;
        let ids = pointers.iter().filter_map(|it| it.version_id.as_deref());
        let contents = find_contents(db, tenant, ids.copied()).await?;
        let mut skills = std::mem::take(self);
        *self = by_size(pointers.len(), move || {
            skills
                .apply(pointers, vacancies, &contents)
                .map(|()| skills)
        })
        .await??;
        Ok(())
    }

    fn apply(
        &mut self,
        pointers: Vec<pointer::Model>,
        vacancies: Vec<vacancy::Model>,
        contents: &Contents,
    ) -> Result<(), DbErr> {
        let vacancies: HashMap<_, _> = (vacancies.into_iter())
            .map(|row| ((row.scope.0, row.key, row.generation), *row.version_id))
            .collect();
        for row in pointers {
            let shelf = self.0.entry(row.scope.0.clone()).or_default();
            let Some(id) = row.version_id else {
                let recalled = vacancies.get(&(row.scope.0, row.key.clone(), row.generation));
                let vacancy = recalled.map(|&recalled| Vacancy {
                    recalled,
                    member_of: row.collection.map(|collection| collection.0),
                });
                shelf.remove(row.key, vacancy);
                continue;
            };
            shelf.insert(Live {
                name: row.name.0,
                content: contents.get(*id)?,
                number: row.number as u32,
                generation: row.generation as u64,
                member_of: row.collection.map(|collection| collection.0),
                updated: Some((row.updated_at, row.updated_by.0)),
            });
        }
        Ok(())
    }
}

/// A page of them, after that scope and key.
fn live_pointers(tenant: &TenantId, after: Option<(String, String)>) -> Select<pointer::Entity> {
    let (scope, key) = (pointer::Column::Scope, pointer::Column::Key);
    let place = Expr::tuple([Expr::col(scope), Expr::col(key)]);
    let is_later = after.map(|(scope, key)| place.gt(Expr::tuple([scope.into(), key.into()])));
    pointer::Entity::of(tenant)
        .filter(pointer::Column::VersionId.is_not_null())
        .filter(Condition::all().add_option(is_later))
        .order_by_asc(scope)
        .order_by_asc(key)
        .limit(PAGE as u64)
}

fn place_of(event: &Event) -> Option<(&ScopeId, String)> {
    match event {
        Event::PointerMoved(moved) => Some((&moved.scope, moved.name.key())),
        Event::NameCleared { scope, name } => Some((scope, name.key())),
        _ => None,
    }
}

async fn pointers_at(
    db: &DbTransaction,
    tenant: &TenantId,
    places: Vec<(&ScopeId, String)>,
) -> Result<Vec<pointer::Model>, DbErr> {
    let mut keys: HashMap<&ScopeId, Vec<String>> = HashMap::new();
    for (scope, key) in places {
        keys.entry(scope).or_default().push(key);
    }
    let mut rows = Vec::new();
    for (scope, keys) in keys {
        let select =
            pointer::Entity::of(tenant).filter(pointer::Column::Scope.eq(scope.to_string()));
        rows.extend(find_in(db, select, pointer::Column::Key, keys).await?);
    }
    Ok(rows)
}

pub struct Contents(HashMap<VersionId, Arc<Content>>);

impl Contents {
    /// Every stored version has its content, so a miss is a damaged database.
    pub fn get(&self, id: VersionId) -> Result<Arc<Content>, DbErr> {
        self.0
            .get(&id)
            .cloned()
            .ok_or_else(|| DbErr::RecordNotFound(format!("content {id}")))
    }
}

pub async fn find_contents(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    ids: impl IntoIterator<Item = VersionId>,
) -> Result<Contents, DbErr> {
    let rows = find_in(db, content::Entity::of(tenant), content::Column::Id, ids).await?;
    let count = rows.len();
    let keyed = rows.into_iter().map(|row| (*row.id, Arc::new(row.into())));
    by_size(count, || Contents(keyed.collect())).await
}
