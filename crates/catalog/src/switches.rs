//! Which skills are enabled for whom.

use skillyard_db::{DbErr, DbTransaction, TenantTable, entities::switch, log::Topic};
use skillyard_domain::{Event, Level, Scope, Switch, TenantId};

use crate::part::{Projection, ROW_BYTES};

#[derive(Clone, Default)]
pub struct Switches(imbl::HashMap<Level, Layer>);

/// The switches of one level, by the portable form of a name.
#[derive(Clone, Default)]
pub struct Layer(imbl::HashMap<String, Vec<(Scope, Switch)>>);

impl Switches {
    /// Those of `levels` that have any.
    pub fn layers(&self, levels: impl IntoIterator<Item = Level>) -> Vec<(Level, Layer)> {
        levels
            .into_iter()
            .filter_map(|level| Some((self.0.get(&level)?.clone(), level)))
            .map(|(layer, level)| (level, layer))
            .collect()
    }

    fn set(&mut self, level: Level, scope: &Scope, key: String, state: Option<Switch>) {
        let set = self.0.entry(level).or_default().0.entry(key).or_default();
        set.retain(|(other, _)| other != scope);
        set.extend(state.map(|state| (scope.clone(), state)));
    }
}

impl Layer {
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        let set = self.0.iter().filter(|(_, set)| !set.is_empty());
        set.map(|(key, _)| key.as_str())
    }

    pub(crate) fn get(&self, scope: &Scope, key: &str) -> Option<Switch> {
        self.0
            .get(key)?
            .iter()
            .find(|(other, _)| other == scope)
            .map(|&(_, state)| state)
    }
}

impl Projection for Switches {
    const TOPIC: Topic = Topic::Switches;

    fn bytes(&self) -> usize {
        self.0.values().map(|it| it.0.len() * ROW_BYTES).sum()
    }

    async fn refresh(
        &mut self,
        db: &DbTransaction,
        tenant: &TenantId,
        events: Option<&[Event]>,
    ) -> Result<(), DbErr> {
        let Some(events) = events else {
            for row in switch::Entity::of(tenant).all(db).await? {
                self.set(row.level.0, &row.scope, row.key, Some(*row.state));
            }
            return Ok(());
        };
        for event in events {
            if let Event::SwitchSet {
                level,
                scope,
                name,
                state,
            } = event
            {
                self.set(level.clone(), scope, name.key(), *state);
            }
        }
        Ok(())
    }
}
