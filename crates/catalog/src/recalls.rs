//! What has been recalled, and where.

use std::sync::Arc;

use skillyard_db::{DbErr, DbTransaction, TenantTable, entities::recall, find_all, log::Topic};
use skillyard_domain::{Event, ScopeId, TenantId};
use skillyard_skill::VersionId;

use crate::part::{Projection, ROW_BYTES};

pub type Recall = recall::Model;

#[derive(Clone, Default)]
pub struct Recalls(imbl::HashMap<VersionId, Vec<Arc<Recall>>>);

impl Recalls {
    /// The recall that covers this content in that scope: a purge, if there is one.
    pub fn get(&self, scope: &ScopeId, id: VersionId) -> Option<&Arc<Recall>> {
        let covering = self.of(id).iter().filter(|it| it.covers(scope));
        covering.max_by_key(|recall| recall.purged)
    }

    /// Those of this content, whatever their reach.
    pub fn of(&self, id: VersionId) -> &[Arc<Recall>] {
        self.0.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Recall>> {
        self.0.values().flatten()
    }
}

impl FromIterator<Recall> for Recalls {
    fn from_iter<T: IntoIterator<Item = Recall>>(rows: T) -> Self {
        let mut recalls = Self::default();
        for row in rows {
            recalls
                .0
                .entry(*row.version_id)
                .or_default()
                .push(row.into());
        }
        recalls
    }
}

impl Projection for Recalls {
    const TOPIC: Topic = Topic::Recalls;

    fn bytes(&self) -> usize {
        self.0.len() * ROW_BYTES
    }

    async fn refresh(
        &mut self,
        db: &DbTransaction,
        tenant: &TenantId,
        events: Option<&[Event]>,
    ) -> Result<(), DbErr> {
        let id = |event: &Event| match event {
            Event::RecallChanged { version_id, .. } => Some(*version_id),
            _ => None,
        };
        let touched: Option<Vec<_>> = events.map(|events| events.iter().filter_map(id).collect());
        let (select, column) = (recall::Entity::of(tenant), recall::Column::VersionId);
        let rows = find_all(db, select, column, touched.as_deref()).await?;
        for id in touched.iter().flatten() {
            self.0.remove(id);
        }
        self.0.extend(Self::from_iter(rows).0);
        Ok(())
    }
}
