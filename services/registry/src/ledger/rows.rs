//! The rows that a ledger works on, and which of them it has changed.

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::{ColumnTrait, ModelTrait, QueryFilter};
use skillyard_catalog::Recalls;
use skillyard_db::{
    DbErr, DbTransaction, TenantTable, Write,
    entities::{content, pointer, proposal, recall, tag, vacancy, version},
    find_in, insert_new, upsert,
};
use skillyard_domain::{Change, ProposalState, ScopeId, Tag};
use skillyard_skill::VersionId;

use super::{Intent, Request};
use crate::checks::Vetted;

pub(super) struct Rows {
    pub pointers: Tracked<String, pointer::Model>,
    pub versions: Tracked<(String, VersionId), version::Model>,
    pub tags: Tracked<(String, Tag), tag::Model>,
    pub removed_tags: Vec<tag::Model>,
    /// By key and id; those that were open, and those opened since.
    pub proposals: Tracked<(String, String), proposal::Model>,
    pub new_contents: Vec<content::Model>,
    /// Of the versions that the requests name.
    pub recalls: Recalls,
    pub vacancies: Vec<vacancy::Model>,
}

pub(super) struct Tracked<K, V> {
    rows: BTreeMap<K, V>,
    changed: BTreeSet<K>,
}

impl<K: Ord + Clone, V> Tracked<K, V> {
    fn new(rows: Vec<V>, key: impl Fn(&V) -> K) -> Self {
        Self {
            rows: rows.into_iter().map(|row| (key(&row), row)).collect(),
            changed: BTreeSet::new(),
        }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.rows.get(key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.rows.values()
    }

    pub fn from(&self, key: K) -> impl Iterator<Item = &V> {
        self.rows.range(key..).map(|(_, row)| row)
    }

    pub fn put(&mut self, key: K, row: V) {
        self.changed.insert(key.clone());
        self.rows.insert(key, row);
    }

    fn into_changed(self) -> impl Iterator<Item = V> {
        let changed = self.changed;
        self.rows
            .into_iter()
            .filter(move |(key, _)| changed.contains(key))
            .map(|(_, row)| row)
    }
}

/// What a set of requests can touch. A name's whole history is needed only to rename it or to bring it
/// back.
#[derive(Default)]
struct Needs {
    keys: Vec<String>,
    version_ids: Vec<VersionId>,
    tags_of: Vec<String>,
    histories_of: Vec<String>,
    may_go_back: BTreeSet<String>,
}

impl Needs {
    fn of(requests: &[Request]) -> Self {
        let mut needs = Self::default();
        for request in requests {
            let key = request.name.key();
            if let Intent::Store { checked, .. } = &request.intent {
                needs.version_ids.push(checked.content().id);
            }
            if let Intent::Recall {
                version_id,
                fallback,
            } = request.intent
            {
                needs.version_ids.push(version_id);
                needs.version_ids.extend(fallback);
                needs.tags_of.push(key.clone());
            }
            let change = request.intent.vetted().map(Vetted::change);
            needs
                .version_ids
                .extend(change.and_then(Change::version_id));
            match change {
                Some(Change::Activate { .. } | Change::Rollback { .. }) => {
                    needs.may_go_back.insert(key.clone());
                }
                Some(Change::Tag { .. }) => needs.tags_of.push(key.clone()),
                Some(Change::Rename { to }) => {
                    needs.keys.push(to.key());
                    needs.tags_of.extend([key.clone(), to.key()]);
                    needs.histories_of.extend([key.clone(), to.key()]);
                }
                _ => {}
            }
            needs.keys.push(key);
        }
        needs
    }
}

impl Rows {
    pub async fn load(write: &Write, scope: &ScopeId, requests: &[Request]) -> Result<Self, DbErr> {
        let (db, tenant, scope) = (write.connection(), write.tenant(), &scope.to_string());
        let mut needs = Needs::of(requests);

        let (select, ids) = (recall::Entity::of(tenant), &needs.version_ids);
        let recalls = find_in(db, select, recall::Column::VersionId, ids).await?;

        let select = pointer::Entity::of(tenant).filter(pointer::Column::Scope.eq(scope));
        let pointers = find_in(db, select, pointer::Column::Key, &needs.keys).await?;
        needs
            .version_ids
            .extend(pointers.iter().filter_map(|row| row.version_id.as_deref()));

        let select = tag::Entity::of(tenant).filter(tag::Column::Scope.eq(scope));
        let tags = find_in(db, select, tag::Column::Key, &needs.tags_of).await?;

        needs
            .version_ids
            .extend(tags.iter().map(|row| *row.version_id));

        let revived = pointers
            .iter()
            .filter(|row| row.version_id.is_none() && needs.may_go_back.contains(&row.key));
        needs
            .histories_of
            .extend(revived.map(|row| row.key.clone()));

        let select = version::Entity::of(tenant).filter(version::Column::Scope.eq(scope));
        let mut versions = find_in(
            db,
            select.clone(),
            version::Column::VersionId,
            &needs.version_ids,
        )
        .await?;
        versions.extend(find_in(db, select, version::Column::Key, &needs.histories_of).await?);

        let select = proposal::Entity::of(tenant)
            .filter(proposal::Column::State.eq(ProposalState::Open.as_str()))
            .filter(proposal::Column::Scope.eq(scope));
        let proposals = find_in(db, select, proposal::Column::Key, &needs.keys).await?;

        Ok(Self {
            pointers: Tracked::new(pointers, |row| row.key.clone()),
            versions: Tracked::new(versions, |row| (row.key.clone(), *row.version_id)),
            tags: Tracked::new(tags, |row| (row.key.clone(), row.tag.0.clone())),
            removed_tags: Vec::new(),
            proposals: Tracked::new(proposals, |row| (row.key.clone(), row.id.clone())),
            new_contents: Vec::new(),
            recalls: recalls.into_iter().collect(),
            vacancies: Vec::new(),
        })
    }

    /// The versions that `requests` could make live for the first time.
    pub fn never_live(&self, requests: &[Request]) -> Vec<VersionId> {
        let first_time = |request: &Request| {
            let id = match &request.intent {
                Intent::Store { checked, .. } => checked.content().id,
                intent => intent.vetted()?.change().version_id()?,
            };
            let row = self.versions.get(&(request.name.key(), id));
            row.is_none_or(|row| row.last_active.is_none())
                .then_some(id)
        };
        requests.iter().filter_map(first_time).collect()
    }

    pub async fn save(self, db: &DbTransaction) -> Result<(), DbErr> {
        insert_new(db, self.new_contents).await?;
        upsert(db, self.versions.into_changed()).await?;
        upsert(db, self.pointers.into_changed()).await?;
        upsert(db, self.vacancies).await?;
        upsert(db, self.tags.into_changed()).await?;
        for tag in self.removed_tags {
            tag.delete(db).await?;
        }
        upsert(db, self.proposals.into_changed()).await
    }
}
